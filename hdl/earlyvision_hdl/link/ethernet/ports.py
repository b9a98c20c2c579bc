"""The streams and ports that the network stack's parts share."""

from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...spec.ethernet import SUFFIX_BYTES
from ...spec.job import WORD_BITS

NUMBER_BITS = 32
"""Of a key, a sequence number or a time stamp."""
BYTE_CLOCKS = 3
"""Received bytes are at least this many clocks apart."""

BYTE_OR_END = data.StructLayout({"byte": 8, "end": 1})
Bytes = stream.Signature(BYTE_OR_END)
"""A frame's or a datagram's bytes, and then one transfer with `end`."""
ArrivingBytes = stream.Signature(BYTE_OR_END, always_ready=True)
Symbols = stream.Signature(data.StructLayout({"byte": 8, "enable": 1}))
"""What goes on the wire in the time of one byte. The gap between frames has `enable` low."""

RmiiPins = wiring.Signature({"ref_clk": In(1), "crs_dv": In(1), "rxd": In(2), "tx_en": Out(1), "txd": Out(2)})
MdioPins = wiring.Signature({"mdc": Out(1), "o": Out(1), "oe": Out(1), "i": In(1)})
PhyPins = wiring.Signature({"rmii": Out(RmiiPins), "mdio": Out(MdioPins)})

EthernetControl = wiring.Signature(
    {
        "suffix": Out(8 * SUFFIX_BYTES),
        "key": Out(NUMBER_BITS),
        "paired": Out(1),
        "status": In(data.ArrayLayout(WORD_BITS, 3)),
    }
)
"""The stack's settings, as the server sees them. `status` has the words of an `EthernetStatus`."""
