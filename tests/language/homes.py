"""Homes to talk to."""

from datetime import datetime
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.testing import fake_device

MORNING = datetime(2027, 3, 10, 10, tzinfo=ZoneInfo("Europe/Berlin"))
BATTERY = Property("battery", "number", unit="%")
ROOMS = ["Kitchen", "Living Room", "Bedroom", "Bathroom", "Hall", "Office", "Garage", "Porch"]
FLOORS = {"Upstairs": ["Bedroom", "Bathroom", "Office"], "Downstairs": ["Kitchen", "Hall"]}
PLUGS = {
    "Coffee Maker": "Kitchen",
    "Kettle": "Kitchen",
    "Dishwasher": "Kitchen",
    "TV": "Living Room",
    "Towel Rail": "Bathroom",
    "Heater": "Office",
    "Freezer": "Garage",
}


def detector(name, area, flag, device_class=""):
    reading = Property(flag, "boolean")
    return fake_device(name, Kind.SENSOR, area, reading, BATTERY, device_class=device_class)


def family_home():
    """Pairs of a device and the state that it starts in."""
    off = {"on": False}
    lit = {"on": False, "brightness": 50, "color_temp": 3000}
    shut = {"open": False, "position": 0}
    quiet = {"open": False, "battery": 90}
    warm = {"temperature": 19.0, "target_temperature": 20.0, "mode": "heat"}
    child_lock = Property("on", "boolean", settable=True, setting=True)
    return [
        *((fake_device(f"{room} Light", Kind.LIGHT, room), lit) for room in ROOMS),
        *((fake_device(f"{r} Lamp", Kind.LIGHT, r), lit) for r in ("Living Room", "Bedroom")),
        (fake_device("Desk Lamp", Kind.LIGHT, "Office"), lit),
        (fake_device("Floor Lamp", Kind.LIGHT, "Office"), lit),
        (fake_device("Night Light", Kind.LIGHT, "Hall"), lit),
        *((fake_device(name, Kind.SWITCH, room), off) for name, room in PLUGS.items()),
        (fake_device("Heater Child Lock", Kind.SWITCH, "Office", child_lock), off),
        (fake_device("Ceiling Fan", Kind.FAN, "Bedroom"), {"on": False, "speed": 50}),
        (fake_device("Thermostat", Kind.CLIMATE, "Hall"), warm),
        (fake_device("Bedroom Blind", Kind.COVER, "Bedroom", device_class="blind"), shut),
        (fake_device("Left Curtain", Kind.COVER, "Living Room", device_class="curtain"), shut),
        (fake_device("Right Curtain", Kind.COVER, "Living Room", device_class="curtain"), shut),
        (fake_device("Garage Door", Kind.COVER, "Garage", device_class="garage"), shut),
        (fake_device("Front Door Lock", Kind.LOCK, "Hall"), {"locked": True}),
        (fake_device("Back Door", Kind.LOCK, "Kitchen"), {"locked": True}),
        (fake_device("Bedside Button", Kind.BUTTON, "Bedroom"), {}),
        (detector("Front Door", "Hall", "open", "door"), quiet),
        (detector("Office Window", "Office", "open", "window"), quiet),
        (detector("Bedroom Window", "Bedroom", "open", "window"), quiet),
        (detector("Hall Motion", "Hall", "occupancy"), {"occupancy": False, "battery": 80}),
        (detector("Sink Sensor", "Kitchen", "water_leak"), {"water_leak": False, "battery": 70}),
        (
            fake_device("Bedroom Sensor", Kind.SENSOR, "Bedroom"),
            {"temperature": 21.5, "humidity": 45},
        ),
        (
            fake_device("Office Sensor", Kind.SENSOR, "Office"),
            {"temperature": 17.0, "humidity": 60},
        ),
    ]


