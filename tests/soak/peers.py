"""Home Assistant, an ESPHome board and a push service, each of which can go away."""

from aioesphomeapi import api_pb2 as pb

from tests.support.esphome import StandIn
from tests.support.home_assistant import HomeAssistant
from tests.support.push_service import PushService

LAMP, PUMP = "Loft Lamp", "Pond Pump"
HA_MOTION, BOARD_MOTION = "Loft Motion", "Pond Motion"
"""Each comes on only while its peer is away, which must set off no rule."""


class Assistant(HomeAssistant):
    def __init__(self, checker):
        super().__init__()
        self._checker = checker
        self.add("light.loft_lamp", "off", supported_color_modes=["brightness"])
        self.add("binary_sensor.loft_motion", "off", device_class="motion")

    def motion(self, seen):
        self.set("binary_sensor.loft_motion", "on" if seen else "off")

    def _call(self, entity_id, service, data):
        self._checker.arrive(LAMP, data.get("brightness_pct", service))
        return super()._call(entity_id, service, data)


class Board(StandIn):
    def __init__(self, checker):
        super().__init__("Pond")
        self._checker = checker
        self.add("Switch", PUMP, {"state": False})
        self.add("BinarySensor", BOARD_MOTION, {"state": False}, device_class="motion")

    def motion(self, seen):
        self.set(BOARD_MOTION, state=seen)

    def answer(self, message):
        if isinstance(message, pb.SwitchCommandRequest):
            self._checker.arrive(PUMP, message.state)
        return super().answer(message)


class Phone(PushService):
    def __init__(self):
        super().__init__(clock=None)

    def _check_sender(self, header):
        """A token's age cannot be judged while the hub's clock jumps."""

    def count(self, text):
        return sum(message["text"].startswith(text) for message in self.messages)
