"""Prints the arguments of `earlyvision build` for each image that the docs describe, one image a line."""

from earlyvision_firmware.boards import BOARDS
from earlyvision_firmware.images import engines_for

for board in BOARDS:
    for engine in engines_for(board):
        print(board, engine)
print("ulx3s-85f surface --safe -o build/ulx3s-85f-surface-safe")
print("ulx3s-12f surface --line-width 1920 -o build/ulx3s-12f-surface-1920")
