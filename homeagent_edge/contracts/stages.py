"""The seven points at which a plugin can watch, edit or stop a turn."""

from collections.abc import Awaitable, Callable
from enum import StrEnum

from msgspec import Struct

from .chat import Usage
from .identity import Origin
from .tools import ToolCall, ToolResult


class Stage(StrEnum):
    ON_INPUT = "on_input"
    PRE_ACTION = "pre_action"
    POST_ACTION = "post_action"
    BEFORE_TOOLCALL = "before_toolcall"
    AFTER_TOOLCALL = "after_toolcall"
    BEFORE_OUTPUT = "before_output"
    AFTER_OUTPUT = "after_output"


class StageContext(Struct):
    """A handler edits this in place. If it raises or overruns, its edits are dropped."""

    stage: Stage
    origin: Origin
    """For reading: replacing it has no effect."""
    raw_message: str = ""
    """Editable in `on_input`."""
    context_msgs: list[dict[str, str]] = []
    """`{role, content}` items added in `pre_action` join the prompt."""
    llm_text: str = ""
    """Editable in `post_action`."""
    reasoning_content: str = ""
    tool_calls: list[ToolCall] = []
    """Editable in `post_action`; in `before_toolcall`, the one call's arguments are."""
    tool_results: list[ToolResult] = []
    """In `after_toolcall`, the one result's `result` is editable."""
    final_text: str = ""
    """Editable in `before_output`."""
    no_memory: bool = False
    response: str | None = None
    """Set in the first three stages, it becomes the reply; later it blocks a call or a send."""
    veto: str | None = None
    """Set to a reason, it ends the turn with an error; in `before_toolcall` it denies the call."""
    errors: list[str] = []
    usage: Usage | None = None
    """For reading, as are the message's `images`."""
    images: tuple[str, ...] = ()


StageHandler = Callable[[StageContext], Awaitable[None] | None]
