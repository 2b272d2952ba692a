import pytest

from tests.language.homes import FLOORS, MORNING, family_home
from tests.language.talk import Talk
from tests.support.clock import SlowClock


@pytest.fixture
async def talk(start_hub):
    """It is ten in the morning on a Wednesday."""
    clock = SlowClock(MORNING.timestamp())
    talk = await Talk.start(start_hub, family_home(), FLOORS, clock=clock)
    clock.zone = MORNING.tzinfo
    await talk.edit("Freezer", essential=True)
    return talk
