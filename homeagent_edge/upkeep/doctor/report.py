"""Running every check, and ranking what they find."""

import contextlib
import pkgutil
import platform
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import apsw
from msgspec import Struct

from homeagent_edge import __version__
from homeagent_edge.contracts.doctor import DoctorContext
from homeagent_edge.contracts.kernel import Finding
from homeagent_edge.contracts.manifest import Manifest
from homeagent_edge.support.data_folder import stored_settings

from .hub_checks import database, hub, open_database, ports, profile
from .log_checks import logs
from .machine_checks import clock, disk, memory, power, temperature


class Report(Struct, frozen=True):
    findings: list[Finding]
    """The likeliest cause first."""
    text: str


def examine(context: DoctorContext, plugins: Sequence[Manifest]) -> Report:
    own = (power, temperature, clock, disk, memory, hub, profile, database, ports, logs)
    checks = {check.__name__: partial(check, context) for check in own}
    for plugin in plugins:
        checks |= {it: partial(_contributed, it, context, plugin.name) for it in plugin.checks}
    findings = list(context.hub.findings if context.hub else ())
    for name, check in checks.items():
        try:
            findings.extend(check())
        except Exception as error:  # a broken machine breaks checks too, and the rest must run
            reason = getattr(error, "strerror", None) or type(error).__name__
            what = name.rpartition(":")[2]
            findings.append(Finding(what, "warning", f"Not checked: {reason}.", weight=30))
    findings.sort(key=lambda finding: -finding.weight)
    return Report(findings, _text(findings).replace(f"{Path.home()}/", "~/"))


def _contributed(entry: str, context: DoctorContext, plugin: str) -> Iterator[Finding]:
    settings = {}
    with contextlib.suppress(apsw.Error), open_database(context) as db:
        settings = stored_settings(db, plugin)
    yield from pkgutil.resolve_name(entry)(context, settings)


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
