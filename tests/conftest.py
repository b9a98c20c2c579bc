"""Fixtures that tests in several folders share."""

from pathlib import Path

import numpy as np
import pytest
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure

from earlyvision.cli import main


@pytest.fixture
def refusal(capfd):
    """Runs a command that must fail with one line and change no file, and returns that line."""

    def contents():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    def run(line, code):
        before = contents()
        assert main(line.split()) == code
        out, err = capfd.readouterr()
        assert out == ""
        assert err.startswith("earlyvision: ") and err.count("\n") == 1, err
        assert contents() == before
        return err

    return run


class Plot:
    """The Matplotlib figure behind a picture file."""

    def __init__(self, figure):
        self.figure = figure
        self.titles = [axes.get_title() for axes in figure.axes if axes.get_title()]
        self.colour_bars = [
            drawn for axes in figure.axes for drawn in axes.collections if isinstance(drawn, QuadMesh)
        ]
        """The `to_rgba` of each gives the colour that the bar shows for a value."""

    def axes(self, title):
        """Return the one panel whose title starts with `title`."""
        [axes] = [axes for axes in self.figure.axes if axes.get_title().startswith(title)]
        return axes

    def pixels(self, title):
        """Return the array that a panel shows."""
        [image] = self.axes(title).images
        return np.ma.filled(image.get_array(), np.nan)

    def marks(self, title):
        """Return where a panel of dark marks on a light ground is dark."""
        return self.pixels(title)[..., :3].max(axis=-1) < 0.5


@pytest.fixture
def plotted(monkeypatch):
    """Returns the `Plot` behind a PNG file that the test has written, given the file's name."""
    figures, save = {}, Figure.savefig

    def record(figure, stream, **options):
        save(figure, stream, **options)
        figures[stream.getvalue()] = figure

    monkeypatch.setattr(Figure, "savefig", record)
    return lambda name: Plot(figures[Path(name).read_bytes()])
