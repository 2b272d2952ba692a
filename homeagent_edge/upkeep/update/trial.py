"""The health check that a new release must pass, or be rolled back."""

import asyncio
import signal
from pathlib import Path

from msgspec.structs import replace

from homeagent_edge import __version__
from homeagent_edge.contracts.kernel import HOST
from homeagent_edge.contracts.lifecycle import LIFECYCLE
from homeagent_edge.sdk import HubError, Sdk
from homeagent_edge.support import data_folder, files
from homeagent_edge.upkeep import releases
from homeagent_edge.upkeep.releases import Result, State, Trial

from . import card

ANSWER_SECONDS = 30
KEPT_AS = "before-update"
INCOMING, DRAFT = "incoming", "draft"


async def judge(sdk: Sdk, folder: Path, state: State, trial: Trial, seconds: float) -> State:
    await sdk.until_ready()
    await sdk.clock.sleep(seconds)
    if problem := await _problem(sdk, trial):
        state = replace(state, trial=replace(trial, problem=problem))
        try:
            await asyncio.to_thread(releases.write, folder, state)
        finally:
            sdk.services.get(LIFECYCLE).restart()
        return state
    result = Result(trial.version, "installed", sdk.clock.time())
    state = replace(state, current=trial.version, trial=None, last=result)
    try:
        await asyncio.to_thread(releases.write, folder, state)
    except HubError:
        sdk.services.get(LIFECYCLE).restart()  # now, before more is done that going back would undo
        raise
    signal.alarm(0)
    return state


async def _problem(sdk: Sdk, trial: Trial) -> str | None:
    from homeagent_edge.support.child_job import run_job

    if trial.version != __version__:
        return f"version {__version__} started in its place"
    for plugin in sdk.services.get(HOST).plugins():
        if plugin.failed and not {plugin.name, releases.ANY_PLUGIN} & set(trial.failing):
            return f"the plugin {plugin.name} did not run ({plugin.reason})"
    try:
        await run_job("the check", f"{__package__}.install:rehearse", object, sdk.clock)
    except HubError as error:
        return f"it could not have installed the next update ({error})"
    if trial.card and (problem := await card.problem(sdk, trial)):
        return problem
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            await sdk.storage.set("tried", trial.version)
            return None if await _serves(sdk) else "its page did not answer"
    except (HubError, OSError) as error:
        return f"its database or its page did not answer ({str(error) or 'it took too long'})"


async def _serves(sdk: Sdk) -> bool:
    """With no page, nobody could install the update that mends this one."""
    host = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}.get(sdk.launch.host)
    reader, writer = await asyncio.open_connection(host or sdk.launch.host, sdk.launch.port)
    try:
        writer.write(b"GET / HTTP/1.0\r\nHost: localhost\r\n\r\n")
        return b" 200 " in await reader.readline()
    finally:
        writer.close()


def tidy(folder: Path, data: Path, running: str, now: float) -> None:
    """Outside a trial: drop other releases, and keep the data from before the last update."""
    for path in [*folder.glob("[0-9]*"), folder / INCOMING, folder / DRAFT]:
        if path.name != running:
            files.remove(path)
    if (before := releases.snapshot_of(data) / "new").exists():
        files.move(before, data_folder.next_backup(data, KEPT_AS, now))
    files.remove(before.parent)
    for earlier in [b for b in data_folder.backups(data / "backups") if b.kind == KEPT_AS][1:]:
        files.remove(earlier.path)
