"""Small English helpers for replies, such as joining a list with "and"."""

import colorsys
import re
from collections.abc import Sequence

# The angle at which each hue ends.
_HUES = (
    *((12, "red"), (40, "orange"), (48, "amber"), (70, "yellow"), (165, "green")),
    *((190, "turquoise"), (250, "blue"), (290, "purple"), (315, "magenta"), (345, "pink")),
    (361, "red"),
)


def sentence(text: str) -> str:
    """An error's message as a sentence of a reply."""
    text = text.strip()
    return text[:1].upper() + text[1:] + ("." if text and text[-1] not in ".?!" else "")


def listed(items: Sequence[str], joint: str = "and", most: int = 6) -> str:
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} more"]
    return f" {joint} ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def color_name(code: str) -> str:
    """The nearest everyday name: nobody wants to hear "#0000ff"."""
    if not re.fullmatch("#[0-9a-fA-F]{6}", code):
        return code
    hue, saturation, _ = colorsys.rgb_to_hsv(*bytes.fromhex(code[1:]))
    if saturation < 0.15:
        return "white"
    name = next(name for end, name in _HUES if hue * 360 < end)
    return f"pale {name}" if saturation < 0.55 else name
