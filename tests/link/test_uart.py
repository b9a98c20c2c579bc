# amaranth: UnusedElaboratable=no
from fractions import Fraction

import pytest

from earlyvision_hdl.link.uart import Uart
from earlyvision_hdl.spec.packets import DEFAULT_BAUD
from earlyvision_sim.benches.harness.launch import run_bench


@pytest.mark.parametrize("megahertz", [12, 25, 100])
def test_uart(megahertz, tmp_path):
    divisor = Fraction(megahertz * 1_000_000, DEFAULT_BAUD)
    run_bench(Uart(divisor), "link.uart", tmp_path, divisor=divisor)


def test_a_bit_too_short_to_sample_is_refused():
    with pytest.raises(ValueError, match="shorter than 4"):
        Uart(Fraction(7, 2))
