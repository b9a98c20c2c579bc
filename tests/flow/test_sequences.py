"""A flow job that follows another takes its first frame, and that frame's pyramid, from the frame store."""

from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest

import earlyvision
from earlyvision.diagnostics.demo import compare_with_model
from earlyvision.link.job_queue import PARTS
from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.flow.registers import REGISTERS
from earlyvision_hdl.spec.job import Extent, Limits
from earlyvision_hdl.spec.script import COUNT_BITS, Opcode
from earlyvision_sim.model.flow.stimulus import random_job

SHAPE, OTHER_SHAPE = (40, 56), (33, 47)


def film(seed, shape, count):
    texture = np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)
    return [np.roll(texture, (number, 2 * number), axis=(0, 1)) for number in range(count)]


def job_for(pair, levels, seed=0, **options):
    job = random_job(seed, *pair[0].shape, levels=levels, rounds=1, **options)
    return replace(job, frames=np.array(pair))


@pytest.fixture(scope="module")
def device():
    with earlyvision.open_device("virtual", engine="flow") as opened:
        yield opened


def test_a_sequence_sends_each_frame_once_and_gives_the_models_bits(device):
    """A pyramid may be too short for the job that borrows it. A new frame or size breaks the chain.

    A job that is refused does not, since it leaves the frame store as it was.
    """
    pairs, others = [*pairwise(film(0, SHAPE, 8))], [*pairwise(film(1, OTHER_SHAPE, 3))]
    plan = [  # the pair, its levels, and whether its first frame is there already
        (pairs[0], 2, False),
        (pairs[1], 4, True),
        (pairs[2], 3, True),
        (pairs[3], 5, True),
        None,
        (pairs[4], 3, True),
        (pairs[5], 3, True),
        (pairs[0], 2, False),
        (others[0], 3, False),
        (others[1], 2, True),
    ]
    jobs = [job_for(*each[:2]) if each else InputError("a bad frame") for each in plan]
    runs = list(device.run_all(jobs))
    for number, (each, job, run) in enumerate(zip(plan, jobs, runs, strict=True)):
        if each is None:
            assert run is job
            continue
        assert compare_with_model(job, run.result)[1] == 0, f"job {number}"
        saved = device.run(job).report.bytes_sent - run.report.bytes_sent
        assert saved / job.frames[0].size == pytest.approx(int(each[2]), abs=0.25), f"job {number}"


def launches(program):
    """Yield the extents that each launch reads, and those that it writes."""
    script, registers = iter(program.writes[-1][1].tolist()), {}
    while (instruction := divmod(next(script), 1 << COUNT_BITS))[0] != Opcode.HALT:
        if instruction[0] == Opcode.SET:
            first = next(script)
            registers |= {first + number: next(script) for number in range(instruction[1])}
            continue
        extents = {}
        for channel in REGISTERS.channels:
            low, high, short, long = (registers[channel.address + word] for word in range(4))
            extents[channel.name] = Extent(low | high << 16, short | long << 16)
        results, rest = extents.pop("results"), registers[REGISTERS.runs.address] - 1
        results = replace(results, length=results.length + rest * registers.get(REGISTERS.stride.address, 0))
        written = [results, extents.pop("extras")]
        yield [*extents.values()], written


def words(extents):
    return {at for each in extents for at in range(each.address, each.address + each.length)}


@pytest.mark.parametrize("seed", range(6))
def test_a_job_spoils_nothing_that_another_needs(seed):
    """Job n + 1 goes up while job n runs, and reads job n's pyramid while that job's result comes down."""
    rng, third = np.random.default_rng(seed), 1 << 14
    frames, previous, borrowings = film(seed, (9, 20), 1), None, 0
    left, in_use = set(), set()
    for number in range(12):
        if rng.random() < 0.25:
            frames = film(number, tuple(rng.integers(2, 25, 2)), 1)
        frames = [frames[-1], rng.integers(256, size=frames[0].shape, dtype=np.uint8)]
        job = job_for(frames, int(rng.integers(2, 6)), int(rng.integers(8)), steps=int(rng.integers(1, 4)))
        limits = Limits(1, 32, third, origin=third * (number % PARTS))
        program = replace(job, strip_width=int(rng.choice([16, 32]))).compile_after(previous, limits)

        uploads = [Extent(address, each.size) for address, each in program.writes]
        uploaded = words(uploads)
        assert not any(words([a]) & words([b]) for a, b in combinations(uploads, 2))
        assert not uploaded & in_use, f"job {number} goes up over what the running job uses"
        assert {at // third for at in uploaded | words(program.reads)} == {number % PARTS}
        follows = previous and np.array_equal(previous.kept.frame, frames[0])
        borrowed = words(previous.kept.levels if follows else [])
        assert all(at // third == (number - 1) % PARTS for at in borrowed)
        filled, used = uploaded | (left & borrowed), set(uploaded)
        for read, written in (map(words, each) for each in launches(program)):
            assert read <= filled, f"job {number} reads what nothing wrote"
            assert not written & (uploaded | left & borrowed), f"job {number} writes over its inputs"
            assert all(at in borrowed or at // third == number % PARTS for at in written)
            if previous:
                assert not written & words(previous.reads), f"job {number} writes over the last one's result"
            filled, used = filled | written, used | read | written
        previous, left, in_use, borrowings = program, filled, used, borrowings + bool(borrowed)
    assert borrowings >= 4
