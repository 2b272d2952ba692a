"""The benchmark's home, and what is said in it. The sentences and labels are model-written."""

from homeagent_edge.sdk import Kind
from homeagent_edge.sdk.testing import fake_device

_LIGHTS = {
    "Kitchen Light": "Kitchen",
    "Hallway Light": "Hallway",
    "Bedroom Light": "Bedroom",
    "Bathroom Light": "Bathroom",
    "Porch Light": "Porch",
    "Desk Lamp": "Office",
    "Floor Lamp": "Living Room",
    "Pantry Light": "Pantry",
}
_SWITCHES = {"Coffee Machine": "Kitchen", "Heater": "Office", "Dehumidifier": "Basement"}
HOME = [
    *(fake_device(name, Kind.LIGHT, area) for name, area in _LIGHTS.items()),
    *(fake_device(name, Kind.SWITCH, area) for name, area in _SWITCHES.items()),
    fake_device("Ceiling Fan", Kind.FAN, "Bedroom"),
    fake_device("Office Blind", Kind.COVER, "Office"),
    fake_device("Bedroom Curtains", Kind.COVER, "Bedroom"),
    fake_device("Thermostat", Kind.CLIMATE, "Hallway"),
    fake_device("Front Door", Kind.LOCK, "Hallway"),
]


def commands():
    """Each sentence, with the one device that it should change and how. Said in the kitchen."""
    forms = ["Turn {0} the {1}.", "Switch the {1} {0}.", "Please turn {0} the {1}."]
    forms += ["Turn the {1} {0}.", "Switch {0} the {1}, please."]
    for number, name in enumerate([*_LIGHTS, *_SWITCHES, "Ceiling Fan"]):
        for step in range(6):
            state = ("on", "off")[step % 2]
            sentence = forms[(number + step) % len(forms)].format(state, name.lower())
            yield sentence, name, {"on": state == "on"}
    for number, name in enumerate(_LIGHTS):
        for verb, level in (("Set", 10 * number + 20), ("Dim", 5 * number + 10)):
            yield f"{verb} the {name.lower()} to {level} percent.", name, {"brightness": level}
    for name in ("Office Blind", "Bedroom Curtains"):
        for form in ("{} the {}.", "Can you {} the {}?"):
            yield form.format("open", name.lower()), name, {"open": True}
            yield form.format("close", name.lower()), name, {"open": False}
    for degrees in (18, 19, 21, 23):
        change = {"target_temperature": degrees}
        yield f"Set the thermostat to {degrees} degrees.", "Thermostat", change
    for state in ("on", "off"):
        yield f"Turn {state} the lights.", "Kitchen Light", {"on": state == "on"}
        yield f"Turn {state} the living room lights.", "Floor Lamp", {"on": state == "on"}
    yield "Make the desk lamp red.", "Desk Lamp", {"color": "#ff0000"}
    yield "Make the floor lamp blue.", "Floor Lamp", {"color": "#0000ff"}
    yield "Set the ceiling fan to 50 percent.", "Ceiling Fan", {"speed": 50}
    yield "Set the office blind to 40 percent.", "Office Blind", {"position": 40}


NEAR_MISSES = [
    "Don't turn on the kitchen light.",
    "I turned off the heater yesterday.",
    "She said turn on the porch light.",
    "Turn on the charm.",
    "Turn off the highway at the next exit.",
    "Turn on the garden light.",
    "Turn on the heat map.",
    "Switch off the washing machine.",
    "Turn on the humidifier.",
    "Open the office party with a song.",
    "Close the book.",
    "The kitchen light is too old.",
    "Is the desk lamp on?",
    "Turn off the ballroom light.",
    "Turn on the theater.",
    "Switch on the copy machine.",
    "Set the table for four.",
    "The chicken might be done.",
    "Turn left at the traffic light.",
    "Never switch off the dehumidifier.",
    "We should buy a new floor lamp.",
    "Who left the bathroom light on?",
    "Turn the page.",
    "Open the bedroom closet.",
    "Hey Travis, come and look at this.",
    "Harvest is early this year.",
    "Hey, jars of jam are on the shelf.",
    "The service was rather slow.",
]
"""Speech that is close to a command or to the wake word, and is neither."""


