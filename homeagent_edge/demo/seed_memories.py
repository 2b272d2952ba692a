"""Stores the demo's first memories, once."""

from homeagent_edge.contracts.memory import MEMORY
from homeagent_edge.sdk import HOUSEHOLD, Origin, Sdk

TOLD = "memories_told"
STATEMENTS = (
    "the spare key is in the kitchen drawer",
    "the spare key is under the blue flowerpot",
    "the guest wifi password is sunflower42",
    "bin day is Tuesday",
    "the stopcock is under the kitchen sink",
    "the cat is called Biscuit",
    "the spare batteries are in the hall cupboard",
)
BOILER = """# Pressure
The boiler pressure should be between 1 and 1.5 bar when cold.

# Faults
Error F22 means that the water pressure is too low. Open the filling loop until it reads 1.2 bar.
"""


async def tell_memories(sdk: Sdk) -> None:
    if not sdk.services.find(MEMORY) or await sdk.storage.get(TOLD, bool):
        return
    for text in STATEMENTS:
        await sdk.tools.call("memory_remember", {"text": text}, Origin(HOUSEHOLD, "demo"))
    await sdk.memory.knowledge.add("manuals/boiler", BOILER)
    await sdk.storage.set(TOLD, True)
