"""Signs as words, and results as people say them."""

import math
import re
import unicodedata

from homeagent_edge.language.numbers import FRACTION_SLASH

MAX_EXACT = 1e15
"""Above this, a float no longer holds every whole number."""
_SIGNS = [
    (re.compile(pattern), words)
    for pattern, words in {
        r"(?<=\d),(?=\d{3}(?!\d))": "",
        r"\*\*": "^",
        "²": " squared ",
        "³": " cubed ",
        r"[(\[]": " open bracket ",
        r"[)\]]": " close bracket ",
        r"(?<=\d)\s*[xX]\s*(?=[\d.])": " times ",
        r"(?<![\d./^])(\d+)/(\d+)(?![\d/^]|\.\d)": rf"\1 {FRACTION_SLASH} \2",
        r"(?<![a-zA-Z])/|/(?![a-zA-Z])": " over ",
        r"[-\u2212\u2013](?![a-zA-Z])": " minus ",
    }.items()
]


def signs_in_words(text: str) -> str:
    text = re.sub("[¼-¾⅐-⅞]", lambda sign: f" {unicodedata.normalize('NFKD', sign[0])} ", text)
    for pattern, words in _SIGNS:
        text = pattern.sub(words, text)
    return text


def figure(value: float, digits: int = 6) -> str:
    """With "about" if it is rounded, which it is to `digits` figures or to two decimals."""
    size = math.floor(math.log10(abs(value))) if value else 0
    if abs(value) >= MAX_EXACT or size < -9:
        front, _, power = f"{value:.5e}".partition("e")
        return f"about {float(front):g} times 10 to the power of {int(power)}"
    short = abs(round(value, 4) - value) <= abs(value) * 1e-14 and digits > 4
    places = max(min(4 if short else 2, 14 - size), digits - 1 - size, 0)
    text = f"{value + 0.0:,.{places}f}"
    about = "" if math.isclose(round(value, places), value, rel_tol=1e-14) else "about "
    return about + (text.rstrip("0").rstrip(".") if places else text)
