"""Publishes a turn's events, for its speaker only."""

from homeagent_edge.contracts.visibility import private_to
from homeagent_edge.kernel.secrets import Secrets
from homeagent_edge.sdk import Origin, Sdk

_PRIVATE_TURNS_KEPT = 4096


class TurnEvents:
    def __init__(self, sdk: Sdk, secrets: Secrets) -> None:
        self._events = sdk.events
        self._secrets = secrets
        self._private: dict[str, bool] = {}
        """Turns that involve a private memory, and whether at first hand."""

    def keep_private(self, origin: Origin, *, first_hand: bool = True) -> None:
        if origin.actor.signed_in:
            self._private[origin.id] = first_hand or self._private.get(origin.id, False)
            if len(self._private) > _PRIVATE_TURNS_KEPT:
                del self._private[next(iter(self._private))]

    def is_private(self, turn: str, *, first_hand: bool = False) -> bool:
        return self._private.get(turn, False) if first_hand else turn in self._private

    def tell(self, event_type: str, origin: Origin, /, **fields: object) -> None:
        payload = {name: self._secrets.scrub(value) for name, value in fields.items()}
        payload |= {
            "channel": origin.channel,
            "conversation": origin.conversation,
            "turn": origin.id,
        }
        if self.is_private(origin.id):
            payload["private"] = True
        self._events.publish(event_type, payload, audience=private_to(origin.actor))
