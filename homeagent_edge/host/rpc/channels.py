"""SDK calls for channels, and `notify`."""

from contextlib import ExitStack

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.sdk import (
    HOUSEHOLD,
    MAX_MESSAGE_CHARS,
    Capability,
    Cleaner,
    ConflictError,
    InputChannel,
    InvalidError,
    NotFoundError,
    Origin,
    Output,
    OutputChannel,
    Reply,
    Undo,
)

from ..original.injection import is_new
from ..original.records import cleaner_of, read_definition
from ..session import Json, Session, serves


def _add_input(session: Session, name: str, no_memory: bool, cleaner: Cleaner | None) -> None:
    channel = InputChannel(name, no_memory=no_memory, cleaner=cleaner)
    session.keep(("input", name), lambda: session.sdk.channels.add_input(channel))
    session.inputs[name] = channel


@serves("input.register")
def register_input(
    session: Session, name: str, def_: Json | None = None, has_cleaner: bool = False
) -> None:
    cleaner = cleaner_of(session, "input", name, has_cleaner)
    _add_input(session, name, read_definition(def_).no_memory, cleaner)


@serves("output.register")
def register_output(
    session: Session,
    name: str,
    caps: int = 0,
    desc: str = "",
    def_: Json | None = None,
    has_cleaner: bool = False,
) -> None:
    if session.holds(("output", name)):
        raise ConflictError(f"the plugin {session.name} already has a channel {name}")

    async def send(output: Output) -> Json:
        args = {"payload": output.payload, "type": output.type}
        args |= {"meta": output.meta} if output.meta else {}
        return await session.ask("output.invoke", {"channel": name, "args": args})

    definition = read_definition(def_)
    quiet, cleaner = definition.no_memory, cleaner_of(session, "output", name, has_cleaner)
    channel = OutputChannel(
        name, desc[:2000], send, Capability(caps & 31), quiet, cleaner, role=definition.role
    )

    def add() -> Undo:
        with ExitStack() as undo:
            undo.callback(session.sdk.channels.add_output(channel))
            if name not in session.inputs:
                _add_input(session, name, quiet, cleaner)
            return undo.pop_all().close

    session.keep(("output", name), add)


@serves("output.unregister")
def unregister_output(session: Session, name: str) -> None:
    if not session.holds(("output", name)):
        raise NotFoundError(f"the plugin {session.name} has no output channel {name}")
    session.drop(("output", name))


@serves("notify")
async def notify(session: Session, text: str) -> None:
    if len(text) > MAX_MESSAGE_CHARS:
        raise InvalidError(f"a message may be at most {MAX_MESSAGE_CHARS} characters long")
    if is_new(session, "notify", text):
        origin = Origin(HOUSEHOLD, session.name, "plugin", conversation="default", may_act=False)
        reply = Reply(f"{session.name}: {text}", "default", origin.id, "plugin", (), follow_up=True)
        await session.scope.services.get(AGENT).deliver(reply, origin)
