"""Puts a job's cost into words, with the engine's time and the link's kept apart."""

from .devices import Report

_BITS_A_BYTE = 10
"""With the UART's start and stop bits."""


def describe(report: Report) -> dict[str, str]:
    rows = {"Device": f"{report.device}, {report.seconds:.2f} s of wall time"}
    simulated = " (simulated: no physical board)" if report.device == "virtual" else ""
    if report.cycles is not None and report.clock_hz:
        rows["Engine time"] = (
            f"{1e3 * report.cycles / report.clock_hz:.1f} ms: "
            f"{report.cycles:,} cycles at {report.clock_hz / 1e6:g} MHz{simulated}"
        )
    if report.bytes_sent is not None and report.bytes_received is not None and report.baud:
        seconds = (report.bytes_sent + report.bytes_received) * _BITS_A_BYTE / report.baud
        rows["Link time"] = (
            f"{seconds:.2f} s: {report.bytes_sent:,} bytes sent and {report.bytes_received:,} received "
            f"at {report.baud / 1e6:g} Mbaud{simulated}"
        )
    return rows
