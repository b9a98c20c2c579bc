"""Runs `earlyvision reproduce`, and puts its table and its figures in the manual."""

from manual import DOCS, write_measured

from earlyvision.cli import main

folder = DOCS / "claims"
if status := main(["reproduce", "-o", str(folder)]):
    raise SystemExit(status)
write_measured(folder / "README.md", "claims", (folder / "claims.md").read_text(encoding="utf-8"))
(folder / "claims.md").unlink()
