"""Runs `earlyvision bench`, and writes the manual's table of engine times beside CPU peers."""

import json
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from manual import PERFORMANCE, table, write_measured


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def rows(result: dict[str, Any]) -> Iterator[list[str]]:
    task = f"**{result['engine'].title()}:** {result['task']} ({result['unit']})"
    for timing in result["timings"]:
        milliseconds, links = figure(1e3 * timing["seconds"]), timing["links"]
        times = ["", "", "", milliseconds]
        if links:
            boards = [figure(1e3 * links[link]["board_seconds"]) for link in ("serial", "ethernet")]
            times = [milliseconds, *boards, figure(1e3 * links["ethernet"]["host_seconds"])]
        yield [task, timing["method"], figure(round(timing["error"], 3)), *times]
        task = ""


bench = json.loads(subprocess.check_output([sys.executable, "-m", "earlyvision", "bench", "--json"]))
titles = ["Task (the error's unit)", "Method", "Error", "Engine, ms", "Serial, ms", "Ethernet, ms", "CPU, ms"]
write_measured(PERFORMANCE, "times", table(titles, (row for it in bench["results"] for row in rows(it))))
