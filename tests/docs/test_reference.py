"""The generated files are those that the code gives now."""

from pathlib import Path

import earlyvision
from earlyvision_hdl.spec.networks import NETWORKS, load


def test_the_references_are_up_to_date(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "tools")
    from write_reference import generated

    for path, text in generated().items():
        assert path.read_text(encoding="utf-8") == text, f"{path} is out of date: run `make docs`"


def test_every_part_that_a_network_registers_is_there():
    for network in NETWORKS.values():
        fields = [*vars(network).values(), *(vars(network.core).values() if network.core else [])]
        parts = [field for field in fields if isinstance(field, str) and ":" in field]
        assert len(parts) >= 3 and all(load(part) for part in parts)
        assert all(load(verb).__doc__ for verb in network.verbs.values())
    assert all(getattr(earlyvision, name).__doc__ for name in earlyvision.__all__)
