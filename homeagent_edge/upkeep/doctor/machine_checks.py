"""Checks of the machine. Each only reads."""

import contextlib
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from homeagent_edge.contracts.doctor import DoctorContext
from homeagent_edge.contracts.kernel import Finding

SUPPLY = "Use the Pi's own power supply and a short cable. Weak power also damages the card."
HOT_CELSIUS, WARM_CELSIUS = 80, 70
FULL_MB, LOW_MB = 20, 200
SHORT_MB = 30

_LOW_NOW, _LOW_EARLIER = 1 << 0, 1 << 16


def _read(context: DoctorContext, pattern: str) -> list[str]:
    found = []
    for path in context.system.glob(pattern):
        with contextlib.suppress(OSError):
            found.append(path.read_text().strip())
    return found


def power(context: DoctorContext) -> Iterator[Finding]:
    flags = [int(text, 16) for text in _read(context, "sys/devices/platform/soc*/*/get_throttled")]
    for name in context.system.glob("sys/class/hwmon/*/name"):
        if name.read_text().strip() == "rpi_volt":
            flags.append(int(name.with_name("in0_lcrit_alarm").read_text()))
    if not flags:
        yield Finding("power", "unknown", "This machine does not report its supply voltage.")
    elif any(flag & _LOW_NOW for flag in flags):
        yield Finding("power", "problem", "The supply voltage is too low.", SUPPLY, 95)
    elif any(flag & _LOW_EARLIER for flag in flags):
        yield Finding("power", "problem", "The supply voltage has dropped since boot.", SUPPLY, 88)
    else:
        yield Finding("power", "ok", "The supply voltage is in order.")


def temperature(context: DoctorContext) -> Iterator[Finding]:
    if not (readings := _read(context, "sys/class/thermal/thermal_zone*/temp")):
        yield Finding("temperature", "unknown", "This machine does not report its temperature.")
        return
    celsius = max(map(int, readings)) / 1000
    detail, advice = f"The processor is at {celsius:.0f} °C.", "Give it air, a heat sink or a fan."
    if celsius >= HOT_CELSIUS:
        yield Finding("temperature", "problem", detail, advice, 70)
    elif celsius >= WARM_CELSIUS:
        yield Finding("temperature", "warning", detail, advice, 25)
    else:
        yield Finding("temperature", "ok", detail)


def clock(context: DoctorContext) -> Iterator[Finding]:
    advice = "Rules, timers and certificates need the right time: let it reach a time server."
    written = max(
        p.stat().st_mtime for p in (Path(__file__), context.data / context.database) if p.exists()
    )
    shown = time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(context.now))
    timesync = context.system / "run/systemd/timesync"
    if context.now < written - 3600:
        detail = f"The clock says {shown}, which is before the hub's files were written."
        yield Finding("clock", "problem", detail, advice, 65)
    elif timesync.exists() and not (timesync / "synchronized").exists():
        detail = f"The clock says {shown}, and no time server has confirmed it since boot."
        yield Finding("clock", "warning", detail, advice, 35)
    else:
        yield Finding("clock", "ok", f"The clock says {shown}.")


def disk(context: DoctorContext) -> Iterator[Finding]:
    found = os.statvfs(
        next(path for path in (context.data, *context.data.parents) if path.exists())
    )
    free, advice = found.f_bavail * found.f_frsize // 10**6, "Delete old backups or unused plugins."
    if found.f_flag & os.ST_RDONLY:
        advice = "A failing card does this. Restore a backup on a new one."
        yield Finding("disk", "problem", "The disk is read-only.", advice, 92)
    elif free < FULL_MB or (found.f_files and not found.f_favail):
        yield Finding("disk", "problem", "The disk is full.", advice, 90)
    elif free < LOW_MB:
        yield Finding("disk", "warning", f"Only {free} MB are free.", advice, 45)
    else:
        yield Finding("disk", "ok", f"{free:,} MB are free.")


def memory(context: DoctorContext) -> Iterator[Finding]:
    if not (found := re.search(r"MemAvailable: *(\d+)", "".join(_read(context, "proc/meminfo")))):
        yield Finding("memory", "unknown", "This machine does not report its free memory.")
    elif (free := int(found[1]) // 1000) < SHORT_MB:
        advice = "Switch off local speech or some plugins."
        yield Finding("memory", "problem", f"Only {free} MB of memory are left.", advice, 68)
    else:
        yield Finding("memory", "ok", f"{free:,} MB of memory are available.")
