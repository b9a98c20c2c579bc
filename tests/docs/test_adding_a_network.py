"""The manual's new network works, in a copy of the packages to which only its page has been applied."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGES = ["host", "sim", "firmware", "hdl"]


def test_the_network_of_the_manual(tmp_path):
    for folder in PACKAGES:
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    page = (ROOT / "docs/contributing/adding-a-network.md").read_text(encoding="utf-8")
    files = re.findall(r"^`(\S+\.py)`:\n\n```py\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert all(Path(name).parent.name == "dilate" for name, _ in files)
    for name, code in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(code, encoding="utf-8")

    [entry] = re.findall(r"^Network\(\n.*?^\)", page, re.DOTALL | re.MULTILINE)
    register = tmp_path / "hdl/earlyvision_hdl/spec/networks.py"
    text = register.read_text(encoding="utf-8")
    register.write_text(text.replace("_NETWORKS = [", f"_NETWORKS = [{entry},"), encoding="utf-8")

    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    environment["PYTHONPATH"] = os.pathsep.join(str(tmp_path / folder) for folder in PACKAGES)
    for command, wanted in [
        ("pytest tests/dilate --basetemp benches", "4 passed"),
        ("earlyvision selftest --engine dilate --board icebreaker", "dilate: widest line"),
    ]:
        done = subprocess.run(
            [sys.executable, "-m", *command.split()],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0 and wanted in done.stdout, done.stdout + done.stderr
