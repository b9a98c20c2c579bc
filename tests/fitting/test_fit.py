"""`earlyvision fit`, on a network whose best constants are known, and briefly on each real one."""

import json
import signal
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import earlyvision
from earlyvision.cli import main
from earlyvision.fitting import search
from earlyvision.fitting.examples import Example, find_examples, scene_names
from earlyvision.fitting.preset import Preset, shipped
from earlyvision.fitting.split import usual_scenes
from earlyvision.fitting.trial import mean_error, random_crop
from earlyvision_hdl.spec.networks import NETWORKS, load
from earlyvision_sim import motions, pairs, scenes

START = shipped("flow").sets["full-small"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@dataclass
class Bowl:
    """An example whose error, in its own `unit`, is least when the guide's knee is at `best`."""

    best: float = 20
    unit: float = 1
    set: str = "full-small"
    measure, crop_side, known = "distance", 40, np.ones((30, 30), bool)

    def errors(self, crop, constants):
        return np.full(self.known.shape, self.unit * (1 + abs(constants["guide_knee"] - self.best)))[crop]


@pytest.fixture
def bowls(monkeypatch):
    """Makes a folder for each bowl, and has the flow pose it as that bowl."""

    def make(**by_name):
        for name in by_name:
            Path("examples", name).mkdir(parents=True)
        monkeypatch.setattr("earlyvision.networks.flow.fitting.pose", lambda it, _: by_name[it.folder.name])

    return make


def fit(**options):
    return earlyvision.fit("flow", "examples", **{"generations": 30, "jobs": 1} | options)


def test_each_set_that_is_used_is_fitted_whatever_its_units(bowls):
    bowls(a=Bowl(), b=Bowl(unit=1e-6), c=Bowl(4, unit=1e6, set="quick-small"))
    fitted = fit()
    assert fitted.preset.sets["full-small"]["guide_knee"] == pytest.approx(20, abs=1)
    assert fitted.preset.sets["quick-small"]["guide_knee"] == pytest.approx(4, abs=1)
    full, quick = fitted.outcomes.values()
    assert full.held_out_ratio == pytest.approx(full.fitted_ratio) and quick.held_out_ratio is None


def test_a_large_unit_does_not_outvote_the_other_examples(bowls):
    bowls(a=Bowl(), b=Bowl(), c=Bowl(2, unit=1000))
    start = shipped("flow").with_set("full-small", START | {"guide_knee": 10.8})
    assert fit(hold_out=[], preset=start).preset.sets["full-small"]["guide_knee"] > 18


def test_the_seed_alone_fixes_the_result_and_unused_sets_are_copied(bowls):
    bowls(a=Bowl(), b=Bowl())
    start = shipped("flow").with_set("quick-small", START | {"guide_knee": 33})
    one, same, other = (fit(generations=3, seed=seed, preset=start).preset for seed in (1, 1, 2))
    assert one.sets == same.sets != other.sets and one.sets["quick-small"] == start.sets["quick-small"]


def test_constants_that_are_worse_on_held_out_scenes_need_consent(bowls, caplog):
    bowls(a=Bowl(), b=Bowl(START["guide_knee"]))
    preset = fit(hold_out=["b"], generations=5).preset
    assert preset.sets["full-small"] == START and "worse on the held-out scenes" in caplog.text
    assert not preset.report["full-small"]["adopted"]
    kept = fit(hold_out=["b"], generations=5, keep_worse=True).preset
    assert kept.sets["full-small"] == preset.report["full-small"]["rejected"] != START


def test_an_interrupt_keeps_the_constants_so_far(bowls, monkeypatch):
    bowls(a=Bowl(), b=Bowl())
    expected, advance = fit(generations=4).preset, search.Search.advance

    usual = signal.getsignal(signal.SIGINT)

    def interrupted(self, evaluate):
        if self.generations == 3:
            signal.raise_signal(signal.SIGINT)
            signal.raise_signal(signal.SIGINT)
        advance(self, evaluate)

    monkeypatch.setattr(search.Search, "advance", interrupted)
    assert not main(["fit", "flow", "examples", "-o", "out.json", "--jobs", "1"])
    assert signal.getsignal(signal.SIGINT) is usual
    assert Preset.load("out.json").sets == expected.sets != shipped("flow").sets


def test_the_time_limit_ends_the_search(bowls, caplog):
    bowls(a=Bowl())
    began = time.monotonic()
    assert fit(time_limit=0.5, generations=None).outcomes["full-small"].generations
    assert time.monotonic() - began < 10
    assert fit(time_limit=1e-9).preset.sets == shipped("flow").sets and "allow more time" in caplog.text


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("drive1-cam2-5 drive1-cam3-9 yard", "drive1 drive1 yard"),
        ("film-easy-clean film-easy-final film-hard-clean", "film-easy film-easy film-hard"),
        ("hall-1", "hall"),
    ],
)
def test_frames_of_one_scene_share_its_name(names, expected):
    assert scene_names(names.split()) == expected.split()


def test_a_quarter_of_like_scenes_are_held_out_and_never_a_sets_only_one():
    examples = [Example(Path(), name) for name in "aabcdefghxyz"]
    held = usual_scenes(examples, ["dense"] * 9 + ["sparse", "sparse", "lines"])
    assert [len(held & set(names)) for names in ("abcdefgh", "xy", "z")] == [2, 1, 0]


