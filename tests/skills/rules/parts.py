"""Short ways to write rules, and a home with enough in it for all of them."""

from homeagent_edge.sdk import HOUSEHOLD, Kind, Message, Property
from homeagent_edge.sdk.testing import fake_device
from tests.skills.household import DEVICES
from tests.support.remotes import REMOTES

OPEN, BATTERY = Property("open", "boolean"), Property("battery", "number", unit="%")
HOME = [
    *DEVICES,
    REMOTES[0],
    fake_device("Office Window", Kind.SENSOR, "Office", OPEN, BATTERY, device_class="window"),
    fake_device("Hall Window", Kind.SENSOR, "Hall", OPEN, BATTERY, device_class="window"),
    fake_device("Thermostat", Kind.CLIMATE, "Hall"),
    fake_device("Speaker", Kind.MEDIA_PLAYER, "Hall"),
    fake_device("TV", Kind.MEDIA_PLAYER, "Kitchen"),
    fake_device("Siren", Kind.SIREN, "Hall"),
]
PRESS = {"device": "Button", "press": "single"}


def reading(device, name, equals=True, **more):
    return {"device": device, "property": name, "equals": equals, **more}


def branch(conditions, *then, **more):
    return {"if": conditions, "then": then, **more}


def taken(hub):
    """The commands since the last call."""
    sent = list(hub.sent)
    hub.sent.clear()
    return sent


async def press(hub, key="button", actions="single"):
    for action in actions.split():
        hub.driver.link.press(key, action)
    await hub.settle()


async def spoken(hub, when, *then, **more):
    """Saves a rule as the kitchen's speaker would, so that its messages are in `hub.heard`."""
    reply = await hub.ask("rule_save", when=when, then=list(then), **more)
    assert reply.startswith("Saved"), reply
    return reply


async def teach(hub, sentence):
    """Says a rule at the kitchen's speaker."""
    message = Message(sentence, "speaker", HOUSEHOLD, "Kitchen", "Kitchen")
    reply = (await hub.sdk.input.ask(message)).response
    assert "Saved the rule" in reply, reply
    hub.heard.clear()
    return reply


def heard(hub):
    return [text for _, text in hub.heard]
