"""Puts the link's decoder and encoder in front of its DMA."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from ..spec.job import Coding
from ..spec.packets import BLOCK_WORDS
from ..store.port import PortParams
from .decoder import Decoder
from .dma import DmaPorts, plain_dma
from .encoder import Encoder


class CodedDma(DmaPorts):
    """A DMA whose packets are in `coding`, while the frame store holds plain words.

        i → Decoder → DMA → Encoder → o

    `Coding.PLAIN` bypasses the decoder and the encoder. In any other coding, a read's `count` is in blocks of
    `BLOCK_WORDS`. `coding` must hold still from the clock before `start` until the end has left `o`. Offer a
    write's packet no sooner than `start`.
    """

    coding: Signal

    def __init__(self, port: PortParams, max_count: int) -> None:
        self._max_words = max_count * BLOCK_WORDS
        super().__init__(port, max_count, coding=In(range(len(Coding))))

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.decoder = decoder = Decoder()
        m.submodules.dma = dma = plain_dma(self.port, self._max_words)
        m.submodules.encoder = encoder = Encoder()

        coded = Signal()
        m.d.sync += coded.eq(self.coding != Coding.PLAIN)
        m.d.comb += [
            decoder.coding.eq(self.coding),
            encoder.pairs.eq(self.coding == Coding.PAIRS),
            dma.start.eq(self.start),
            dma.write.eq(self.write),
            dma.address.eq(self.address),
            dma.count.eq(Mux(coded, self.count * BLOCK_WORDS, self.count)),
            dma.memory_ready.eq(self.memory_ready),
        ]
        wiring.connect(m, dma.memory, wiring.flipped(self.memory))

        # Only the handshakes into the codec need switching, so its payloads pass through no multiplexer.
        m.d.comb += [decoder.i.payload.eq(self.i.payload), encoder.i.payload.eq(dma.o.payload)]
        with m.If(coded):
            wiring.connect(m, wiring.flipped(self.i), decoder.i)
            wiring.connect(m, decoder.o, dma.i)
            wiring.connect(m, dma.o, encoder.i)
            wiring.connect(m, encoder.o, wiring.flipped(self.o))
        with m.Else():
            wiring.connect(m, wiring.flipped(self.i), dma.i)
            wiring.connect(m, dma.o, wiring.flipped(self.o))
        return m
