"""Builds and audits every image, and writes the manual's table of their clocks and resources."""

import json
import subprocess
import sys
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor

from manual import PERFORMANCE, ROOT, read_measured, table, write_measured

from earlyvision_firmware.boards import BOARDS
from earlyvision_firmware.images import engines_for

IMAGES = [f"{board} {engine}" for board in BOARDS for engine in engines_for(board)]
IMAGES += ["ulx3s-12f surface --safe"]
CELLS = {
    "LUTs": ("TRELLIS_COMB", "ICESTORM_LC"),
    "Block RAMs": ("DP16KD", "ICESTORM_RAM"),
    "Multipliers": ("MULT18X18D", "ICESTORM_DSP"),
}
"""nextpnr's names for each, on an ECP5 and on an iCE40."""


def measure(image: str) -> list[object]:
    folder = ROOT / "build" / "-".join(word.lstrip("-") for word in image.split())
    subprocess.run([sys.executable, "-m", "earlyvision", "build", *image.split(), "-o", folder], check=True)
    report = json.loads((folder / "report.json").read_text())
    row = [f"`{image}`", report["stages"], report["line_width"]]
    row += [f"{report['clock_hz'] / 1e6:g}", f"{report['fmax_hz'] / 1e6:.1f}"]
    for names in CELLS.values():
        cell = next((report["resources"][name] for name in names if name in report["resources"]), None)
        row.append(f"{cell['used']:,} ({100 * cell['used'] // cell['available']}%)" if cell else 0)
    return row


parser = ArgumentParser(description=__doc__)
parser.add_argument("--jobs", type=int, default=1, help="how many images to build at once")
parser.add_argument("--only", nargs="+", choices=IMAGES, default=IMAGES, help="keep the other images' rows")
arguments = parser.parse_args()
with ThreadPoolExecutor(arguments.jobs) as pool:
    measured = {
        row[0]: row for row in [*read_measured(PERFORMANCE, "images"), *pool.map(measure, arguments.only)]
    }
rows = [measured[f"`{image}`"] for image in IMAGES]
titles = ["`earlyvision build`", "Stages or lanes", "Line width", "Clock, MHz", "Fmax, MHz", *CELLS]
write_measured(PERFORMANCE, "images", table(titles, rows))
