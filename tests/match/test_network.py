"""What the match engine finds, through the API on the model."""

import numpy as np
import pytest

import earlyvision
from earlyvision.networks.match.bench import optimum
from earlyvision_sim import dots


def right(scene, **options):
    matches = earlyvision.match(scene.first, scene.second, **options)
    return scene.share_right(matches.first, matches.second)


@pytest.mark.parametrize(("count", "trials"), [(30, 20), (128, 4), (256, 2)])
@pytest.mark.parametrize("reach", [0.25, 0.5, 1])
def test_it_finds_the_optimum(count, trials, reach):
    scenes = [dots.wandering(count, reach, seed=seed) for seed in range(trials)]
    assert np.mean([right(dots.Dots(each.first, each.second, optimum(each)[1])) for each in scenes]) >= 0.99


@pytest.mark.parametrize(("unit", "offset"), [(1e-9, 0), (1e7, -3e9), (0.001, 6378.137)])
def test_units_and_offsets_change_nothing(unit, offset):
    scene = dots.wandering(40, 0.4)
    expected = earlyvision.match(scene.first, scene.second)
    found = earlyvision.match(unit * scene.first + offset, unit * scene.second + offset)
    assert (found.first.tolist(), found.second.tolist()) == (
        expected.first.tolist(),
        expected.second.tolist(),
    )


@pytest.mark.parametrize("vanishing", [0, 5])
def test_a_shift_of_the_whole_set_is_followed(vanishing):
    scene = dots.wandering(100, 0.05, vanishing=vanishing)
    assert right(dots.Dots(scene.first, scene.second + np.array([300, -20]), scene.partners)) >= 0.95


def test_points_that_vanish_or_appear_stay_unmatched():
    scene = dots.wandering(120, 0.1, vanishing=12, appearing=24)
    matches = earlyvision.match(scene.first, scene.second)
    assert scene.share_right(matches.first, matches.second) >= 0.97
    assert np.count_nonzero(scene.partners[matches.first] < 0) <= 2


@pytest.mark.parametrize("bystanders", [[], [(50, 0), (0, 50), (-50, 9), (7, -50), (40, 40)]])
@pytest.mark.parametrize("pair", [[(-1, 0), (1, 0)], [(3, 4), (5, 0)]])
def test_a_dot_between_two_splits_and_two_fuse(pair, bystanders):
    one, two = [(0, 0), *bystanders], pair + bystanders
    for matches, side in ((earlyvision.match(one, two), "first"), (earlyvision.match(two, one), "second")):
        assert matches.strength[getattr(matches, side) == 0] == pytest.approx([0.5, 0.5], abs=0.06)


def test_a_dot_goes_to_the_nearer_of_two():
    matches = earlyvision.match([(0, 0)], [(4, 0), (3, 0)])
    assert (matches.second.tolist(), matches.strength.round(1).tolist()) == ([1], [1])


@pytest.mark.parametrize("rigid", [False, True])
@pytest.mark.parametrize("points", [[(5, 5)], [(0, 0), (1, 0), (3, 0), (7, 0)]], ids=["one", "in a line"])
def test_degenerate_sets_match_themselves(points, rigid):
    matches = earlyvision.match(points, points[::-1], rigid=rigid)
    assert matches.second.tolist() == list(range(len(points)))[::-1]


@pytest.mark.parametrize("degrees", [50, 120])
def test_rigidity_mends_a_rotation(degrees):
    scene = dots.rotated(32, degrees)
    assert right(scene) < 0.5
    assert right(scene, rigid=True) == 1


def test_rigidity_bears_a_tenth_missing_from_each_frame():
    assert (
        np.mean([right(dots.rotated(32, 60, missing=3, seed=seed), rigid=True) for seed in range(8)]) >= 0.95
    )


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("count", [6, 30])
def test_depth_is_found_in_three_turns(count, seed):
    tracks = dots.turning(count, 109, seed=seed)
    result = earlyvision.structure(tracks.frame, 250 * tracks.xy + 1000, tracks.point)
    assert tracks.correlation(result.z) >= 0.99
    assert not result.z[:count].any()
    assert result.z[-count:].std() == pytest.approx(250 * tracks.z[-count:].std(), rel=0.1)


