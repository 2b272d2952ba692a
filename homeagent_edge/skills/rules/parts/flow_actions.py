"""Steps that order the others: waits, if and else, repeat and stop. The runner follows them."""

from msgspec import structs

from homeagent_edge.contracts.rules import FormField, Step
from homeagent_edge.sdk import InvalidError
from homeagent_edge.text.times import length_in_words

from ..registry import ActionType
from ..validation import Validator

_BLANK = [{"device": ""}]


class Wait(ActionType):
    """Waits. The run is on the disk, and goes on after a restart.

    {"wait_seconds": 300}
    """

    key, title, start = "wait_seconds", "Wait", 60
    fields = (FormField(key, "Wait for", "duration", required=True),)

    def say(self, part: Step) -> str:
        return f"wait {length_in_words(part.wait_seconds)}"


class WaitUntil(ActionType):
    """Waits until the conditions hold.

    {"wait_until": [{"dark": true}], "timeout_seconds": 3600}
    """

    key, title, start = "wait_until", "Wait until…", _BLANK
    fields = (
        FormField(key, "Until", "conditions", required=True),
        FormField("timeout_seconds", "At most", "duration", hint="Left empty, it is a day."),
        FormField("continue_on_timeout", "Go on even if the time runs out", "boolean"),
    )

    def check(self, part: Step, validator: Validator) -> Step:
        return structs.replace(part, wait_until=validator.conditions(part.wait_until))

    def say(self, part: Step) -> str:
        text = f"wait until {self.engine.wording.state(part.wait_until)}"
        if not (part.timeout_seconds or part.continue_on_timeout):
            return text
        length = length_in_words(part.timeout_seconds or 86400)
        return f"{text} ({'going on' if part.continue_on_timeout else 'giving up'} after {length})"


class If(ActionType):
    """One list of steps or the other. If the conditions are unknown, neither.

    {"if": [{"dark": true}], "then": [{"message": "Night"}], "else": [{"message": "Day"}]}
    """

    key, title, start = "if", "If… then… otherwise…", _BLANK
    fields = (
        FormField(key, "If", "conditions", required=True),
        FormField("then", "Then do", "steps", required=True),
        FormField("else", "Otherwise", "steps"),
    )

    def claims(self, part: Step) -> bool:
        return bool(part.if_)

    def check(self, part: Step, validator: Validator) -> Step:
        if not part.then:
            raise InvalidError("`if` needs `then`")
        then, else_ = validator.steps(part.then), validator.steps(part.else_)
        return Step(if_=validator.conditions(part.if_), then=then, else_=else_)

    def say(self, part: Step) -> str:
        wording = self.engine.wording
        text = f"{wording.conditions(part.if_)}, {wording.inner_steps(part.then)}"
        if len(part.else_) == 1 and part.else_[0].if_:
            return f"{text}; otherwise {self.say(part.else_[0])}"
        return f"{text}; otherwise {wording.inner_steps(part.else_)}" if part.else_ else text


class Repeat(ActionType):
    """The same steps several times. A rule has at most 1,000 steps, with its repeats.

    {"repeat": 4, "then": [{"device": "Hall Light", "toggle": true}, {"wait_seconds": 1}]}
    """

    key, title, start = "repeat", "Repeat", 3
    fields = (
        FormField(key, "Times", "number", required=True, minimum=1, maximum=100),
        FormField("then", "Each time", "steps", required=True),
    )

    def check(self, part: Step, validator: Validator) -> Step:
        if not part.then:
            raise InvalidError("`repeat` needs `then`")
        return structs.replace(part, then=validator.steps(part.then))

    def say(self, part: Step) -> str:
        return f"do this {part.repeat} times: ({self.engine.wording.steps(part.then)})"


class Stop(ActionType):
    """Ends this run, and the rule's runs that wait.

    {"stop": true}
    """

    key, title, start = "stop", "Stop this rule's runs", True

    def say(self, part: Step) -> str:
        return "stop"
