"""Carries out coded reads."""

from amaranth import Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ...lib.streams import Fifo, SkidBuffer
from ...spec.coding import BLOCK_WORDS, MAX_BLOCK_BITS, MAX_BLOCKS
from ...spec.job import WORD_BITS
from ...spec.packets import MAX_PACKET_BYTES, MAX_WORDS, QUEUED_READS, READ_UNIT_WORDS, WORD_BYTES
from ...store.port import BurstPort, PortParams
from ...store.reader import Reader
from ..framing import Packet
from ..packet_fifo import HEADER_WORDS
from .bit_packer import BitPacker
from .encoder import FIELD, Encoder
from .header import Header

_UNIT_BLOCKS = READ_UNIT_WORDS // BLOCK_WORDS
_FULL_WORDS = MAX_PACKET_BYTES // WORD_BYTES - MAX_BLOCK_BITS // WORD_BITS - BitPacker.lag - 5
"""Below this, a reply has room for the fields not yet counted, another block, its padding and its last word.
"""


class Downloader(wiring.Component):
    """Queues requests, and answers each with as many replies as its code needs.

    A reply has the request's header, the number of its first block, the code, and the number of the block
    after its last. While the memory is not ready, a request gets one reply with no blocks.
    """

    i: stream.Interface
    o: stream.Interface
    memory: wiring.PureInterface
    memory_ready: Signal

    def __init__(self, port: PortParams) -> None:
        self._port = port
        super().__init__(
            {
                "i": In(stream.Signature(WORD_BITS)),
                "o": Out(Packet),
                "memory": Out(BurstPort(port)),
                "memory_ready": In(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.queue = queue = Fifo(WORD_BITS, QUEUED_READS * HEADER_WORDS)
        m.submodules.reader = reader = Reader(self._port)
        m.submodules.words = words = SkidBuffer(WORD_BITS)  # the reader's block RAM may lie far away
        m.submodules.encoder = encoder = Encoder()
        m.submodules.fields = fields = SkidBuffer(FIELD)
        m.submodules.packer = packer = BitPacker()
        wiring.connect(m, wiring.flipped(self.i), queue.i)
        wiring.connect(m, reader.memory, wiring.flipped(self.memory))
        wiring.connect(m, reader.o, words.i)
        wiring.connect(m, words.o, encoder.i)
        wiring.connect(m, encoder.o, fields.i)
        wiring.connect(m, packer.o, wiring.flipped(self.o))

        header, entry = Header(m), packer.i.payload
        units = Signal.like(header.count, reset_less=True)
        block = Signal(range(MAX_WORDS * _UNIT_BLOCKS + 1), reset_less=True)
        blocks_in_reply = Signal(range(MAX_BLOCKS), reset_less=True)
        finished, closing = Signal(reset_less=True), Signal(reset_less=True)
        final = block == (units - 1 << exact_log2(_UNIT_BLOCKS) | _UNIT_BLOCKS - 1)
        last_block = Signal(reset_less=True)
        m.d.sync += [
            reader.start.eq(0),
            finished.eq(block[exact_log2(_UNIT_BLOCKS) :] == units),
            last_block.eq(final),
            closing.eq(last_block | (blocks_in_reply == MAX_BLOCKS - 1) | (packer.words >= _FULL_WORDS)),
        ]
        m.d.comb += [
            reader.address.eq(header.address),
            reader.length.eq(units << exact_log2(READ_UNIT_WORDS)),
            encoder.start.eq(reader.start),
            encoder.coding.eq(header.coding),
        ]

        def offer(word: Value) -> None:
            m.d.comb += [entry.bits.eq(word), entry.size.eq(WORD_BITS), packer.i.valid.eq(1)]

        with m.FSM():
            with m.State("REQUEST"):
                m.d.comb += queue.o.ready.eq(1)
                with m.If(queue.o.valid), header.take(queue.o.payload):
                    m.next = "START"
            with m.State("START"), m.If(~reader.busy):
                m.d.sync += [
                    units.eq(Mux(self.memory_ready, header.count, 0)),
                    block.eq(0),
                    reader.start.eq(1),
                ]
                m.next = "ECHO"
            with m.State("ECHO"):
                offer(header.word)
                with m.If(packer.i.ready), header.take(header.word):
                    m.next = "FIRST"
            with m.State("FIRST"):
                offer(block)
                m.d.sync += blocks_in_reply.eq(0)
                with m.If(packer.i.ready & finished):
                    m.next = "PAD"
                with m.Elif(packer.i.ready):
                    m.next = "CODE"
            with m.State("CODE"):
                m.d.comb += [entry.bits.eq(fields.o.payload.bits), entry.size.eq(fields.o.payload.size)]
                m.d.comb += [packer.i.valid.eq(fields.o.valid), fields.o.ready.eq(packer.i.ready)]
                with m.If(fields.o.valid & packer.i.ready & fields.o.payload.ends_block):
                    m.d.sync += [block.eq(block + 1), blocks_in_reply.eq(blocks_in_reply + 1)]
                    with m.If(closing):
                        m.next = "PAD"
            with m.State("PAD"):
                m.d.comb += [entry.pad.eq(1), packer.i.valid.eq(1)]
                with m.If(packer.i.ready):
                    m.next = "LAST"
            with m.State("LAST"):
                offer(block)
                with m.If(packer.i.ready):
                    m.next = "END"
            with m.State("END"):
                m.d.comb += [entry.end.eq(1), packer.i.valid.eq(1)]
                with m.If(packer.i.ready & finished):
                    m.next = "REQUEST"
                with m.Elif(packer.i.ready):
                    m.next = "ECHO"
        return m
