"""A `System` on a RAM, from the RMII pins. Settings: `identity`, and the number of `fuzzed_batches`."""

import random
from dataclasses import replace
from typing import Any

import cocotb
import numpy as np
from cocotb.simtime import get_sim_time
from cocotb.triggers import ClockCycles, Timer
from scapy.layers import inet6
from scapy.layers.inet import UDP
from scapy.layers.l2 import Ether

from earlyvision_hdl.spec.ethernet import MAX_ECHO_FRAME_BYTES, EthernetStatus, PhyState, wrap
from earlyvision_hdl.spec.job import Program
from earlyvision_hdl.spec.packets import FLAG, Command, Identity, Request, frame
from earlyvision_hdl.spec.script import Script

from ..harness.drivers import assert_same
from ..harness.launch import setting
from . import fuzz
from .network import FASTEST, Network
from .peer import (
    BOARD,
    HOST,
    KEY,
    SUFFIX,
    Station,
    advertisement,
    assert_frame,
    echo,
    from_board,
    ping,
    solicitation,
)
from .wire import with_check_sequence

_BRIEF = Request(Command.CALIBRATION)
"""On a RAM, its reply is the header alone."""
_OTHER = Station("02:aa:bb:cc:dd:ee", "fe80::99", 40001)


def _write(word: int) -> bytes:
    return Request(Command.WRITE, 0, 1, word.to_bytes(2, "little")).pack(0)


@cocotb.test()
async def speaks_only_while_paired(dut: Any) -> None:
    network = Network(dut, FASTEST, phy_address=0)
    wire, peer = network.wire, network.peer
    await network.power_up()
    await network.ask(Request(Command.ADDRESS, SUFFIX))
    await network.serial.write(0, np.array([1], np.uint16))
    await network.reach(PhyState.UP)

    async def expect_no_answers(key: int) -> None:
        for question in (solicitation(), ping(), peer.carry(wrap(key, 99, _write(2)))):
            await wire.send(bytes(question))
        await wire.expect_silence()
        assert network.serial_is_silent, "expected no reply on the serial line"
        assert await network.ask(Request(Command.READ, 0, 1)) == bytes([1, 0]), "expected nothing written"

    await expect_no_answers(key=0)
    await network.ask(Request(Command.PAIR, KEY))
    await peer.expect(solicitation(), advertisement())
    assert Identity.unpack(await peer.ask(Request(Command.IDENTIFY))) == setting("identity")
    await network.ask(Request(Command.ADDRESS, SUFFIX))
    await expect_no_answers(KEY)


@cocotb.test()
async def answers_neighbours_and_runs_a_job(dut: Any) -> None:
    network = Network(dut)
    wire, peer = network.wire, network.peer
    await network.bring_up()
    await wire.send_false_carrier()
    await peer.expect(solicitation(BOARD), advertisement())
    longest = random.Random(0).randbytes(MAX_ECHO_FRAME_BYTES - 1 - len(ping()))
    await wire.send(bytes(ping(longest + b"!")))
    await wire.send(bytes(ping(longest)))
    await wire.send(bytes(ping(b"next", _OTHER)))
    await peer.post(_BRIEF.pack(0))
    assert_frame(await wire.receive(), echo(longest))
    assert_frame(await wire.receive(), echo(b"next", _OTHER))
    assert await peer.reply() == _BRIEF.pack(0)

    peer.station = _OTHER
    words = np.random.default_rng(0).integers(1 << 16, size=70, dtype=np.uint16)
    program = Program([(3, np.append(Script().assemble(), words))], 3, [], max_cycles=5000)
    await peer.start(program, token=5)
    await peer.finish(program)
    assert_same(await peer.read(3, program.writes[0][1].size), program.writes[0][1], "read back")
    assert peer.prefix[0] == peer.sequence
    assert await network.status() == EthernetStatus(PhyState.UP, damaged=0, refused=0)


@cocotb.test()
async def drops_and_counts_what_it_must_not_obey(dut: Any) -> None:
    network = Network(dut)
    wire, peer = network.wire, network.peer
    await network.bring_up()
    for peer.sequence in (0x7000_0000, 0xE000_0000, 4):  # the numbers wrap
        await peer.write(0, np.array([1], np.uint16))
    last, harmful = peer.sequence, wrap(KEY, peer.sequence + 1000, _write(2))
    good = peer.carry(harmful)
    wrong_sum = Ether(bytes(good))
    wrong_sum[UDP].chksum ^= 0x0100

    refused = [(KEY ^ 1 << 31, last + 1000), (KEY ^ 1, last + 1000), (KEY, last), (KEY, 0xFFFF_FFF0)]
    ignored = [
        HOST.to(BOARD) / inet6.IPv6ExtHdrFragment(m=1) / good[UDP],
        HOST.to(BOARD) / inet6.IPv6ExtHdrHopByHop() / good[UDP],
        HOST.to(BOARD) / UDP(sport=HOST.port, dport=BOARD.port + 1) / harmful,
        HOST.to(replace(BOARD, mac=_OTHER.mac)) / good[UDP],
        HOST.to(replace(BOARD, ip=_OTHER.ip)) / good[UDP],
        replace(HOST, ip="2001:db8::1").to(BOARD) / good[UDP],
        HOST.to(BOARD) / inet6.ICMPv6EchoRequest(cksum=1),
        solicitation(hop_limit=254),
        solicitation(target=_OTHER.ip),
    ]
    damaged = [wrong_sum, peer.carry(harmful[:-1] + bytes([harmful[-1] ^ 1]))]
    for each in [*(peer.carry(wrap(*prefix, _write(2))) for prefix in refused), *ignored, *damaged]:
        await wire.send(bytes(each))
    await wire.send_raw(bytes(good) + bytes(4))
    await wire.expect_silence()

    assert_same(await peer.read(0, 1), [1], "after the bad writes")
    assert await network.status() == EthernetStatus(PhyState.UP, len(damaged) + 1, len(refused))
    await network.pair()
    assert await network.status() == EthernetStatus(PhyState.UP, damaged=0, refused=0)
    await peer.ask(_BRIEF)


