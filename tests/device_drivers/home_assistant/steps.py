"""What the tests of this driver share."""

from wyoming.asr import Transcript
from wyoming.client import AsyncTcpClient

from tests.support import eventually, notices

ROUTE = "/drivers/home_assistant"


async def connected(hub, wanted=True):
    async def check():
        return (await hub.api("GET", ROUTE))["connected"] == wanted

    await eventually(check, 120)


async def names(hub):
    return sorted(device["name"] for device in await hub.devices())


async def lists(hub, *wanted):
    async def check():
        return await names(hub) == sorted(wanted)

    await eventually(check)


async def shows(hub, name, **state):
    await eventually(lambda: state.items() <= hub.sdk.devices.find(name).state.items())


async def setting(hub, key, value):
    await hub.api("PUT", "/settings", {"key": f"plugin.home_assistant.{key}", "value": value})


async def noticed(hub, text):
    async def check():
        return text in await notices(hub)

    await eventually(check)


async def answer_on(hub, port):
    async def listening():
        return (await hub.api("GET", ROUTE))["conversation_port"] == port

    await setting(hub, "conversation_port", port)
    await setting(hub, "conversation", True)
    await eventually(listening)


async def say(port, text, **context):
    async with AsyncTcpClient("127.0.0.1", port) as client:
        await client.write_event(Transcript(text, context=context).event())
        return await client.read_event()
