"""A rule's message that its channel did not take is sent again while the trigger holds."""

from collections.abc import Callable

from msgspec import Struct, structs

from homeagent_edge.contracts.kernel import STATUS
from homeagent_edge.contracts.rules import Step
from homeagent_edge.contracts.scheduler import SCHEDULER, Job
from homeagent_edge.contracts.timers import MAX_TRIES, retry_wait
from homeagent_edge.sdk import HubError, Origin, Role, Sdk, new_id
from homeagent_edge.text.words import sentence


class Unsent(Struct, frozen=True):
    step: Step
    cause: Origin
    firing: str
    problem: str
    tries: int = 1


class Resender:
    def __init__(self, sdk: Sdk, still_wants: Callable[[str], bool]) -> None:
        self._sdk, self._still_wants = sdk, still_wants
        self._scheduler = sdk.services.get(SCHEDULER)

    async def open(self) -> None:
        def on_due(job: Job[Unsent], late: bool) -> None:
            self._sdk.spawn(self._again(job))

        self._jobs = await self._scheduler.open("rules/messages", Unsent, on_due)
        self._sdk.own(self._jobs.close)

    async def send(self, step: Step, cause: Origin) -> None:
        tool = f"output_send__{step.channel}"
        result = await self._sdk.tools.call(tool, {"payload": step.message}, cause)
        if not result.success:
            raise HubError(f"I could not send to {step.channel}: {result.result}")

    def failed(self, rule_id: str, unsent: Unsent, *, held: bool) -> None:
        key = f"{rule_id} {unsent.step.channel} {unsent.step.message}"
        if held:
            self._keep(key, unsent)
        else:
            self._give_up(key, unsent)

    async def _again(self, job: Job[Unsent]) -> None:
        unsent = job.data
        if job.restored or unsent.tries >= MAX_TRIES or not self._still_wants(unsent.firing):
            self._give_up(job.id, unsent)
            return
        try:
            await self.send(unsent.step, structs.replace(unsent.cause, id=new_id()))
        except HubError as error:
            self._keep(job.id, structs.replace(unsent, problem=str(error), tries=unsent.tries + 1))
        else:
            self._end(job.id)

    def _keep(self, key: str, unsent: Unsent) -> None:
        self._jobs.put(Job(key, unsent), retry_wait(unsent.tries - 1))
        self._scheduler.flush_soon()
        text = f"{_told(unsent)} I will keep trying."
        self._sdk.services.get(STATUS).warn(self._sdk.name, f"sending {key}", text, Role.MEMBER)

    def _give_up(self, key: str, unsent: Unsent) -> None:
        self._end(key)
        self._sdk.services.get(STATUS).report(self._sdk.name, f"unsent {key}", _told(unsent))

    def _end(self, key: str) -> None:
        self._jobs.remove(key)
        self._scheduler.flush_soon()
        self._sdk.status.clear(f"sending {key}")


def _told(unsent: Unsent) -> str:
    return sentence(f"{unsent.cause.label} has a message that was not sent. {unsent.problem}")
