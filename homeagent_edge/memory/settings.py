"""Memory's settings."""

from homeagent_edge.sdk import InvalidError, NotFoundError, Setting
from homeagent_edge.support.model_files import named

BUILT_IN = "built-in"


def _check_model(name: str) -> None:
    try:
        if not name.startswith(("/", "~")):
            named(name)
    except NotFoundError:
        raise InvalidError("name the model as owner/name, or give a folder's full path") from None


MODEL = Setting(
    "model",
    "embeddings",
    "Embedding model",
    description="`embeddings`, an ONNX model's hub name (owner/name), or a folder's full path.",
    check=_check_model,
)
"""A folder needs `model.onnx` and `tokenizer.json`. Token vectors are averaged."""
CONTEXT_TOKENS = Setting(
    "context_tokens", 250, "Tokens of recalled text in a prompt", minimum=0, maximum=20_000
)
LOG_DAYS = Setting("log_days", 90, "Days to keep the text log", minimum=1, maximum=36_500)
"""Its attachments take at most 256 MiB."""
CONVERSATION_DAYS = Setting(
    "conversation_days",
    0,
    "Days to keep conversations searchable",
    description="0 keeps them for good.",
    minimum=0,
    maximum=36_500,
)
DISTIL_WITH_MODEL = Setting(
    "distil_with_model",
    False,
    "Let the model draw facts from old conversations",
    description="They are sent to the model again, which counts towards its daily cap.",
)
"""That happens only in an hour in which the model was used anyway."""
PROVIDER = Setting("provider", BUILT_IN, "Memory provider")
"""The name of a plugin's `memory` provider."""
ENGINE = Setting("context_engine", BUILT_IN, "Context engine")
"""The name of a plugin's `context` provider."""
GENERAL = (MODEL, CONTEXT_TOKENS, LOG_DAYS, CONVERSATION_DAYS, DISTIL_WITH_MODEL)
