"""Rules made of every kind of part, which then get to run, and what webhooks are sent."""

from urllib.parse import quote

from tests.fuzz.dice import encoded
from tests.fuzz.rig import Target
from tests.skills.rules.parts import HOME, PRESS, reading

OFF = {"device": "Hall Light", "set": {"on": False, "transition": 5}}
OPEN = reading("Office Window", "open")
BATTERY = {"device": "Office Window", "property": "battery"}
ABOVE = {"test": "above", "device": "Hall Window", "property": "battery", "plus": 5}
WHEN = [
    PRESS,
    OPEN | {"for_seconds": 5},
    BATTERY | {"compare": ABOVE},
    {"any_device": True, "property": "open", "equals": True, "device_class": "window"},
    {"at": "sunset", "until": "23:00"},
    {"date": "12-24", "at": "18:00"},
    {"date": "2028-02-29"},
    {"day_of_month": -1},
    {"season": "winter"},
    {"every_seconds": 600},
    {"startup": True},
    {"alarm": True, "offset_minutes": -10},
    {"webhook": True, "property": "a.b", "above": 3},
    {"event": "plugin.a.b", "equals": 1},
]
CONDITIONS = [
    OPEN | {"for_seconds": 5},
    BATTERY | {"compare": ABOVE},
    {"any_device": True, "property": "battery", "below": 20},
    {"dark": True, "margin_minutes": 30},
    {"from_date": "12-01", "to_date": "01-06"},
    {"trigger": 1},
    {"any_of": [OPEN, {"not": {"season": "summer"}}]},
    {"all_of": [{"days": ["mon"]}, {"after": "22:00", "before": "sunrise"}]},
]
STEPS = [
    OFF,
    {"device": "Hall Light", "adjust": {"brightness": 10}, "for_seconds": 60},
    {"device": "Hall Light", "set_from": {"brightness": BATTERY | {"plus": 1}}},
    {"message": "{device} in {area}: {value}, {battery of Hall Window}", "to": "everyone"},
    {"message": "a", "urgency": "urgent"},
    {"prompt": "set the hall light to {value}%"},
    {"wait_seconds": 30},
    {"wait_until": [OPEN], "timeout_seconds": 60, "continue_on_timeout": True},
    {"repeat": 3, "then": [OFF, {"wait_seconds": 1}]},
    {"stop": True},
]
OPTIONS = [
    {},
    {"once": True},
    {"skip_while_waiting": True},
    {"skip_dates": ["2027-01-31"]},
    {"put_back": True, "put_back_after_seconds": 30},
]


class _Asking(Target):
    async def ask(self, method, path, body=None):
        status, reply = await self.hurried(self.hub.request(method, path, body))
        assert status != 500, reply
        assert status < 400 or reply["error"], reply
        return reply if status < 400 else None

    async def check(self):
        self.hub.clock.advance(90_000)
        await self.hub.restart()
        for path in ("/rules", "/timers", "/alerts", "/people", "/status", "/audit"):
            await self.hub.api("GET", path)
        plugins = (await self.hub.api("GET", "/v1/plugins"))["plugins"]
        assert [plugin for plugin in plugins if not plugin["enabled"]] == []


class Programs(_Asking):
    quick, round = 40, 400

    async def start(self):
        parts = (*WHEN, *CONDITIONS, *STEPS, *OPTIONS)
        self.dice.words = sorted({key for part in parts for key in part})
        self._saved = []
        await self.start_hub(devices=HOME)
        place = {"key": "plugin.rules.location", "value": self.dice.choice(("52, 13", "78, 15"))}
        await self.hub.api("PUT", "/settings", place)

    def _part(self, parts):
        part = self.dice.choice(parts)
        return self.dice.vary(part) if self.dice.chance(0.25) else part

    def _steps(self, depth=2):
        steps = [self._part(STEPS) for _ in range(self.dice.randint(1, 2))]
        if depth and self.dice.chance(0.3):
            branches = {"then": self._steps(depth - 1), "else": self._steps(0)}
            steps.insert(0, {"if": [self._part(CONDITIONS)], **branches})
        return steps

    def make(self):
        dice = self.dice
        rule = {"when": self._part(WHEN), "then": self._steps()}
        rule |= {"only_if": dice.some(lambda: self._part(CONDITIONS), 1), **dice.choice(OPTIONS)}
        return dice.vary(rule) if dice.chance(0.2) else rule

    async def feed(self, given):
        dice, link = self.dice, self.hub.driver.link
        if not (rule := await self.ask("POST", "/rules", encoded(given))):
            return False
        self._saved.append(path := f"/rules/{rule.get('id')}")
        await self.ask("POST", f"{path}/run")
        link.press("button", "single")
        for window in ("office-window", "hall-window"):
            link.report(window, {"open": dice.chance(0.5), "battery": dice.randint(0, 100)})
        self.hub.clock.advance(dice.choice((1, 10, 100, 40_000)))
        await self.ask("GET", path)
        if len(self._saved) > 8:
            await self.ask("DELETE", self._saved.pop(0))
        return True


PAYLOADS = [
    {"a": {"b": 5}},
    {"a": {"b": "open"}},
    21.5,
    "open",
    {"_type": "location", "tst": 1_780_000_000, "acc": 10, "inregions": ["Home"]},
    {"_type": "transition", "created_at": 1_780_000_000, "event": "leave", "desc": "Home"},
]
TESTS = [{}, {"above": 3}, {"equals": "5"}, {"equals": True}, {"above": 1, "below": 50}]


class Webhooks(_Asking):
    """Those of rules, whose steps use the value, and a person's."""

    quick, round = 80, 2000

    async def start(self):
        self.dice.words = ["a", "b", "a.b", "_type", "tst", "acc", "encrypted", "{value}"]
        hub, self._paths = await self.start_hub(devices=HOME), []
        for number, test in enumerate(TESTS * 2):
            when = {"webhook": True, "property": "a.b" if number % 2 else "", **test}
            steps = [{"message": "It is {value}."}, {"prompt": "set the hall light to {value}%"}]
            rule = await hub.api("POST", "/rules", {"when": when, "then": steps})
            self._paths.append(rule["webhook_path"])
        person = await hub.api("POST", "/people", {"name": "Lodger"})
        self._person = await hub.api("POST", f"/people/{person['id']}/address")

    def make(self):
        dice = self.dice
        if dice.chance(0.3):
            path = self._person[dice.choice(("owntracks", "owntracks", "owntracks", "away"))]
            return path, dice.payload(dice.choice(PAYLOADS[-2:]))
        path = dice.choice(self._paths)
        if dice.chance(0.1):
            return f"{path}{dice.choice('??/')}{quote(encoded(dice.text()))[:2000]}", b""
        return path, dice.payload(dice.choice(PAYLOADS[:-2]))

    async def feed(self, given):
        taken = await self.ask("POST", *given) is not None
        if self.dice.chance(0.1):
            await self.hub.api("GET", self.dice.choice(("/rules", "/alerts", "/people")))
        return taken

    async def check(self):
        """No message has put a stop to later ones."""
        await super().check()
        for regions in (["Home"], [], ["Home"]):
            self.hub.clock.advance(60)
            message = PAYLOADS[-2] | {"tst": int(self.hub.clock.time()), "inregions": regions}
            await self.hub.api("POST", self._person["owntracks"], message)
        assert (await self.hub.api("GET", "/people"))["home"] is True