LIVING = ("Living Room Light", "Living Room Lamp")
BEDROOM = ("Bedroom Light", "Bedroom Lamp")
OFFICE = ("Office Light", "Desk Lamp", "Floor Lamp")
HALL = ("Hall Light", "Night Light")
CURTAINS = ("Left Curtain", "Right Curtain")
LOCKS = ("Front Door Lock", "Back Door")
LIGHTS = tuple(info.name for info, _ in family_home() if info.kind is Kind.LIGHT)
SETS = {
    "LIGHTS": LIGHTS,
    "PLUGS": tuple(PLUGS),
    "LIVING": LIVING,
    "BEDROOM": BEDROOM,
    "OFFICE": OFFICE,
    "HALL": HALL,
    "CURTAINS": CURTAINS,
    "LOCKS": LOCKS,
}
PLAYER = {"on": True, "playing": False, "muted": False, "volume": 30}
MODE = Property("mode", "choice", True, choices=("normal", "boost", "eco"))


def kinds_home():
    def one(name, kind, area, state, *properties, **more):
        return fake_device(name, kind, area, *properties, **more), state

    humidifier = fake_device("x", Kind.HUMIDIFIER).properties
    relay = Property("on", "boolean", True)
    return [
        one("Kitchen Speaker", Kind.MEDIA_PLAYER, "Kitchen", PLAYER | {"playing": True}),
        one("Office Speaker", Kind.MEDIA_PLAYER, "Office", PLAYER),
        one("Big Screen", Kind.MEDIA_PLAYER, "Den", PLAYER, device_class="tv"),
        one("Rosie", Kind.VACUUM, "Hall", {"activity": "docked"}),
        one("Garden Tap", Kind.SWITCH, "Garden", {"on": False}, relay, device_class="valve"),
        one("Yard Siren", Kind.SIREN, "Garden", {"on": False}),
        one(
            "Mister",
            Kind.HUMIDIFIER,
            "Office",
            {"on": False, "target_humidity": 45},
            *humidifier,
            MODE,
        ),
        one("Cellar Dehumidifier", Kind.HUMIDIFIER, "Cellar", {"on": False}),
        one("Tank", Kind.WATER_HEATER, "Cellar", {"on": True, "target_temperature": 50}),
        one("Panel", Kind.ALARM_PANEL, "Hall", {"armed": "disarmed", "triggered": False}),
        one("Hall Light", Kind.LIGHT, "Hall", {"on": True, "brightness": 60}),
        one("Desk Fan", Kind.FAN, "Office", {"on": False}),
    ]


def group_home():
    spots = [fake_device(f"Spot {n}", Kind.LIGHT, "Hall") for n in (1, 2)]
    group = replace(fake_device("Spots", Kind.LIGHT, "Hall"), members=("spot-1", "spot-2"))
    return [(info, {"on": True}) for info in (*spots, group)]


def plugs_home():
    names = ["Reading Lamp Plug", "Fan Heater", "Water Heater", "Fan Timer", "Garden Valve"]
    rows = [(fake_device(name, Kind.SWITCH, "Living Room"), {"on": False}) for name in names]
    opener = Property("pulse", "boolean", settable=True, reported=False)
    return [*rows, (fake_device("Side Gate", Kind.SWITCH, None, opener), {})]


def opener_home():
    parts = Property("pulse", "boolean", settable=True), Property("open", "boolean")
    return [(fake_device("Garage Door", Kind.COVER, "Garage", *parts, device_class="garage"), {})]


def lights(rooms):
    return [(fake_device(name, Kind.LIGHT, room), {}) for name, room in rooms.items()]


HOMES = {
    "family": family_home,
    "kinds": kinds_home,
    "light and fan": lambda: kinds_home()[-2:],
    "group": group_home,
    "plugs": plugs_home,
    "opener": opener_home,
    "back porch": lambda: lights({"Bedroom Light": "Bedroom", "Back Porch Light": "Back Porch"}),
    "office and study": lambda: lights({"Office Lamp": "Office", "Desk Lamp": "Study"}),
    "two bedrooms": lambda: lights({"Lamp M": "Main Bedroom", "Lamp G": "Guest Bedroom"}),
}
