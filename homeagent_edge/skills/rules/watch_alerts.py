"""What a watch does when it fires: tells the agent the reading, with any instruction."""

from msgspec import structs

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.kernel import SETTINGS
from homeagent_edge.contracts.language import LANGUAGE, Plan
from homeagent_edge.contracts.models import MODELS
from homeagent_edge.contracts.rules import Rule
from homeagent_edge.contracts.units import in_fahrenheit, to_fahrenheit
from homeagent_edge.sdk import HOUSEHOLD, Device, InputChannel, Message, Origin, Reply, Sdk, Value
from homeagent_edge.text.units import is_temperature

from .firing import Firing
from .readings import limits_in_fahrenheit, passes

CHANNEL = "sensors"


class Alerts:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._rests_until: dict[str, float] = {}
        sdk.channels.add_input(InputChannel(CHANNEL, no_memory=True))

    def rests(self, rule: Rule) -> bool:
        """If not, it begins to."""
        if (now := self._sdk.clock.monotonic()) < self._rests_until.get(rule.id, 0):
            return True
        self._rests_until[rule.id] = now + rule.cooldown
        return False

    def forget(self, rule: Rule) -> None:
        self._rests_until.pop(rule.id, None)

    async def wake(self, rule: Rule, firing: Firing, cause: Origin) -> None:
        sdk, device = self._sdk, self._sdk.devices.find(rule.definition.when.device)
        value, fahrenheit = firing.value, in_fahrenheit(sdk.services.get(SETTINGS))
        news = _news(rule, device, value, fahrenheit)
        instruction = "" if firing.first else rule.definition.then[0].prompt.strip()
        sdk.log.info("%s", news)
        alert = {"watch": rule.id, "device": device.id, "value": value, "text": news}
        sdk.events.publish("sensor_alert", alert)
        origin = Origin(HOUSEHOLD, CHANNEL, "local", conversation=rule.id, area=device.area)
        label = f"the watch on {device.name}"
        origin = structs.replace(origin, label=label, chain=cause.chain, may_act=bool(instruction))
        text = f"Sensor alert: {news} {instruction}".strip()
        language = sdk.services.find(LANGUAGE) if instruction else None
        models, agent = sdk.services.find(MODELS), sdk.services.get(AGENT)
        if language and isinstance(await language.understand(instruction, origin), Plan):
            text = instruction  # it needs no model, and the news would only get in its way
        elif not (models and models.configured):
            said = f"{news} Its instruction needs a language model." if instruction else news
            await agent.deliver(Reply(said, rule.id, origin.id, "local", ()), origin)
            return
        message = Message(text, CHANNEL, conversation=rule.id, area=device.area)
        agent.submit(message, origin)


def _news(rule: Rule, device: Device, value: Value, fahrenheit: bool) -> str:
    """Holds no text from the sensor: only a number, or the value that the watch itself names."""
    test = next(it for it in rule.definition.triggers if passes(it, value))
    item = device.properties.get(test.property)
    unit = f" {item.unit}" if item and item.unit else ""
    converts = fahrenheit and item and is_temperature(item.name, item.unit)
    if converts and isinstance(value, int | float):
        test, value, unit = limits_in_fahrenheit(test), f"{to_fahrenheit(value):g}", " °F"
    shown = str(value).lower() if isinstance(value, bool) else value
    news = f"{device.name} reports {test.property.replace('_', ' ')} {shown}{unit}"
    if test.equals is not None:
        return f"{news}."
    return (
        f"{news}, below {test.below:g}." if test.above is None else f"{news}, above {test.above:g}."
    )
