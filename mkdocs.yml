site_name: earlyvision
site_description: Open FPGA gateware for early vision, with its host software
site_dir: build/site
use_directory_urls: false # so that the site opens from a folder, with no server

theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]

markdown_extensions:
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 2 }

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - index.md
  - getting-started.md
  - how-it-works.md
  - Guides:
      - guides/surface.md
      - guides/flow.md
      - guides/stereo.md
      - guides/match.md
      - guides/matrix.md
      - guides/plate.md
      - guides/sequences.md
      - guides/devices.md
      - guides/boards.md
      - guides/cores.md
  - Measurements:
      - measurements/accuracy.md
      - measurements/performance.md
      - claims/README.md
  - Reference:
      - reference/command-line.md
      - reference/python.md
      - reference/files.md
      - reference/registers.md
      - reference/protocol.md
      - glossary.md
  - Contributing:
      - contributing/layout.md
      - contributing/testing.md
      - contributing/adding-a-network.md
      - contributing/adding-a-board.md
