import pytest

from homeagent_edge.sdk.testing import FakeClock
from tests.language.homes import FLOORS, MORNING, family_home
from tests.language.talk import Talk


@pytest.fixture
async def talk(start_hub):
    """It is ten in the morning on a Wednesday."""
    clock = FakeClock(MORNING.timestamp())
    talk = await Talk.start(start_hub, family_home(), FLOORS, clock=clock)
    clock.zone = MORNING.tzinfo
    await talk.edit("Freezer", essential=True)
    return talk
