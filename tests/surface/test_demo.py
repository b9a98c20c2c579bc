"""The picture that the surface's demo draws."""

import json

import numpy as np

import earlyvision
from earlyvision.cli import main
from earlyvision.networks.surface import demo, peers
from earlyvision_sim import scenes


def test_it_shows_the_guide_and_our_error_beside_the_best_peers(tmp_path, monkeypatch, capfd, plotted):
    whole, window = scenes.motorcycle(), np.s_[150:250, 350:500]
    scene = scenes.Scene(whole.truth[window], whole.guide[window])
    monkeypatch.setattr(scenes, "motorcycle", lambda: scene)
    assert main(["demo", "--device", "model", "-o", str(tmp_path), "--json"]) == 0
    errors, plot = json.loads(capfd.readouterr().out)["errors"], plotted(tmp_path / "surface.png")

    samples = scene.measure(share=demo.SHARE, noise=demo.NOISE)
    ours = earlyvision.surface(samples, scene.guide, lines=True)
    assert errors[demo.TUNED_PEER] < min(errors["griddata nearest"], errors["griddata linear"])
    depth_bar, error_bar = plot.colour_bars
    np.testing.assert_array_equal(plot.pixels("Guide"), scene.guide)
    np.testing.assert_array_equal(plot.pixels("Surface"), depth_bar.to_rgba(ours.depth))
    np.testing.assert_array_equal(plot.marks("Lines"), ours.lines)
    for name, depth in {
        "earlyvision": ours.depth,
        demo.TUNED_PEER: peers.smoother_and_median(peers.as_frame(samples), scene.guide),
    }.items():
        shown = plot.pixels(f"Error of {name}: mean {scene.error(depth):.2f}")
        np.testing.assert_array_equal(shown, error_bar.to_rgba(np.abs(depth - scene.truth)))
