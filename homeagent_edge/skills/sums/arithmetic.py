"""Works out an expression in words, with the usual precedence."""

import math
import operator
from collections.abc import Callable

from homeagent_edge.language.errors import CannotError
from homeagent_edge.language.numbers import FRACTION_SLASH, parse_amount, parse_ordinal
from homeagent_edge.language.vocabulary import Words
from homeagent_edge.language.word_classes import words_in
from homeagent_edge.language.words import stem

from .grammar import EN
from .measures import UNITS
from .wording import MAX_EXACT

_OWN_WORDS = set().union(*map(words_in, (*EN.classes.values(), UNITS["unit"])))


class Percent(float):
    """A hundredth part. Added to a number, it is that part of the number."""


def _add(a: float, b: float) -> float:
    b = a * b if isinstance(b, Percent) and not isinstance(a, Percent) else b
    return 0 if math.isclose(a, -b, rel_tol=1e-15) else a + b  # 0.1 + 0.2 - 0.3


def _subtract(a: float, b: float) -> float:
    return _add(a, type(b)(-b))


def _factorial(a: float) -> float:
    if a % 1 or a < 0:
        raise ValueError
    return math.gamma(a + 1)


OPERATIONS: dict[str, Callable[[float, float], float]] = {
    "add": _add,
    "subtract": _subtract,
    "subtract_from": lambda a, b: _subtract(b, a),
    "difference": lambda a, b: abs(_subtract(a, b)),
    "multiply": operator.mul,
    "of": operator.mul,
    "area": operator.mul,
    "off": lambda a, b: _subtract(b, a),
    "divide": operator.truediv,
    "modulo": operator.mod,
}
_FUNCTIONS: dict[str, Callable[[float], float]] = {
    "negative": operator.neg,
    "root": math.sqrt,
    "cube_root": math.cbrt,
    "square": lambda a: a * a,
    "cube": lambda a: a * a * a,
    "double": lambda a: a * 2,
    "triple": lambda a: a * 3,
    "abs": abs,
    "halve": lambda a: a / 2,
    "factorial": _factorial,
    "log": math.log10,
    "ln": math.log,
}
Value = Callable[[], float]
"""Worked out only once every word has been read, so that other sentences get no error of ours."""


class _NoSumError(Exception):
    pass


class Expression:
    """The length of a sentence bounds its depth, and floats bound each step."""

    def __init__(self, words: Words, last: float | None) -> None:
        self._words, self._last, self._at = words, last, 0
        self._counted = ""
        self.calculates = FRACTION_SLASH in words
        """It is more than a number."""

    def whole(self) -> Value | None:
        items = self.items(and_adds=True)
        return items[0] if len(items) == 1 else None

    def items(self, *, and_adds: bool = False) -> list[Value]:
        """Those of a list such as "3, 4 and 5". Empty unless every word is read."""
        items = []
        try:
            while self._at < len(self._words):
                items.append(self._sum(and_adds))
                self._skip(",")
                self._skip("and")
        except _NoSumError:
            return []
        return items

    def _skip(self, word: str) -> bool:
        found = self._words[self._at : self._at + 1] == (word,)
        self._at += found
        return found

    def _take(self, kind: str) -> str | None:
        if not (found := EN.find(kind, self._words, self._at)):
            return None
        meaning, self._at = found
        self.calculates |= bool(meaning)
        return meaning or kind

    def _sum(self, and_adds: bool = True) -> Value:
        value = self._product()
        while and_adds or self._words[self._at : self._at + 1] != ("and",):
            if not (name := self._take("adding")):
                break
            value = _apply(OPERATIONS[name], value, self._product())
        return value

    def _product(self) -> Value:
        value = self._power()
        while name := self._take("multiplying"):
            # "3 of 5" is no product, as "a third of 5" is.
            part = self._words[: self._at - 1]
            if name == "of" and part[-1].isdigit() and FRACTION_SLASH not in part[-2:]:
                raise _NoSumError
            value = _apply(OPERATIONS[name], value, self._power())
        return value

    def _power(self) -> Value:
        if not EN.find("last", self._words, self._at):
            self._skip("the")
        if name := self._take("before"):
            return _apply(_FUNCTIONS[name], self._power())
        nth = parse_ordinal(self._words, self._at)
        if nth and nth[0] and self._words[nth[1] : nth[1] + 2] == ("root", "of"):
            self._at, self.calculates = nth[1] + 2, True
            return _apply(math.pow, self._power(), lambda: 1 / nth[0])
        value = self._operand()
        while name := self._take("after"):
            value = _apply(_FUNCTIONS[name], value)
        if not (name := self._take("raising")):
            return value
        if name == "ordinal" and (power := parse_ordinal(self._words, self._at)):
            self._at = power[1]
            self._skip("power")
            return _apply(math.pow, value, lambda: power[0])
        exponent = self._operand() if name == "ordinal" else self._power()
        self._skip("power")
        return _apply(math.pow, value, exponent)

    def _operand(self) -> Value:
        if self._take("open"):
            inner = self._sum()
            if not self._take("close"):
                raise _NoSumError
            return inner
        self._take("money")
        if found := parse_amount(self._words, self._at):
            number, self._at = found
            if self._words[self._at - 1] == "half" and parse_amount(self._words, self._at):
                self.calculates = True  # "half 90"
                return _apply(lambda rest: number * rest, self._operand())
            if abs(number) >= MAX_EXACT:
                return _too_long
        elif constant := self._take("constant"):
            number = float(constant)
        elif self._last is not None and self._take("last"):
            number = self._last
        else:
            raise _NoSumError
        self._take("money")
        number = Percent(number / 100) if self._take("percent") else float(number)
        self._skip_counted()
        return lambda: number

    def _skip_counted(self) -> None:
        """As in "5 apples and 3 more apples". Only things of one sort make a sum."""
        if self._counted and self._words[self._at : self._at + 2] != ("more", "than"):
            self._skip("more")
        word = "".join(self._words[self._at : self._at + 1])
        plural = word.isalpha() and stem(word) != word
        if plural and self._counted in ("", word) and word not in _OWN_WORDS:
            self._counted, self._at = word, self._at + 1


def _too_long() -> float:
    raise CannotError("I work with numbers of up to 15 digits.")


def _apply(function: Callable[..., float], *values: Value) -> Value:
    return lambda: function(*(value() for value in values))


def result_of(value: Value) -> float:
    try:
        result = float(value())
    except ZeroDivisionError:
        raise CannotError("Nothing can be divided by zero.") from None
    except ValueError:
        raise CannotError("That has no answer among the real numbers.") from None
    except OverflowError:
        result = math.inf
    if not math.isfinite(result):
        raise CannotError("That number is too large for me.")
    return result
