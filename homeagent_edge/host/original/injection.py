"""The original's `inject_*` calls, which queue a sentence, and its `register_api`."""

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.sdk import MAX_MESSAGE_CHARS, BusyError, Message

from ..session import Json, Session, serves
from .records import split_blocks

REPEAT_SECONDS = 10
MAX_INJECTIONS = 30
"""Within `REPEAT_SECONDS`: a plugin that answers its own replies must not keep the hub busy."""


def is_new(session: Session, source: str, text: str) -> bool:
    now = session.sdk.clock.monotonic()
    recent = {key: at for key, at in session.injected.items() if now - at < REPEAT_SECONDS}
    if (source, text) in recent:
        return False
    if len(recent) >= MAX_INJECTIONS:
        raise BusyError(f"a plugin may send {MAX_INJECTIONS} messages in {REPEAT_SECONDS} s")
    session.injected = recent | {(source[:200], text[: 2 * MAX_MESSAGE_CHARS]): now}
    return True


@serves("io.injectText", "io.injectTextNoMem", "io.injectInterrupt", "io.injectInputSync")
@serves("io.injectMedia", "io.injectInterruptMedia", "io.injectMediaSync")
async def inject(
    session: Session,
    called: str,
    source: str = "",
    channel: str = "",
    text: str = "",
    blocks: list[Json] = [],  # noqa: B006 (never changed)
    no_memory: bool = False,
    cleaner_name: str = "",
) -> str:
    texts, images = split_blocks(blocks)
    text, source = "\n".join(filter(None, [text, *texts])), source or session.name
    if not is_new(session, source, f"{hash(images)} {text}"):
        return ""
    defined = session.inputs.get(cleaner_name) or session.inputs.get(source)
    route = channel.partition("/")[0]
    if defined and defined.cleaner and not _is_foreign(session, route):
        channel = defined.name  # memory finds a cleaner by the channel, and no reply is lost
    interrupt = "Interrupt" in called
    message = Message(
        text,
        channel or source,
        conversation=source,
        images=images,
        interrupt=interrupt,
        no_memory=no_memory
        or interrupt
        or "NoMem" in called
        or bool(defined and defined.no_memory),
    )
    if called.endswith("Sync"):
        return (await session.sdk.input.ask(message)).response
    session.sdk.input.send(message)
    return ""


def _is_foreign(session: Session, channel: str) -> bool:
    known = session.scope.services.get(AGENT).channels()
    return any(info.name == channel and info.plugin != session.name for info in known)


@serves("api.register")
def register_api(session: Session, name: str) -> None:
    session.log.add("debug", f"offers the API {name}")
