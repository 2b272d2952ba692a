"""The plugin's settings."""

from homeagent_edge.sdk import Setting

URL = Setting("url", "", "Model server", env="HOMEAGENT_LLM_URL", env_only=True)
"""The address of a model source that needs no setting up on the page."""
MODEL = Setting("model", "", "Model name", env="HOMEAGENT_LLM_MODEL", env_only=True)
KEY = Setting("key", "", "Model key", env="HOMEAGENT_LLM_KEY", env_only=True, secret=True)

DAILY_TOKENS = Setting(
    "daily_tokens",
    500_000,
    "Daily token cap",
    description="Past this, only sources marked free are asked until midnight. 0 is no cap.",
    minimum=0,
)
"""It counts tokens in and out, over all sources that are not free."""
REPLY_TOKENS = Setting(
    "reply_tokens",
    4096,
    "Longest reply",
    description="In tokens, reasoning included.",
    minimum=64,
    maximum=32_768,
)
# Always sent, because Ollama takes its absence for 1.0, whatever the model's own default.
TEMPERATURE = Setting(
    "temperature",
    0.2,
    "Temperature",
    description="Higher varies the replies more. It is not sent to Anthropic or Gemini 3.",
    minimum=0,
    maximum=2,
)
STALL_SECONDS = Setting(
    "stall_seconds",
    90,
    "Longest silence",
    description="Seconds without a byte before a source is given up. Raise it for a slow server.",
    minimum=1,
    maximum=3600,
)
TOTAL_SECONDS = Setting(
    "total_seconds",
    300,
    "Longest request",
    description="Seconds that one request to a model may take in all.",
    minimum=1,
    maximum=3600,
)

ALL = (URL, MODEL, KEY, DAILY_TOKENS, REPLY_TOKENS, TEMPERATURE, STALL_SECONDS, TOTAL_SECONDS)
