"""SDK calls to offer tools, and to call those of other plugins."""

from msgspec.structs import replace

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.tools import Illustrated
from homeagent_edge.sdk import ConflictError, HubError, InvalidError, Origin, Tool

from ..original.records import cleaner_of, read_definition, split_blocks, tool_schema
from ..session import CALL_CONTEXT, Json, Session, serves

MAX_BLOCKS = 4
RESERVED = ("memory_", "social_", "knowledge_", "doc_", "llm_", "output_send__")


async def run_tool(session: Session, origin: Origin, method: str, params: Json) -> object:
    """Its result, with the blocks that it attached."""
    with session.call_context(origin) as (token, call_context):
        session.tool_contexts.append(call_context)
        try:
            result = (await session.ask(method, params | {"cause": token})).get("result")
        finally:
            session.tool_contexts[:] = [
                it for it in session.tool_contexts if it is not call_context
            ]
    texts, images = split_blocks(call_context.blocks)
    if texts:
        result = {"result": result, "attached": texts}
    return Illustrated(result, images) if images else result


@serves("tool.register")
def register_tool(
    session: Session, name: str, def_: Json | None = None, has_cleaner: bool = False
) -> None:
    if name.startswith(RESERVED):
        raise InvalidError(f"{name} starts with one of the hub's prefixes: {', '.join(RESERVED)}")
    if session.holds(("tool", name)):
        raise ConflictError(f"the plugin {session.name} already has a tool called {name}")

    async def handle(arguments: Json, origin: Origin) -> object:
        return await run_tool(session, origin, "tool.invoke", {"name": name, "args": arguments})

    definition = read_definition(def_)
    tool = Tool(
        name,
        definition.description[:2000],
        handle,
        tool_schema(definition.parameters),
        read_only=definition.read_only,
        parallel_safe=definition.parallel_safe and not definition.serial,
        on_demand=definition.on_demand,
        role=definition.role,
        needs_approval=definition.needs_approval,
        no_memory=definition.no_memory,
        cleaner=cleaner_of(session, "tool", name, has_cleaner),
        loose=True,
    )
    session.keep(("tool", name), lambda: session.sdk.tools.add(tool))


@serves("io.setToolBlocks")
def set_tool_blocks(session: Session, blocks: list[Json] = []) -> None:  # noqa: B006
    if not session.tool_contexts:
        raise ConflictError("no tool of this plugin is running")
    if len(blocks) > MAX_BLOCKS:
        raise InvalidError(f"a result may carry at most {MAX_BLOCKS} blocks")
    split_blocks(blocks)
    (
        CALL_CONTEXT.get() or session.tool_contexts[-1]
    ).blocks = blocks  # compiled plugins name no cause


@serves("tools.call")
async def call_tool(session: Session, name: str, arguments: Json | None = None) -> object:
    owners = {tool.name: plugin for plugin, tool in session.scope.services.get(AGENT).tools()}
    if owners.get(name) == session.name:  # Lua would wait for itself
        raise InvalidError(f"{name} is the plugin's own tool: call its function")
    cause, as_itself = session.cause, session.sdk.tools._origin()
    origin = replace(cause, actor=as_itself.actor) if cause else None
    outcome = await session.sdk.tools.call(name, arguments or {}, origin)
    if not outcome.success:
        raise HubError(str(outcome.result))
    return outcome.result
