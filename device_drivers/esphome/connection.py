"""Opens one connection to a device, and says in plain words why that failed."""

import asyncio
import re
from dataclasses import dataclass

import aioesphomeapi as api

from homeagent_edge.sdk import HubError, InvalidError, Sdk, TooLargeError, UnavailableError

from .configs import Config

CONNECT_SECONDS = 6
GREETING_SECONDS = 15
KEEPALIVE_SECONDS = 10
"""The client gives a silent device up after four and a half of these."""
MAX_ENTITIES = 1000
_MAC = re.compile(r"[0-9a-f]{2}(?::[0-9a-f]{2}){5}")


@dataclass(frozen=True)
class Connection:
    client: api.APIClient
    version: api.APIVersion
    device: api.DeviceInfo
    entities: list[api.EntityInfo]
    closed: asyncio.Future[bool]
    """Whether the device said goodbye, as it does before it sleeps or restarts."""

    @property
    def address(self) -> str:
        return self.device.mac_address.lower()

    @property
    def name(self) -> str:
        return (self.device.friendly_name or self.device.name)[:100] or self.address

    @property
    def voice_features(self) -> int:
        return self.device.voice_assistant_feature_flags_compat(self.version)

    @property
    def is_satellite(self) -> bool:
        """Firmware from before 2024 sent its audio by UDP, which is not supported."""
        return bool(self.voice_features & api.VoiceAssistantFeature.API_AUDIO)

    def close(self) -> None:
        self.client.force_disconnect()


async def connect(sdk: Sdk, config: Config) -> Connection:
    zone = getattr(sdk.clock.zone, "key", None)  # a device may set its clock by the hub's
    client = api.APIClient(
        config.host,
        config.port,
        client_info="HomeAgent Edge",
        keepalive=KEEPALIVE_SECONDS,
        noise_psk=config.key,
        timezone=zone,
    )
    try:
        return await _greet(client)
    except BaseException as error:
        client.force_disconnect()
        if isinstance(error, api.APIConnectionError | TimeoutError):
            raise _explained(error, config) from None
        raise


async def _greet(client: api.APIClient) -> Connection:
    closed: asyncio.Future[bool] = asyncio.get_running_loop().create_future()

    async def stopped(expected: bool) -> None:
        if not closed.done():
            closed.set_result(expected)

    async with asyncio.timeout(CONNECT_SECONDS):
        await client.start_resolve_host(stopped, log_errors=False)
        await client.start_connection()
    async with asyncio.timeout(GREETING_SECONDS):
        await client.finish_connection(login=True)
        device, entities, _ = await client.device_info_and_list_entities()
    if not _MAC.fullmatch(device.mac_address.lower()):
        raise InvalidError("the device does not tell its MAC address, by which the hub knows it")
    if len(entities) > MAX_ENTITIES:
        raise TooLargeError(f"the device has more than {MAX_ENTITIES} entities")
    return Connection(client, client.api_version or api.APIVersion(), device, entities, closed)


def _explained(error: Exception, config: Config) -> HubError:
    where = config.where
    match error:
        case api.RequiresEncryptionAPIError():
            return InvalidError(f"{where} needs its encryption key, which is in its YAML")
        case api.EncryptionPlaintextAPIError():
            return InvalidError(f"{where} has no encryption, so leave the key out")
        case api.InvalidEncryptionKeyAPIError():
            return InvalidError(f"the encryption key is not the one that {where} has")
        case api.InvalidAuthAPIError():
            return InvalidError(f"{where} wants an API password: give it an encryption key instead")
        case api.ResolveAPIError():
            return UnavailableError(f"no device is called {config.host}: try its IP address")
        case api.EncryptionHelloAPIError():
            return UnavailableError(f"{where} hung up: it may have no encryption, or be busy")
        case api.ProtocolAPIError() | api.HandshakeAPIError():
            return InvalidError(f"{where} does not speak ESPHome's native API")
    return UnavailableError(f"{where} does not answer: is it awake, and its API switched on?")
