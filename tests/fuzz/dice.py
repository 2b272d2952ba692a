"""Seeded choices, awkward values, and small changes to input that is otherwise good."""

import ast
import functools
import json
import random
import re

from tests.support import ROOT

NUMBERS = [0, 1, -1, 2, 7, 100, 101, 255, 256, 1000, 65536, 0.5, -0.0, 1e-9, 5e-324, 86400, 1e10]
NUMBERS += [2**31, 2**32, 2**53, 2**63 - 1, 2**63, -(2**63) - 1, 2**64, 10**30, 10**400]
NUMBERS += [253402300800, -62135596801, 1e15, -1e15, 1e18, 1e300, 1.7e308, -1.7e308]
NUMERALS = [*map(str, NUMBERS), "nan", "inf", "-inf", "1e999", "9" * 5000, "²", "٣", "½", "①"]
NUMERALS += ["1_0", "0x10", "1,5", "1.2.3", "-", ".", "00", "1/0", "24:00", "99:99", "0:0:0"]
TIMES = ["0001-01-01", "9999-12-31T23:59:59-23:59", "0001-01-01T00:00:00+23:59", "2026-02-30"]
TIMES += ["9999-12-31", "1969-12-31", "2026-W53-7", "07:30", "sunset", "yesterday"]
TEXTS = ["", " ", "\0", "a\0b", "\n", "a\r\nb", "\x1b[2J", "\x7f", "\x85", "\u2028", "\ufeff"]
TEXTS += ["\uffff", "\u202e", "\u0301", "İ", "ß", "ﷺ", "鍵", "😀", "\U0010ffff", "'", '"', "\\"]
TEXTS += ["%", "%s", "%zz", "{", "{0}", "{x}", "}", "[", "(", "*", "+", "#", "/", "..", "_", "~"]
TEXTS += ["a AND", 'NEAR("', "null", "true", "{}", "[]", "=1+1", "<b>", ":", ",", "?", "$", "-a"]
PUMPS = [*"....  ?!,1a[(*\\\n'-_{<", "1 ", ". "]
NOT_JSON = ["\ud800", "a\udcff", float("nan"), float("inf")]
"""Python writes these into JSON, and no strict reader takes them."""
EDGES = [0, 1, 2, 0x7F, 0x80, 0xFF, 0x100, 0x7FFF, 0xFFFF, 0x7FFFFFFF, 0xFFFFFFFF]


@functools.cache
def constants(*patterns):
    """The short texts in these source files: the words that their code looks for."""
    files = sorted(file for pattern in patterns for file in ROOT.glob(pattern))
    assert files, patterns
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_bytes())))
    texts = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
    return sorted(text for text in texts if len(text) < 120 and "://" not in text)


def names(*patterns):
    return [text for text in constants(*patterns) if re.fullmatch(r"\w{1,40}", text)]


def encoded(value):
    if isinstance(value, bytes):
        return value
    return (value if isinstance(value, str) else json.dumps(value)).encode(errors="surrogatepass")


class Dice(random.Random):
    words = ("name",)

    def chance(self, share):
        return self.random() < share

    def some(self, make, most=3):
        return [make() for _ in range(self.randint(0, most))]

    def text(self):
        pool = self.choice((TEXTS, TEXTS, NUMERALS, TIMES, self.words, self.words))
        text = self.choice(pool)
        if self.chance(0.1):
            return (text + self.choice(("", " ", "a")))[:50] * self.choice((30, 101, 300, 3000))
        return text + self.choice(pool) if self.chance(0.15) else text

    def pumped(self, text, size):
        """With one short piece repeated up to `size`, which a careless pattern chokes on."""
        at = self.randint(0, len(text))
        own = (text[at : at + self.randint(1, 9)], f"{self.choice(text.split() or 'a')} ")
        piece = (self.choice(own) or "a") if self.chance(0.5) else self.choice(PUMPS)
        return text[:at] + piece * ((size - len(text)) // len(piece)) + text[at:]

    def value(self, depth=2):
        roll = self.random()
        if roll < 0.01:
            return self.choice(NOT_JSON)
        if roll < 0.03:
            wrap = self.choice((lambda inner, _: [inner], lambda inner, _: {"a": inner}))
            return functools.reduce(wrap, range(self.choice((20, 28, 30, 31, 300))), 1)
        if roll < 0.15:
            return self.choice((None, True, False))
        if roll < 0.45:
            return self.choice(NUMBERS)
        if roll < 0.8 or not depth:
            return self.text()
        items = self.some(lambda: self.value(depth - 1))
        return items if roll < 0.9 else {self.text(): item for item in items}

    def like(self, value):
        """Mostly of the same type, which gets past the check of shape."""
        if self.chance(0.2) or value is None:
            return self.value()
        if isinstance(value, bool):
            return not value
        if isinstance(value, int | float):
            return self.choice(NUMBERS)
        if isinstance(value, str):
            return self.text() if self.chance(0.6) else self.edit(value)
        return type(value)()

    def edit(self, text):
        pieces = re.findall(r"\w+|\W", text) or [""]
        at = self.randrange(len(pieces))
        if re.search(r"\d", text) and self.chance(0.5):
            at = self.choice([n for n, piece in enumerate(pieces) if re.search(r"\d", piece)])
            pieces[at] = self.choice(NUMERALS)
        else:
            pieces[at : at + self.randint(0, 2)] = [self.text()] * self.choice((0, 1, 1, 1, 2))
        return "".join(pieces)

    def vary(self, value):
        """A copy of JSON data, with up to three places changed."""
        for _ in range(self.choice((0, 1, 1, 1, 2, 3))):
            value = self._vary(value)
        return value

    def _vary(self, value):
        if not (value and isinstance(value, dict | list)) or self.chance(0.03):
            return self.like(value)
        value = value.copy()
        key = self.choice(list(value) if isinstance(value, dict) else range(len(value)))
        roll = self.random()
        if roll < 0.08:
            del value[key]
        elif roll > 0.2:
            value[key] = self._vary(value[key])
        elif isinstance(value, dict):
            value[self.choice(self.words) if roll < 0.17 else self.text()] = self.like(value[key])
        else:
            value += [value[key]] * self.choice((1, 1, 70))
        return value

    def damage(self, data, within=None):
        data = bytearray(data)
        for _ in range(self.randint(1, 3)):
            at, roll = self.randint(0, min(len(data), within or len(data))), self.random()
            if roll < 0.6:
                size = self.choice((1, 1, 2, 4))
                number = self.choice((*EDGES, self.getrandbits(32))) % 256**size
                data[at : at + size] = number.to_bytes(size, "little")
            elif roll < 0.75:
                del data[at : at + self.choice((1, 4, 100, len(data)))]
            else:
                data[at:at] = self.choice((encoded(self.text()), data[at : at + 20], b"\xff\xfe"))
        return bytes(data)

    def payload(self, value):
        """Varied, as bytes, and now and then damaged as well."""
        data = encoded(self.vary(value))
        return self.damage(data) if self.chance(0.04) else data

    def cut(self, data):
        """As a stream may deliver it."""
        places = sorted(self.some(lambda: self.randint(0, len(data)), 4))
        return [data[a:b] for a, b in zip([0, *places], [*places, len(data)], strict=True) if a < b]
