"""Converts between `#rrggbb` and a lamp's colour, which has no brightness of its own."""

import colorsys
from collections.abc import Sequence

from homeagent_edge.support.errors import InvalidError

# The matrices of sRGB (IEC 61966-2-1).
_TO_XYZ = ((0.4124, 0.3576, 0.1805), (0.2126, 0.7152, 0.0722), (0.0193, 0.1192, 0.9505))
_TO_RGB = ((3.2406, -1.5372, -0.4986), (-0.9689, 1.8758, 0.0415), (0.0557, -0.2040, 1.0570))


def to_xy(color: str) -> dict[str, float]:
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in _channels(color)]
    x, y, z = _transform(_TO_XYZ, linear)
    return {"x": round(x / (x + y + z), 4), "y": round(y / (x + y + z), 4)}


def from_xy(x: float, y: float) -> str:
    linear = [max(c, 0) for c in _transform(_TO_RGB, (x, y, 1 - x - y))]
    full = [c / (max(linear) or 1) for c in linear]
    return _text([c * 12.92 if c <= 0.0031308 else 1.055 * c ** (1 / 2.4) - 0.055 for c in full])


def to_hs(color: str) -> dict[str, float]:
    hue, saturation, _ = colorsys.rgb_to_hsv(*_channels(color))
    return {"hue": round(hue * 360) % 360, "saturation": round(saturation * 100)}


def from_hs(hue: float, saturation: float) -> str:
    return _text(colorsys.hsv_to_rgb(hue % 360 / 360, min(max(saturation / 100, 0), 1), 1))


def _channels(color: str) -> list[float]:
    channels = [byte / 255 for byte in bytes.fromhex(color.removeprefix("#"))]
    if not any(channels):
        raise InvalidError("a lamp cannot shine black: turn it off instead")
    return channels


def _text(channels: Sequence[float]) -> str:
    return "#" + bytes(round(channel * 255) for channel in channels).hex()


def _transform(matrix: Sequence[Sequence[float]], vector: Sequence[float]) -> list[float]:
    return [sum(a * b for a, b in zip(row, vector, strict=True)) for row in matrix]


def is_white(color: str) -> bool:
    """A lamp reports both a colour and a temperature, whichever it was given."""
    red, green, blue = bytes.fromhex(color[1:])
    warm = red >= green >= blue and green >= 0.5 * red and abs(green - (red + blue) / 2) < 30
    return warm or min(red, green, blue) > 0.8 * max(red, green, blue)