def chatter():
    """Different sentences, as from a radio or a dinner table."""
    who = "My neighbour,The driver,Our teacher,A young doctor,The committee,Her brother,Nobody"
    did = "talked about,forgot to mention,complained about,wrote a letter about,asked after"
    what = "the price of coffee,the light in the old kitchen,a door that never closes"
    what += ",the harvest festival,the train service,the heating bill,a jar of olives"
    what += ",turning off the main road,the weather in March,the bedroom curtains,a nervous dog"
    when = "last night,before the match,on the way home,for nearly an hour"
    parts = [part.split(",") for part in (who, did, what, when)]
    for number in range(300):
        yield " ".join(part[number % len(part)] for part in parts) + "."


OTHER_HOME = [
    fake_device("Island Pendant", Kind.LIGHT, "Kitchen"),
    fake_device("Reading Lamp", Kind.LIGHT, "Lounge"),
    fake_device("Garage Light", Kind.LIGHT, "Garage"),
    fake_device("Nursery Light", Kind.LIGHT, "Nursery"),
    fake_device("Patio Lanterns", Kind.LIGHT, "Garden"),
    fake_device("Kettle", Kind.SWITCH, "Kitchen"),
    fake_device("Towel Rail", Kind.SWITCH, "Bathroom"),
    fake_device("Fountain", Kind.SWITCH, "Garden"),
    fake_device("Air Purifier", Kind.FAN, "Nursery"),
    fake_device("Lounge Shutters", Kind.COVER, "Lounge"),
    fake_device("Study Radiator", Kind.CLIMATE, "Study"),
]
_ON, _OFF = {"on": True}, {"on": False}
HELD_OUT = [
    ("Put the kettle on.", "Kettle", _ON),
    ("Switch the kettle off now.", "Kettle", _OFF),
    ("Could you turn on the kettle?", "Kettle", _ON),
    ("Island pendant on.", "Island Pendant", _ON),
    ("Turn off the island pendant.", "Island Pendant", _OFF),
    ("Lights off in here.", "Island Pendant", _OFF),
    ("Set the island pendant to 65 percent.", "Island Pendant", {"brightness": 65}),
    ("I'd like the reading lamp on.", "Reading Lamp", _ON),
    ("Shut off the reading lamp.", "Reading Lamp", _OFF),
    ("Dim the reading lamp to 30 percent.", "Reading Lamp", {"brightness": 30}),
    ("Make the reading lamp green.", "Reading Lamp", {"color": "#00ff00"}),
    ("Turn on the light in the lounge.", "Reading Lamp", _ON),
    ("Turn the garage light on, please.", "Garage Light", _ON),
    ("Kill the garage light.", "Garage Light", _OFF),
    ("Switch on the lights in the garage.", "Garage Light", _ON),
    ("Garage light off.", "Garage Light", _OFF),
    ("Set the nursery light to 5 percent.", "Nursery Light", {"brightness": 5}),
    ("Would you switch off the nursery light?", "Nursery Light", _OFF),
    ("Turn on the nursery lights.", "Nursery Light", _ON),
    ("Nursery light to 80 percent.", "Nursery Light", {"brightness": 80}),
    ("Turn on the patio lanterns.", "Patio Lanterns", _ON),
    ("Switch the patio lanterns off.", "Patio Lanterns", _OFF),
    ("Turn off the garden lights.", "Patio Lanterns", _OFF),
    ("Switch on the towel rail.", "Towel Rail", _ON),
    ("Can you turn the towel rail off?", "Towel Rail", _OFF),
    ("Towel rail on, please.", "Towel Rail", _ON),
    ("Start the fountain.", "Fountain", _ON),
    ("Turn the fountain off.", "Fountain", _OFF),
    ("Please switch on the fountain.", "Fountain", _ON),
    ("Turn on the air purifier.", "Air Purifier", _ON),
    ("Set the air purifier to 75 percent.", "Air Purifier", {"speed": 75}),
    ("Switch off the air purifier.", "Air Purifier", _OFF),
    ("Open the lounge shutters.", "Lounge Shutters", {"open": True}),
    ("Close the shutters in the lounge.", "Lounge Shutters", {"open": False}),
    ("Shut the lounge shutters.", "Lounge Shutters", {"open": False}),
    ("Set the lounge shutters to 25 percent.", "Lounge Shutters", {"position": 25}),
    ("Set the study radiator to 20 degrees.", "Study Radiator", {"target_temperature": 20}),
    ("Set the temperature in the study to 17.", "Study Radiator", {"target_temperature": 17}),
    ("Study radiator to 22 degrees.", "Study Radiator", {"target_temperature": 22}),
    ("Change the study radiator to 16 degrees.", "Study Radiator", {"target_temperature": 16}),
]
"""Other names and other wordings. Decoding must not be tuned on these."""