def test_a_crop_has_known_truth_and_its_cut_edges_are_not_scored():
    trial, random = Bowl(), np.random.default_rng(0)
    trial.known = np.zeros((100, 200), bool)
    trial.known[[0, 50, 50, 99], [0, 100, 118, 199]] = True
    trial.errors = lambda crop, _: np.indices(trial.known.shape)[1][crop]
    assert {mean_error(trial, random_crop(trial, random), {}) for _ in range(40)} == {0, 100, 118, 199}


def write_examples(network):
    """Write two examples, and return the error that an ordinary run has on the first."""
    for seed in (1, 0):
        if network == "surface":
            scene = scenes.steps(24, 32, seed=seed)
            inputs, truth = {"depth": scene.measure(noise=10), "color": scene.guide}, scene.truth
        elif network == "stereo":
            pair = pairs.random_dots(32, seed=seed)
            inputs, truth = {"left": pair.left, "right": pair.right}, pair.truth
        else:
            motion = motions.moving_square(1, size=12, side=6, seed=seed)
            inputs, truth = dict(zip(("first", "second"), motion.frames, strict=True)), motion.truth
        Path(f"examples/scene{seed}").mkdir(parents=True)
        for name, array in (inputs | {"truth": truth}).items():
            np.save(f"examples/scene{seed}/{name}.npy", array)
    options = {"disparities": 16} if network == "stereo" else {}
    score = earlyvision.score(
        getattr(earlyvision, network)(*inputs.values(), effort="quick", **options), truth
    )
    return score.bad if network == "stereo" else score.mean


@pytest.mark.parametrize("network", [name for name, network in NETWORKS.items() if network.fitting])
def test_each_network_is_fitted_and_scored_as_it_runs(network, capsys):
    error = write_examples(network)
    words = f"fit {network} examples -o out.json --effort quick --generations 1 --jobs 1 --hold-out scene0"
    assert not main([*words.split(), "--json", "--keep-worse"])
    [(name, report)] = json.loads(capsys.readouterr().out).items()
    assert report["held_out"]["examples"]["scene0"]["before"] == pytest.approx(error)
    preset = Preset.load("out.json")
    assert preset.report[name] == report and preset.sets[name] != shipped(network).sets[name]

    trial = load(NETWORKS[network].fitting.pose)(Example(Path("examples/scene0"), "scene0"), "quick")
    assert trial.errors(np.s_[2:11, 3:10], preset.sets[name]).shape == (9, 7)


def test_stereo_examples_use_every_set_and_may_count_outliers(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "tools")
    tool = load("stereo_examples")
    for name, pair, options in tool.generated():
        tool.write(Path("examples", name), pair, options)
    pose, examples = load(NETWORKS["stereo"].fitting.pose), find_examples(Path("examples"))
    assert {pose(example, "full").set for example in examples} == set(shipped("stereo").sets)

    scene = pairs.layered([pairs.Layer(pairs.texture((40, 100)), -5)], 100)
    for error, expected in (("bad", 100), ("outliers", 0)):
        tool.write(Path(error), pairs.Pair(scene.left, scene.right, scene.truth - 2), {"error": error})
        trial = pose(Example(Path(error), error), "full")
        assert mean_error(trial, np.s_[0:40, 20:70], shipped("stereo").sets[trial.set]) == expected


def test_workers_give_the_same_preset_and_the_report_is_printed(capsys):
    write_examples("stereo")
    for jobs in "12":
        assert not main(f"fit stereo examples -o {jobs}.json --generations 2 --jobs {jobs}".split())
    assert Path("1.json").read_bytes() == Path("2.json").read_bytes()
    assert "Held out" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("surface nowhere", "cannot read nowhere"),
        ("stereo examples", "scene0 as an example for stereo: it has no disparity.* or truth.*"),
        ("surface examples examples", "two examples are called scene0"),
        ("surface examples --hold-out attic", "no scene attic"),
        ("surface examples --hold-out scene*", "leaves none to fit"),
        ("surface examples --time-limit 0", "time limit"),
        ("surface examples --jobs 0", "jobs cannot be 0"),
        ("surface examples --seed -1", "seed cannot be -1"),
    ],
)
def test_bad_arguments_are_named(words, cause, refusal):
    write_examples("surface")
    if "stereo" in words:
        Path("examples/scene0/truth.npy").unlink()
    assert cause in refusal(f"fit {words} -o out.json", 2)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda it: it / 1000, "one unit"),
        (lambda it: it[1:], "one size"),
        (lambda it: it * np.nan, "no known"),
    ],
)
def test_truth_that_does_not_suit_its_depth_is_refused(spoil, cause, refusal):
    write_examples("surface")
    np.save("examples/scene1/truth.npy", spoil(np.load("examples/scene1/truth.npy")))
    assert cause in refusal("fit surface examples -o out.json", 2)


def test_the_examples_of_the_shipped_fit_reach_every_set(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "tools")
    scene = scenes.motorcycle()
    Path("scenes/motor-cycle").mkdir(parents=True)
    Image.fromarray(scene.guide[::2, ::2]).save("scenes/motor-cycle/left.png")
    Image.fromarray(np.uint16(128 * np.nan_to_num(scene.truth[::2, ::2]))).save(
        "scenes/motor-cycle/disparity.png"
    )
    tool = load("make_examples")
    for name, measurement, kind in [*tool.simulated(Path("scenes")), *tool.generated()]:
        for variant, seen in tool.variants(name, measurement):
            tool.write(Path("examples", variant), seen, kind)
    pose = load(NETWORKS["surface"].fitting.pose)
    trials = [pose(example, "quick") for example in find_examples(Path("examples"))]
    assert all(trial.known.any() for trial in trials)
    assert {trial.set for trial in trials} == {name for name in shipped("surface").sets if "quick" in name}
