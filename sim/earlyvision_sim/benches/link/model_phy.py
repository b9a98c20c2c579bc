"""A LAN8720A's management registers, served on the MDIO pins (IEEE 802.3, clause 22)."""

from typing import Any

import cocotb
from cocotb.simtime import get_sim_time
from cocotb.triggers import RisingEdge, Timer

_CONTROL, _STATUS, _IDENTIFIER, _ADVERTISEMENT, _SPECIAL_MODES, _SPECIAL_STATUS = 0, 1, 2, 4, 18, 31
_RESET, _NEGOTIATE, _RESTART = 1 << 15, 1 << 12, 1 << 9
_READ, _WRITE = 0b10, 0b01
_MODE_SHIFT = 5
_RESERVED_ONE = 1 << 14
_PREAMBLE_BITS = 32
_SETTLING_FRAMES = 2
"""A reset or a negotiation lasts for this many management frames."""

TEN_HALF, POWERED_DOWN, ALL_CAPABLE = 0b000, 0b110, 0b111
"""Modes that the straps can choose."""
_DEFAULTS = {TEN_HALF: (0x0000, 0x0021), POWERED_DOWN: (0x0800, 0x0021), ALL_CAPABLE: (0x3000, 0x01E1)}
"""For each mode, the control register and the advertisement after a reset."""
_SPEED_10_HALF, _SPEED_100_HALF, _SPEED_100_FULL = 0b001, 0b010, 0b110


class ModelPhy:
    """Wakes in the wrong `mode`, and answers `delay_ns` after each rising edge of MDC.

    A bench may pull the `cable`, give it a `half_duplex` partner, or take the module away by `present`.
    """

    def __init__(self, dut: Any, name: str, address: int, mode: int = TEN_HALF, delay_ns: int = 1) -> None:
        self._mdc, self._o, self._oe, self._i = (dut[f"{name}__{pin}"] for pin in ("mdc", "o", "oe", "i"))
        self._address, self._delay_ns = address, delay_ns
        self._driven: int | None = None
        self._last_edge = -float("inf")
        self.present, self.cable, self.half_duplex = True, True, False
        self.mute_in_reset = False
        self.shortest_period_ns = float("inf")
        self._i.value = 1
        self.wake(mode)

    def start(self) -> None:
        cocotb.start_soon(self._serve())

    def wake(self, mode: int) -> None:
        """Lose every setting, as when the supply dips."""
        self._modes = _RESERVED_ONE | mode << _MODE_SHIFT | self._address
        self._control, self._advertisement = _DEFAULTS[mode]
        self._negotiated = self._advertisement
        self._resetting = self._negotiating = 0

    @property
    def carries_frames(self) -> bool:
        return self.present and self._speed == _SPEED_100_FULL

    @property
    def _speed(self) -> int | None:
        mode = self._modes >> _MODE_SHIFT & 0b111
        if not self.cable or self._resetting or self._negotiating or mode == POWERED_DOWN:
            return None
        if not self._control & _NEGOTIATE:
            return _SPEED_10_HALF
        if self.half_duplex:
            return _SPEED_100_HALF
        return _SPEED_100_FULL if self._negotiated & 1 << 8 else _SPEED_10_HALF

    def _read(self, register: int) -> int:
        if self._resetting and self.mute_in_reset:
            return 0xFFFF
        return {
            _CONTROL: self._control | _RESET * bool(self._resetting),
            _STATUS: 0x7809 | 0x0024 * (self._speed is not None),
            _IDENTIFIER: 0x0007,
            _ADVERTISEMENT: self._advertisement,
            _SPECIAL_MODES: self._modes,
            _SPECIAL_STATUS: 0x0040 | (self._speed or 0) << 2,
        }[register]

    def _write(self, register: int, value: int) -> None:
        assert not self._resetting, f"register {register} was written during a reset"
        if register == _SPECIAL_MODES:
            assert value & _RESERVED_ONE, "a reserved bit of the special modes was cleared"
            assert value & 0x1F == self._address, "the PHY's address was changed"
            self._modes = value
        elif register == _ADVERTISEMENT:
            self._advertisement = value
        else:
            assert register == _CONTROL, f"register {register} was written"
            self._control = value & ~_RESTART
            if value & _RESET:
                self.wake(self._modes >> _MODE_SHIFT & 0b111)
                self._resetting, self._negotiating = _SETTLING_FRAMES, 2 * _SETTLING_FRAMES
            elif value & _RESTART:
                self._negotiated, self._negotiating = self._advertisement, _SETTLING_FRAMES

    async def _take(self, bits: int) -> int:
        value = 0
        for _ in range(bits):
            await RisingEdge(self._mdc)
            now = get_sim_time("ns")
            self.shortest_period_ns = min(self.shortest_period_ns, now - self._last_edge)
            self._last_edge = now
            driving = bool(self._oe.value)
            assert not driving or self._driven is None, "both ends drive MDIO"
            value = value << 1 | (int(self._o.value) if driving else 1)
        return value

    async def _answer(self, value: int) -> None:
        await self._take(1)
        for bit in [0, *map(int, f"{value:016b}"), None]:
            await Timer(self._delay_ns, "ns")
            self._driven, self._i.value = bit, 1 if bit is None else bit
            if bit is not None:
                await self._take(1)

    async def _serve(self) -> None:
        while True:
            ones = 0
            while await self._take(1):
                ones += 1
            assert ones >= _PREAMBLE_BITS, f"a preamble of {ones} bits"
            assert await self._take(1), "a frame did not start with 01"
            operation, address, register = await self._take(2), await self._take(5), await self._take(5)
            assert operation in (_READ, _WRITE)
            if not self.present or address != self._address:
                await self._take(18)
            elif operation == _READ:
                await self._answer(self._read(register))
                self._resetting = max(self._resetting - 1, 0)
                self._negotiating = max(self._negotiating - 1, 0)
            else:
                assert await self._take(2) == 0b10, "a write's turnaround is not 10"
                self._write(register, await self._take(16))
