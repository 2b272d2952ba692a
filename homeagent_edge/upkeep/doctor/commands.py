"""`homeagent doctor`."""

import contextlib
import os
import sys
import time
from pathlib import Path

import click

from homeagent_edge.channels.cli.client import Client, RefusedError, say
from homeagent_edge.channels.cli.options import data_dir_option
from homeagent_edge.contracts.doctor import DoctorContext, LiveStatus
from homeagent_edge.host.discovery import built_ins, entry_points
from homeagent_edge.sdk import Finding
from homeagent_edge.support import files
from homeagent_edge.support.data_folder import DATABASE, DEMO_DATABASE
from homeagent_edge.support.model_files import models_folder

ANSWER_SECONDS = 15
HARDWARE_SECONDS = 900


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8080, help="As for `run`.")
@click.option("--report", type=click.Path(dir_okay=False, path_type=Path), help="Where to save it.")
@click.option(
    "--hardware",
    is_flag=True,
    help="Also have the running hub check pins, serial ports, the Zigbee stick, audio and speech.",
)
@data_dir_option
def doctor(port: int, report: Path | None, hardware: bool, data_dir: Path) -> None:
    """Find out what is wrong, whether or not the hub runs. Exits with 1 if it finds a problem.

    The report holds no secrets. It is saved as doctor.txt in the data folder.
    """
    from .report import examine

    data = data_dir.expanduser().absolute()
    told = None
    with contextlib.suppress(RefusedError):
        hub = Client(data, ANSWER_SECONDS)
        told = hub.call("GET", "/api/v1/status", LiveStatus)
        told.findings.extend(hub.call("POST", "/api/v1/doctor/plugins", list[Finding]))
    if hardware and told:
        say("Checking the hardware. Timing speech may take a few minutes.", err=True)
        hub = Client(data, HARDWARE_SECONDS)
        told.findings.extend(hub.call("POST", "/api/v1/doctor/hardware", list[Finding]))
    elif hardware:
        say("The hardware is not checked, since that needs the hub to run.", err=True)
    models = models_folder(os.environ.get("HOMEAGENT_MODEL_DIR", ""))
    broker = os.environ.get("HOMEAGENT_MQTT_URL", "")
    demo = (data / DEMO_DATABASE).exists() and not (data / DATABASE).exists()
    database = DEMO_DATABASE if demo else DATABASE
    context = DoctorContext(data, models, time.time(), told, (port,), broker, database=database)
    found = examine(context, [plugin.manifest for plugin in (*built_ins(), *entry_points())])
    say(found.text)
    try:
        files.save(report := report or data / "doctor.txt", found.text.encode())
    except OSError as error:
        say(
            f"The report could not be saved ({error.strerror}): name a file with --report", err=True
        )
    else:
        say(f"This report is in {report}")
    sys.exit(any(finding.verdict == "problem" for finding in found.findings))
