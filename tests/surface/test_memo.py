"""The memo's own network in floats, and the lattice with the memo's table loaded."""

import numpy as np
import pytest

from earlyvision_hdl.spec import lattice, tables
from earlyvision_hdl.spec.steps import Step
from earlyvision_hdl.spec.surface.job import SurfaceJob
from earlyvision_hdl.spec.surface.plan import Level, Readout, Round, data_resistance
from earlyvision_hdl.spec.surface.registers import Seeding
from earlyvision_sim import model
from earlyvision_sim.reference.lines import Constants
from earlyvision_sim.reference.surface import Membrane

UNIT = 4096  # counts of the lattice in one unit of depth


def noisy_step(shape, density, seed):
    """A slope with a step of 4 in it, and the nearest thing to it that the lattice can hold."""
    rng = np.random.default_rng(seed)
    y, x = np.indices(shape)
    depth = 3 + 0.03 * x + 0.02 * y + 4 * (x + y / 3 > shape[1] / 2) + 0.2 * rng.standard_normal(shape)
    samples = np.rint(depth * UNIT * (rng.random(shape) < density)).astype(np.uint16)
    return samples, np.where(samples, samples / UNIT, np.nan)


def settle_lattice(samples, constants):
    law, threshold = tables.memo_tables(
        constants.line_cost * UNIT**2, constants.gain_cost * UNIT**2, constants.sharpness
    )
    steps = [Step(threshold, omega=1 << lattice.OMEGA_FRACTION)] * 600
    level = Level([Round(steps, [data_resistance(constants.data_cost)] * 600, law, seeding=Seeding.ALL)])
    result = model.run(SurfaceJob(samples, [level], 6 * UNIT, readout=Readout(threshold, law)))
    north, west = result.lines / lattice.LINE_FULL
    return result.surface / UNIT, [north[1:], west[:, 1:]]


CASES = [
    ((1, 64), 1.0, Constants(1, 1, 1, 2)),
    ((24, 31), 1.0, Constants(0.5, 1, 1, 1)),
    ((24, 31), 1.0, Constants(2, 1, 0.5, 2)),
    ((24, 31), 0.3, Constants(2, 2, 1, 0.5)),
]


# Samples are missing at the step, and the pixels there rest half way up it. Both equations hold, but on a
# saddle of the energy, which the float network in time slides off.
ON_A_SADDLE = ((1, 64), 0.6, Constants(4, 2, 1, 1))


@pytest.mark.parametrize(("shape", "density", "constants"), [*CASES, ON_A_SADDLE])
def test_the_lattice_settles_where_equations_2_13_and_2_14_say(shape, density, constants):
    samples, data = noisy_step(shape, density, seed=1)
    surface, lines = settle_lattice(samples, constants)
    network = Membrane(data, constants, start=surface)
    down, across = (1 - v for v in network.settled_lines())
    down, across = np.pad(down, ((1, 1), (0, 0))), np.pad(across, ((0, 0), (1, 1)))
    conductance = down[1:] + down[:-1] + across[:, 1:] + across[:, :-1] + constants.data_cost * (samples > 0)

    from_balance = network.force(network.settled_lines()) / conductance
    assert np.abs(from_balance).max() <= 0.005 * (np.nanmax(data) - np.nanmin(data))
    for got, expected in zip(lines, network.settled_lines(), strict=True):
        assert np.abs(got - expected).max(initial=0) <= 0.1


@pytest.mark.parametrize(("shape", "density", "constants"), CASES)
def test_the_float_network_stays_where_the_lattice_settled(shape, density, constants):
    samples, data = noisy_step(shape, density, seed=1)
    surface, lines = settle_lattice(samples, constants)

    network = Membrane(data, constants, start=surface)
    for _ in range(20_000):
        network.u = network.settled_u()
        network.step()
        if np.abs(network.force(network.settled_lines())).max() < 1e-5:
            break
    else:
        pytest.fail("the float network did not settle")

    assert np.abs(surface - network.f).max() <= 0.005 * (np.nanmax(data) - np.nanmin(data))
    for got, expected in zip(lines, network.settled_lines(), strict=True):
        assert np.abs(got - expected).max(initial=0) <= 0.1
    assert lines[1].max() > 0.9, "the step should switch a line processor on"


@pytest.mark.parametrize(
    ("shape", "density", "constants"), [*CASES, ((20, 20), 0.05, Constants(8, 0.5, 30, 50))]
)
def test_the_float_networks_energy_never_rises(shape, density, constants):
    _, data = noisy_step(shape, density, seed=2)
    network = Membrane(data, constants, start=np.random.default_rng(3).uniform(3, 9, shape))
    energies = []
    for _ in range(400):
        energies.append(network.energy())
        network.step()
    assert np.diff(energies).max() <= 1e-12 * energies[0]
    assert energies[-1] < energies[0] / 2


def test_the_float_network_follows_the_gradient_of_its_energy():
    _, data = noisy_step((5, 6), 0.5, seed=4)
    network = Membrane(
        data, Constants(2, 1, 0.5, 1), start=np.random.default_rng(5).uniform(3, 5, data.shape)
    )
    network.step()
    force, before = network.force(network.lines), network.energy()
    network.f[2, 3] += 1e-6
    assert (network.energy() - before) / 1e-6 == pytest.approx(-2 * force[2, 3], rel=1e-4)