@cocotb.test()
async def sends_a_udp_checksum_of_zero_as_all_ones(dut: Any) -> None:
    """A reply holds the board's clock, so the bench first learns how long after a request that is read."""
    network = Network(dut, (20_000, 20_000))
    peer, network.wire.varied = network.peer, False
    await network.bring_up()
    spacing_ns = 24_000

    async def ask_at(time_ns: float) -> None:
        await Timer(time_ns - get_sim_time("ns"), "ns", round_mode="round")
        await peer.post(_BRIEF.pack(0))
        await peer.reply()

    began = get_sim_time("ns") + 5
    await ask_at(began)
    datagram = wrap(peer.sequence + 1, peer.prefix[1] + spacing_ns // 20, _BRIEF.pack(0))
    # A port that equals the checksum without it brings the sum to all ones.
    port = Ether(bytes(from_board(datagram, replace(HOST, port=0))))[UDP].chksum
    peer.station = replace(HOST, port=port)
    await ask_at(began + spacing_ns)
    sent = Ether(bytes(from_board(wrap(*peer.prefix, _BRIEF.pack(0)), peer.station)))
    assert sent[UDP].chksum == 0xFFFF, "the bench did not hit the case"


@cocotb.test()
async def serial_works_with_no_module(dut: Any) -> None:
    network = Network(dut)
    network.phy.present = False
    dut.phy__rmii__ref_clk.value, dut.phy__rmii__crs_dv.value, dut.phy__rmii__rxd.value = 0, 1, 3
    await network.power_up()
    await network.pair()
    await network.reach(PhyState.ABSENT)
    assert await network.status() == EthernetStatus(PhyState.ABSENT, damaged=0, refused=0)


@cocotb.test()
async def survives_a_clock_that_stops_in_mid_frame(dut: Any) -> None:
    network = Network(dut)
    wire, peer = network.wire, network.peer
    await network.bring_up()
    wire.tolerant = True
    await peer.post(Request(Command.READ, 0, 60).pack(0))
    arriving = cocotb.start_soon(peer.post(Request(Command.WRITE, 0, 20, bytes(40)).pack(0)))
    await ClockCycles(dut.phy__rmii__ref_clk, 4 * 95)
    assert dut.phy__rmii__tx_en.value, "the bench must cut a frame each way"
    wire.clock.stop()
    await ClockCycles(dut.clk, 100)
    assert await network.status() == EthernetStatus(PhyState.NO_CLOCK, damaged=1, refused=0)

    await ClockCycles(dut.clk, 300)
    wire.clock.start()
    await arriving
    await wire.expect_silence()
    wire.tolerant = False
    await peer.ask(_BRIEF)


@cocotb.test()
async def a_datagram_wins_over_a_serial_packet_that_it_overlaps(dut: Any) -> None:
    network = Network(dut)
    peer, serial = network.peer, network.serial
    await network.bring_up()
    whole = frame(_write(0xBAD))
    nested = frame(bytes(2) + _write(0xBAD))  # its tail alone would pass for a request

    async def send_serial(data: bytes, after_bytes: int = 0) -> None:
        await ClockCycles(dut.clk, 4 * after_bytes + 1)
        await serial.send(data)

    for word, (line, cut) in enumerate([(whole, 0), (nested, 2), (whole, len(whole) - 1)], start=1):
        await send_serial(line[:cut])
        if cut == 0:
            cocotb.start_soon(send_serial(line, after_bytes=79))
        await peer.write(0, np.array([word], np.uint16))
        await send_serial(line[cut:] if cut else bytes([FLAG]))
        await ClockCycles(dut.clk, 60)
        assert network.serial_is_silent, "expected the serial packet to be lost"
        assert await network.ask(Request(Command.READ, 0, 1)) == word.to_bytes(2, "little")


@cocotb.test()
async def no_frame_hangs_the_parser(dut: Any) -> None:
    network = Network(dut)
    wire, peer = network.wire, network.peer
    await network.bring_up()
    for seed in range(setting("fuzzed_batches")):
        await fuzz.send_batch(peer, seed, frames=15)
        await peer.ask(_BRIEF)

    await peer.post(Request(Command.WRITE, 0, 255, bytes(2100)).pack(0))
    # A count of bytes that wrapped would take this frame's trailer for more headers.
    await peer.expect(bytes(ping(b"long")) + b"\xff" * 2100, echo(b"long"))
    for runt in (b"", b"\xd5", with_check_sequence(b"")):
        await wire.send_raw(runt)
    await peer.ask(_BRIEF)
    await wire.expect_silence()