def test_unlabelled_points_are_tracked_and_rows_may_come_in_any_order():
    tracks = dots.turning(20, 109)
    order = np.random.default_rng(0).permutation(len(tracks.frame))
    result = earlyvision.structure(tracks.frame[order], tracks.xy[order])
    z, found = result.z[np.argsort(order)], result.point[np.argsort(order)].reshape(109, 20)
    assert tracks.correlation(z) >= 0.99
    assert (found[-30:] == found[-1]).mean() > 0.9 and len(set(found[-1])) == 20


def test_a_track_may_start_late_and_another_end_early():
    tracks = dots.turning(14, 109)
    kept = ~((tracks.point == 3) & (tracks.frame < 20)) & ~((tracks.point == 5) & (tracks.frame > 50))
    tracks = dots.Tracks(*(column[kept] for column in vars(tracks).values()))
    assert tracks.correlation(earlyvision.structure(tracks.frame, tracks.xy, tracks.point).z) >= 0.99


def test_missed_detections_are_bridged():
    tracks = dots.turning(12, 109, seed=3)
    kept = (np.random.default_rng(0).random(len(tracks.frame)) > 0.05) | (tracks.frame > 106)
    tracks = dots.Tracks(*(column[kept] for column in vars(tracks).values()))
    assert tracks.correlation(earlyvision.structure(tracks.frame, tracks.xy, tracks.point).z) >= 0.99


@pytest.mark.parametrize(("degrees", "warned"), [(0, True), (2, True), (10, False)])
def test_too_little_motion_is_named(degrees, warned, caplog):
    tracks = dots.turning(8, 37, degrees=degrees)
    earlyvision.structure(tracks.frame, tracks.xy, tracks.point, effort="quick")
    assert ("too little" in caplog.text) == warned


def test_a_cluster_among_sparse_points_is_told_apart_or_named(caplog):
    rng = np.random.default_rng(1)
    cluster, others = rng.normal(0, 1, (10, 2)), 200 * rng.random((20, 2))
    points = np.concatenate([6 * cluster, others])
    assert right(dots.Dots(points, points, np.arange(30))) == 1 and not caplog.text
    earlyvision.match(*[np.concatenate([cluster, others])] * 2)
    assert "crowd too closely" in caplog.text


def test_a_reach_decides_what_stays_unmatched():
    first, second = [(0, 0), (10, 0), (20, 5)], [(0, 1), (10, 3), (20, 12)]
    assert [earlyvision.match(first, second, reach=reach).first.tolist() for reach in (2, 4, 8)] == [
        [0],
        [0, 1],
        [0, 1, 2],
    ]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: earlyvision.match(np.zeros((257, 2)), [(0, 0)]), "257 points, and the limit is 1 to 256"),
        (lambda: earlyvision.match([(0, 0)], np.zeros((65, 2)), rigid=True), "1 to 64"),
        (lambda: earlyvision.match([(0, 0, 0)], [(0, 0)]), "rows of x and y"),
        (lambda: earlyvision.match([(0, 0), (1, np.nan)], [(0, 0)]), "point 1 of the first set"),
        (
            lambda: earlyvision.match(*[[(n, n % 2) for n in range(9)] + [(1e9, 0)]] * 2),
            "times their spacing",
        ),
        (lambda: earlyvision.structure([0, 0], [(0, 0), (1, 1)]), "two frames"),
        (
            lambda: earlyvision.structure([0, 1, 1], np.eye(3, 2), ["a", "b", "b"]),
            "point b is in frame 1 twice",
        ),
        (lambda: earlyvision.structure([0, 1], np.eye(3, 2)), "as many rows"),
    ],
)
def test_what_cannot_be_used_is_refused(call, cause):
    with pytest.raises(earlyvision.InputError, match=cause):
        call()


def test_the_largest_rigid_set_is_matched_when_it_is_compact():
    points = np.random.default_rng(0).random((64, 2))
    found = earlyvision.match(points, points @ [[0.6, 0.8], [-0.8, 0.6]], rigid=True, effort="quick")
    assert (found.first == found.second).sum() >= 60
