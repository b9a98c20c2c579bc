"""Puts a job's cost into words, with the engine's time, the board's and the host's kept apart."""

from .runs import Report


def engine_seconds(report: Report) -> float:
    assert report.cycles is not None and report.clock_hz
    return report.cycles / report.clock_hz


def describe(report: Report) -> dict[str, str]:
    rows = {"Device": f"{report.device}, {report.seconds:.2f} s of wall time"}
    simulated = " (simulated: no physical board)" if report.device == "virtual" else ""
    if report.clock_hz:
        rows["Engine time"] = (
            f"{1e3 * engine_seconds(report):.1f} ms: "
            f"{report.cycles:,} cycles at {report.clock_hz / 1e6:g} MHz{simulated}"
        )
    if report.board_seconds is not None and report.baud:
        link = "Ethernet" if report.link == "ethernet" else f"serial at {report.baud / 1e6:g} Mbaud"
        rows["Board time"] = (
            f"{duration(report.board_seconds)}: {report.bytes_sent:,} bytes sent and "
            f"{report.bytes_received:,} received over {link}{simulated}"
        )
    if report.host_seconds is not None:
        rows["Host time"] = f"{duration(report.host_seconds)} of CPU"
    return rows


def duration(seconds: float) -> str:
    return f"{1e3 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:.2f} s"
