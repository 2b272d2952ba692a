"""The kinds that every hub has, in the order in which a room shows its tiles."""

from .devices import Kind, Property
from .kinds import DeviceKind, Verb


def _flag(name: str) -> Property:
    return Property(name, "boolean", settable=True)


def _momentary(name: str) -> Property:
    return Property(name, "boolean", settable=True, reported=False)


def _number(name: str, unit: str = "%", low: float = 0, high: float = 100) -> Property:
    return Property(name, "number", settable=True, unit=unit, minimum=low, maximum=high)


def _choice(name: str, *choices: str) -> Property:
    return Property(name, "choice", settable=True, choices=choices)


_TEMPERATURE = Property("temperature", "number", unit="°C")
_HUMIDITY = Property("humidity", "number", unit="%")
_TRAVEL = (_flag("open"), _number("position"), _momentary("stop"))


def _arming(mode: str, *say: str) -> Verb:
    """From another mode, or while it sounds, arming would lift some of its protection."""
    before = ["disarmed", mode, *(("home", "night") if mode == "away" else ())]
    return Verb(
        say,
        {"armed": mode},
        say[0].replace("arm", "armed", 1),
        button=mode.capitalize() if mode != "vacation" else None,
        safe_while={"armed": before, "triggered": [False, None]},
    )


