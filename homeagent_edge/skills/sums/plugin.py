"""Registers the intents. The first sentence that needs them loads them."""

from homeagent_edge.sdk import Plugin, Sdk


class SumsPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        sdk.intents.load(f"{__package__}.intents")
