"""Puts a job's cost into words, with the engine's time and the link's kept apart."""

from earlyvision_hdl.spec.packets import BITS_PER_BYTE

from .runs import Report


def engine_seconds(report: Report) -> float:
    assert report.cycles is not None and report.clock_hz
    return report.cycles / report.clock_hz


def link_seconds(report: Report) -> float:
    assert report.bytes_sent is not None and report.bytes_received is not None and report.baud
    return (report.bytes_sent + report.bytes_received) * BITS_PER_BYTE / report.baud


def describe(report: Report) -> dict[str, str]:
    rows = {"Device": f"{report.device}, {report.seconds:.2f} s of wall time"}
    simulated = " (simulated: no physical board)" if report.device == "virtual" else ""
    if report.clock_hz:
        rows["Engine time"] = (
            f"{1e3 * engine_seconds(report):.1f} ms: "
            f"{report.cycles:,} cycles at {report.clock_hz / 1e6:g} MHz{simulated}"
        )
    if report.baud:
        rows["Link time"] = (
            f"{link_seconds(report):.2f} s: {report.bytes_sent:,} bytes sent and "
            f"{report.bytes_received:,} received at {report.baud / 1e6:g} Mbaud{simulated}"
        )
    return rows