STANDARD_KINDS = (
    DeviceKind(
        Kind.CLIMATE,
        ("thermostat",),
        ("thermostats",),
        "climate",
        (
            _TEMPERATURE,
            _number("target_temperature", "°C", 5, 35),
            _choice("mode", "off", "heat", "auto"),
        ),
        level="target_temperature",
        shown=("temperature", "mode"),
        scene=("on", "mode", "target_temperature", "target_low", "target_high"),
    ),
    DeviceKind(
        Kind.LIGHT,
        ("light", "lighting", "light switch", "bulb", "light bulb", "lightbulb"),
        ("lights", "bulbs", "light bulbs", "lightbulbs", "lightings"),
        "light",
        (
            _flag("on"),
            _number("brightness"),
            _number("color_temp", "K", 2000, 6500),
            Property("color", "color", settable=True),
        ),
        level="brightness",
        shown=("on", "brightness", "power"),
        scene=("on", "brightness", "color|color_temp"),
        in_scenes=True,
        in_everything=True,
    ),
    DeviceKind(
        Kind.SWITCH,
        ("switch", "plug", "socket", "outlet", "relay"),
        ("switches", "plugs", "sockets", "outlets", "relays"),
        "switch",
        (_flag("on"),),
        shown=("on", "running", "power"),
        scene=("on", "brightness", "speed"),
        in_scenes=True,
        in_everything=True,
    ),
    DeviceKind(
        Kind.FAN,
        ("fan",),
        ("fans",),
        "fan",
        (_flag("on"), _number("speed")),
        level="speed",
        shown=("on", "speed", "power"),
        scene=("on", "speed"),
        in_scenes=True,
        in_everything=True,
    ),
    DeviceKind(
        Kind.MEDIA_PLAYER,
        ("media player", "player", "speaker", "music", "playback", "song", "track", "audio"),
        ("media players", "players", "speakers"),
        "speaker",
        (
            _flag("on"),
            _flag("playing"),
            _flag("muted"),
            _number("volume"),
            _momentary("next"),
            _momentary("previous"),
            Property("title", "text"),
            Property("play", "text", settable=True, reported=False),
        ),
        on={"playing": True},
        off={"playing": False},
        verbs=(
            Verb(
                (
                    *("go back a track on {}", "go back a track", "go back a song"),
                    *("previous track", "previous song", "play the previous track"),
                    *("play the previous song", "go to the previous track"),
                    *("go to the previous song", "go back to the previous track"),
                    *("go back to the previous song", "play the last song", "skip back"),
                    *("previous", "last song", "last track", "play the last track", "back a track"),
                    *("play previous song", "play previous track", "go back one song"),
                ),
                {"previous": True},
                "went back a track on {}",
                changes="title",
                button="Previous",
                icon="previous",
            ),
            Verb(
                (
                    *("resume {}", "unpause {}", "continue {}", "play {}", "continue playing {}"),
                    *("resume", "unpause", "play", "resume playing", "keep playing"),
                    *("continue playing", "start playing", "turn on the music"),
                    *("turn the music on", "put some music on", "put on some music"),
                    *("play some music", "play me some music", "play us some music"),
                    *("music on", "carry on playing", "hit play", "press play", "start the music"),
                ),
                {"playing": True},
                "resumed {}",
                button="Play",
                icon="play",
            ),
            Verb(
                (
                    *("pause {}", "stop playing {}", "put {} on pause", "pause", "stop playing"),
                    *("hit pause", "press pause", "turn off the music", "turn the music off"),
                    *(
                        "music off",
                        "switch off the music",
                        "switch the music off",
                        "kill the music",
                    ),
                ),
                {"playing": False},
                "paused {}",
                button="Pause",
                icon="pause",
            ),
            Verb(
                (
                    *("skip a track on {}", "skip {}", "skip", "next", "next track", "next song"),
                    *("skip a track", "skip a song", "play the next track", "play the next song"),
                    *("play next track", "play next song", "skip to the next track"),
                    *("skip to the next song", "go to the next track", "go to the next song"),
                    *("next one", "skip this one", "skip ahead", "play the next one", "play next"),
                    *("change the song", "change the track", "play another song", "another song"),
                    *("play a different song", "play something else", "skip to the next one"),
                ),
                {"next": True},
                "skipped a track on {}",
                changes="title",
                button="Next",
                icon="next",
            ),
            Verb(("mute {}", "silence {}", "put {} on mute", "mute"), {"muted": True}, "muted {}"),
            Verb(("unmute {}", "take {} off mute", "unmute"), {"muted": False}, "unmuted {}"),
        ),
        states={
            "playing": {"playing": True},
            "paused": {"playing": False},
            "muted": {"muted": True},
        },
        level="volume",
        more=("louder", "more loud"),
        less=("quieter", "less loud", "more quiet"),
        apart=("tv", "television"),
        shown=("on", "playing", "title"),
        scene=("on", "playing", "volume"),
        in_everything=True,
    ),
    DeviceKind(
        Kind.HUMIDIFIER,
        ("humidifier",),
        ("humidifiers",),
        "water",
        (_flag("on"), _number("target_humidity"), _HUMIDITY),
        level="target_humidity",
        apart=("dehumidifier",),
        shown=("on", "humidity", "target_humidity"),
        scene=("on", "target_humidity", "mode"),
        in_everything=True,
    ),
    DeviceKind(
        Kind.WATER_HEATER,
        ("water heater", "hot water", "hot water tank"),
        ("water heaters",),
        "flame",
        (_flag("on"), _TEMPERATURE, _number("target_temperature", "°C", 40, 65)),
        level="target_temperature",
        shown=("on", "temperature", "mode"),
        scene=("on", "mode", "target_temperature"),
    ),
    DeviceKind(
        Kind.VACUUM,
        ("vacuum", "vacuum cleaner", "robot vacuum", "hoover", "roomba"),
        ("vacuums", "vacuum cleaners"),
        "vacuum",
        (_choice("activity", "cleaning", "paused", "returning", "docked", "idle"),),
        on={"activity": "cleaning"},
        off={"activity": "returning"},
        verbs=(
            Verb(
                (
                    *("start {}", "resume {}", "send {} out", "tell {} to clean"),
                    *("start vacuuming", "start hoovering", "vacuum the house", "vacuum the floor"),
                    *("vacuum the floors", "hoover the house", "hoover the floor"),
                    *("clean the floor", "clean the floors", "clean the house", "start cleaning"),
                    *("do the vacuuming", "do the hoovering", "have {} clean", "let {} clean"),
                    *("tell {} to start", "tell {} to start cleaning", "send out {}", "unpause {}"),
                ),
                {"activity": "cleaning"},
                "started {}",
                button="Start",
                icon="play",
            ),
            Verb(
                ("pause {}",),
                {"activity": "paused"},
                "paused {}",
                button="Pause",
                button_while={"activity": ["cleaning", "returning"]},
                icon="pause",
            ),
            Verb(
                (
                    *("send {} home", "dock {}", "send {} back", "send {} back home", "return {}"),
                    *("send {} to base", "send {} back to base", "return {} to base"),
                    *("send {} to its dock", "send {} back to its dock", "return {} to its dock"),
                    *("send {} to the dock", "send {} back to the dock", "return {} to the dock"),
                    *("tell {} to go home", "charge {}", "stop vacuuming", "stop hoovering"),
                    *("stop cleaning", "park {}", "recharge {}", "tell {} to dock", "call {} back"),
                    *("send {} to charge", "send {} to its base", "send {} back to its base"),
                    *("send {} to the charger", "send {} back to the charger", "bring {} home"),
                ),
                {"activity": "returning"},
                "sent {} home",
                ends={"activity": "docked"},
                button="Dock",
                icon="home",
            ),
        ),
        states={
            "cleaning": {"activity": "cleaning"},
            "vacuuming": {"activity": "cleaning"},
            "paused": {"activity": "paused"},
            "returning": {"activity": "returning"},
            "docked": {"activity": "docked"},
            "idle": {"activity": "idle"},
            "finished": {"activity": "docked"},
            "finishes": {"activity": "docked"},
            "done": {"activity": "docked"},
        },
        shown=("activity", "problem"),
        scene=("activity",),
        slow=True,
    ),
    DeviceKind(
        Kind.COVER,
        ("cover", "window covering"),
        ("covers", "window coverings"),
        "cover",
        _TRAVEL,
        level="position",
        shown=("position|open",),
        scene=("position|open", "tilt"),
        in_scenes=True,
        slow=True,
    ),
    DeviceKind(
        Kind.VALVE,
        ("valve", "water valve"),
        ("valves", "water valves"),
        "valve",
        _TRAVEL[:2],
        on={"open": True},
        off={"open": False},
        level="position",
        shown=("position|open",),
        scene=("position|open",),
        slow=True,
    ),
    DeviceKind(
        Kind.LOCK,
        ("lock", "deadbolt"),
        ("locks",),
        "lock",
        (_flag("locked"),),
        verbs=(
            Verb(("lock {}",), {"locked": True}, "locked {}", button="Lock"),
            Verb(("unlock {}",), {"locked": False}, "unlocked {}", button="Unlock"),
        ),
        shown=("locked",),
        scene=("locked",),
        guarded=True,
        slow=True,
    ),
    DeviceKind(
        Kind.ALARM_PANEL,
        ("alarm panel", "alarm system", "security system", "burglar alarm", "house alarm"),
        ("alarm panels",),
        "shield",
        (
            _choice("armed", "disarmed", "home", "away", "night", "vacation"),
            Property("triggered", "boolean"),
        ),
        verbs=(
            _arming(
                "away",
                *("arm {}", "arm {} away", "arm {} in away mode", "set {} to away"),
                *("arm the alarm", "arm the alarm away", "arm the house"),
            ),
            _arming(
                "home",
                *("arm {} in home mode", "arm {} home", "arm {} for home", "set {} to home"),
                *("arm the alarm in home mode", "arm the alarm home", "arm the alarm for home"),
            ),
            _arming(
                "night",
                *("arm {} in night mode", "arm {} for the night", "set {} to night"),
                *("arm the alarm in night mode", "arm the alarm for the night"),
            ),
            _arming("vacation", "arm {} in vacation mode", "set {} to vacation"),
            Verb(
                ("disarm {}", "disarm the alarm", "disarm the house"),
                {"armed": "disarmed"},
                "disarmed {}",
                button="Disarm",
            ),
        ),
        states={
            "armed": {"armed": ["home", "away", "night", "vacation"]},
            "disarmed": {"armed": "disarmed"},
            "triggered": {"triggered": True},
        },
        shown=("armed",),
        scene=("armed",),
        guarded=True,
        slow=True,
    ),
    DeviceKind(
        Kind.SIREN,
        ("siren",),
        ("sirens",),
        "siren",
        (_flag("on"),),
        verbs=(
            Verb(("sound {}", "set off {}"), {"on": True}, "sounded {}"),
            Verb(("silence {}", "mute {}"), {"on": False}, "silenced {}"),
        ),
        states={"sounding": {"on": True}},
        shown=("on",),
        scene=("on",),
    ),
    DeviceKind(
        Kind.SENSOR,
        ("sensor", "detector"),
        ("sensors", "detectors"),
        "sensor",
        (_TEMPERATURE, _HUMIDITY),
    ),
    DeviceKind(Kind.BUTTON, ("button", "remote"), ("buttons",), "button"),
    DeviceKind(
        Kind.PERSON,
        icon="person",
        properties=(Property("home", "boolean"),),
        verbs=(
            Verb(("mark {} as home",), {"home": True}, "marked {} as home", button="Mark home"),
            Verb(("mark {} as away",), {"home": False}, "marked {} as away", button="Mark away"),
        ),
        states={"home": {"home": True}, "away": {"home": False}},
        shown=("home",),
        members_only=True,
    ),
    DeviceKind(Kind.FLAG, icon="flag", properties=(_flag("on"),), shown=("on",)),
    DeviceKind(Kind.CHOICE, icon="list", properties=(_choice("option"),), shown=("option",)),
    DeviceKind(
        Kind.NUMBER,
        icon="settings",
        properties=(Property("value", "number", settable=True),),
        level="value",
        shown=("value",),
    ),
    DeviceKind(
        Kind.COUNTER,
        icon="counter",
        properties=(Property("count", "number", settable=True, minimum=0, step=1),),
        level="count",
        shown=("count",),
    ),
)
