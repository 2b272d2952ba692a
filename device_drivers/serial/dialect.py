"""Validates a serial device's description, and compiles it for reading lines."""

import contextlib
from typing import Any

from homeagent_edge.sdk import DeviceInfo, InvalidError, Kind, Value

from .configs import SerialConfig
from .fields import WireField
from .lines import Pattern, named_values

MAX_ACTION = 50


class Dialect:
    def __init__(self, config: SerialConfig) -> None:
        self.config = config
        self.fields = {
            name: WireField(name, field, acknowledged=bool(config.reply))
            for name, field in config.properties.items()
        }
        self.pattern, self.reply, self.error = (
            Pattern(text) if text else None for text in (config.pattern, config.reply, config.error)
        )
        self._action_key = config.action_key or ("action" if config.kind is Kind.BUTTON else None)
        self._check()

    def _check(self) -> None:
        config = self.config
        if not (self.fields or self._action_key):
            raise InvalidError('it needs properties, such as {"temperature": {}}')
        if config.actions and not self._action_key:
            raise InvalidError("actions needs action_key, or the kind button")
        if config.error and not config.reply:
            raise InvalidError("error needs reply, the line that says that a command worked")
        keys = [field.key for field in self.fields.values() if field.read_from_lines]
        if config.poll and not keys:
            raise InvalidError("poll needs a property that is reported")
        if self.pattern:
            for key in (*keys, *config.match, self._action_key):
                if key and key not in self.pattern.names:
                    raise InvalidError(f"the pattern has no {{{key}}}")

    def describe(self, key: str) -> DeviceInfo:
        config, properties = self.config, tuple(field.property for field in self.fields.values())
        # Whatever kind it is given, a bolt or an opener's button waits for a person.
        opens = any(item.settable and item.name in ("locked", "pulse") for item in properties)
        device_class = config.device_class or ""
        return DeviceInfo(
            key,
            config.name,
            config.kind,
            config.port,
            properties,
            device_class,
            guarded=opens,
            actions=tuple(dict.fromkeys(action[:MAX_ACTION] for action in config.actions)),
        )

    def read(self, line: str) -> tuple[dict[str, Value], str | None]:
        """The state and the button's action that a line gives this device."""
        values: dict[str, Any] = (
            (self.pattern.read(line) or {}) if self.pattern else named_values(line)
        )
        if any(str(values.get(key)) != str(value) for key, value in self.config.match.items()):
            return {}, None
        state = {}
        for field in self.fields.values():
            if field.read_from_lines and field.key in values:
                with contextlib.suppress(ValueError):
                    state[field.name] = field.read(values[field.key])
        action = values.get(self._action_key) if self._action_key else None
        return state, action[:MAX_ACTION] if isinstance(action, str) and action else None
