"""The plugin manager's settings."""

from homeagent_edge.sdk import InvalidError, Setting
from homeagent_edge.support.signatures import key_bytes


def _check_keys(keys: tuple[str, ...]) -> None:
    for key in keys:
        key_bytes(key)


def _check_catalogue(location: str) -> None:
    if location and not location.lower().startswith(("/", "http://", "https://")):
        raise InvalidError("the catalogue is an http or https URL, or a file's full path")


APPLIANCE = Setting("appliance", False, "Appliance", env="HOMEAGENT_APPLIANCE", env_only=True)
"""`1` turns the default of `developer_mode` off."""
BUNDLED = Setting("bundled", "", "Bundled plugins", env="HOMEAGENT_BUNDLED_PLUGINS", env_only=True)
"""A folder of plugins to install once."""
CATALOGUE = Setting(
    "catalogue",
    "",
    "Plugin catalogue",
    description="The URL or path of a list of plugins to install by name, and of those withdrawn.",
    check=_check_catalogue,
)
TRUSTED_KEYS = Setting[tuple[str, ...]](
    "trusted_keys",
    (),
    "Trusted keys",
    description="Public keys of the plugin authors whom you trust.",
    check=_check_keys,
)
REQUIRE_SIGNATURE = Setting("require_signature", False, "Install only signed plugins")
"""The signature must be by one of `trusted_keys`."""


def developer_mode(*, appliance: bool) -> Setting[bool]:
    return Setting(
        "developer_mode",
        not appliance,
        "Developer mode",
        description="Lets programs on the hub itself install and remove plugins with no key.",
    )
