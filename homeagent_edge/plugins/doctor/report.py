"""Running every check, and ranking what they find."""

import platform
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from homeagent_edge import __version__

from . import hub, machine
from .case import Case, Finding
from .logs import logs

_CHECKS: Sequence[Callable[[Case], Iterator[Finding]]] = (
    *(machine.power, machine.temperature, machine.clock, machine.disk, machine.memory),
    *(hub.hub, hub.profile, hub.database, hub.backups, hub.broker, hub.ports, hub.models, logs),
)


class Report(Struct, frozen=True):
    findings: list[Finding]
    """The likeliest cause first."""
    text: str


def examine(case: Case) -> Report:
    findings: list[Finding] = []
    for check in _CHECKS:
        try:
            findings.extend(check(case))
        except Exception as error:  # a broken machine breaks checks too, and the rest must run
            reason = getattr(error, "strerror", None) or type(error).__name__
            findings.append(
                Finding(check.__name__, "warning", f"Not checked: {reason}.", weight=30)
            )
    findings.sort(key=lambda finding: -finding.weight)
    return Report(findings, _text(findings).replace(f"{Path.home()}/", "~/"))


def _text(findings: Sequence[Finding]) -> str:
    system = f"{platform.system()} {platform.release()} {platform.machine()}"
    lines = [f"HomeAgent Edge {__version__}, Python {platform.python_version()}, {system}", ""]
    causes = [finding for finding in findings if finding.weight]
    lines.append("What to look at, the likeliest cause first:" if causes else "Nothing is wrong.")
    for rank, cause in enumerate(causes, 1):
        lines.append(f"{rank:>2}. {cause.verdict}, {cause.check}: {cause.detail}")
        lines += [f"    {cause.advice}"] if cause.advice else []
    lines += ["", "Also checked:"]
    lines += [f"    {other.check}: {other.detail}" for other in findings if not other.weight]
    return "\n".join(lines) + "\n"
