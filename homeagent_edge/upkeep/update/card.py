"""The hub's side of an update of the whole card. The root helper's `card.py` is the other."""

import asyncio
import contextlib
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from homeagent_edge.contracts.mqtt import MQTT
from homeagent_edge.sdk import HubError, MqttMessage, Sdk, Setting
from homeagent_edge.upkeep import releases, root_helper
from homeagent_edge.upkeep.releases import State, Trial

SOCKET = Setting("card_socket", "", "Card updates", env=root_helper.CARD_VARIABLE, env_only=True)
"""The socket of the appliance's helper that updates the rest of the card."""
BRIDGE_STATE = "zigbee2mqtt/bridge/state"
STAGE_SECONDS = 30 * 60
BEGIN_SECONDS = 10 * 60
RETAINED_SECONDS = 2
ZIGBEE_SECONDS = 5 * 60


class _Status(Struct, frozen=True):
    trial: str | None


async def stage(socket: str) -> None:
    await root_helper.ask(socket, "card.stage", object, STAGE_SECONDS)


async def begin(socket: str, folder: Path, state: State, trial: Trial) -> None:
    """Records the trial. The card follows that record, so it comes first."""
    await asyncio.to_thread(releases.write, folder, replace(state, trial=trial))
    if trial.card:
        try:
            await root_helper.ask(socket, "card.begin", object, BEGIN_SECONDS)
        except HubError:
            await asyncio.to_thread(releases.write, folder, replace(state, trial=None))
            raise


async def zigbee_runs(sdk: Sdk, seconds: float) -> bool:
    """Whether it says so within that time."""
    online = asyncio.Event()

    def hear(message: MqttMessage) -> None:
        if b"online" in message.payload:
            online.set()

    if mqtt := sdk.services.find(MQTT):
        leave = mqtt.subscribe(BRIDGE_STATE, hear)
        try:
            with contextlib.suppress(TimeoutError):
                async with sdk.clock.timeout(seconds):
                    await online.wait()
        finally:
            leave()
    return online.is_set()


async def problem(sdk: Sdk, trial: Trial) -> str | None:
    if trial.zigbee and not await zigbee_runs(sdk, ZIGBEE_SECONDS):
        return "Zigbee2MQTT did not start"
    try:
        await root_helper.ask(sdk.settings.get(root_helper.SOCKET), "export", object)
        status = await root_helper.ask(sdk.settings.get(SOCKET), "card.status", _Status)
    except HubError as error:
        return f"its root helper did not work ({error})"
    return None if status.trial == trial.version else "the card's own programs had been taken back"
