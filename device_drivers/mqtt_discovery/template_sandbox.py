"""Jinja for templates that come off the network, bounded in what they reach, in time and in size.

Jinja's own sandbox only keeps a template from Python's insides. Here every value that a template
builds is also measured, and whatever could build a huge one in a single step is checked first.
"""

import contextlib
import math
import re
import time
from collections.abc import Callable, ItemsView, Iterator, KeysView, Mapping, ValuesView
from datetime import UTC, datetime
from typing import Any

import msgspec
from jinja2 import Undefined, UndefinedError, nodes, pass_context
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

from homeagent_edge.sdk import InvalidError, parse_json

from .payload import MISSING, Payload, RunawayError, Template

MAX_VALUE = 70_000
"""In characters, counting all that a list or an object holds."""
MAX_INTEGER_BITS = 256
MAX_STEPS = 5000
CPU_SECONDS = 0.1
MAX_FORMAT = 200

_STATEMENTS = (nodes.Output, nodes.If, nodes.For, nodes.Assign)
_BUILDERS = (
    nodes.Concat,
    nodes.List,
    nodes.Tuple,
    nodes.Dict,
    nodes.BinExpr,
    nodes.Compare,
    nodes.Call,
    nodes.Filter,
    nodes.Test,
)
_METHODS = frozenset(
    "capitalize endswith find get index isdigit items keys lower lstrip partition rsplit rstrip"
    " split startswith strip title upper values".split()
)
_JINJA_FILTERS = (
    "abs capitalize count d default first last length list lower max min string title trim upper"
).split()
_JINJA_TESTS = frozenset(
    "boolean defined eq equalto false float ge gt in integer iterable le lt mapping ne none number"
    " sequence string true undefined".split()
)
# Fields that are wide, that take their width from a value, or that reach into one.
_UNFIT_FIELDS = {
    "%": re.compile(r"%[-+ #.\d]*(?:\d{3}|[*(])"),
    "{": re.compile(r"\d{3}|:[^}]*\{|\{[^{}:]*[.\[]"),
}
_TRUE, _FALSE = ("1", "true", "yes", "on", "enable"), ("0", "false", "no", "off", "disable")


class _Meter:
    def __init__(self) -> None:
        self._steps, self._deadline = 0, time.thread_time() + CPU_SECONDS

    def step(self) -> None:
        self._steps += 1
        if self._steps > MAX_STEPS or time.thread_time() > self._deadline:
            raise RunawayError("a template takes too long")


def _fits(size: float) -> None:
    if size > MAX_VALUE:
        raise RunawayError("a template makes too large a value")


def _size(value: object) -> int:
    size, waiting = 0, [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            size += len(item)
        elif isinstance(item, dict):
            waiting += [*item, *item.values()]
        elif isinstance(item, list | tuple | KeysView | ValuesView | ItemsView):
            waiting += item
        elif isinstance(item, int) and item.bit_length() > MAX_INTEGER_BITS:
            size = MAX_VALUE
        _fits(size := size + 1)
    return size


@pass_context
def _measured(context: Context, value: object) -> object:
    context["_meter"].step()
    _size(value)
    return value


@pass_context
def _counted(context: Context, items: Any) -> Iterator[object]:
    for item in items:
        context["_meter"].step()
        yield item


class _Metering(NodeTransformer):
    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        if isinstance(node, nodes.Stmt) and not isinstance(node, _STATEMENTS):
            raise InvalidError("may use only if, for and set")
        if isinstance(node, nodes.Filter) and node.name not in _FILTERS:
            raise InvalidError(f"uses the filter {node.name[:40]}, which is not supported")
        if isinstance(node, nodes.Test) and node.name not in _JINJA_TESTS:
            raise InvalidError(f"uses the test {node.name[:40]}, which is not supported")
        node = super().generic_visit(node)
        if isinstance(node, nodes.For):
            node.iter = self._through("_counted", node.iter)
        elif isinstance(node, _BUILDERS) and getattr(node, "ctx", "load") == "load":
            return self._through("_measured", node)
        return node

    @staticmethod
    def _through(name: str, node: nodes.Node) -> nodes.Filter:
        return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)


class _Names(Namespace):
    def __repr__(self) -> str:
        return "namespace"  # printing what it holds would go round the measuring


def _check_format(style: str, pattern: str, values: object) -> None:
    if len(pattern) > MAX_FORMAT or _UNFIT_FIELDS[style].search(pattern):
        raise InvalidError("has a format that is not supported")
    _fits(pattern.count(style) * _size(values))


def _format(pattern: object, *values: object) -> str:
    _check_format("%", str(pattern), values)
    return str(pattern) % values


def _replace(text: object, old: object, new: object, count: int = -1) -> str:
    _fits(str(text).count(str(old)) * len(str(new)))
    return str(text).replace(str(old), str(new), count)


def _join(items: Any, joint: str = "") -> str:
    parts = [str(item) for item in items]
    _fits(len(parts) * len(joint))
    return joint.join(parts)


def _defined(value: Any) -> Any:
    if isinstance(value, Undefined):
        raise UndefinedError
    return value


def _float(value: Any, default: Any = MISSING) -> Any:
    try:
        return float(_defined(value))
    except (ValueError, TypeError, UndefinedError):
        if default is not MISSING:
            return default
        raise


def _int(value: Any, default: Any = MISSING, base: int = 10) -> Any:
    try:
        if base != 10:
            return int(str(_defined(value))[:100], base)
        return value if type(value) is int else int(_float(value))
    except (ValueError, TypeError, UndefinedError):
        if default is not MISSING:
            return default
        raise


def _round(value: Any, precision: int = 0, method: str = "common", default: Any = MISSING) -> Any:
    if (number := _float(value, None if default is not MISSING else MISSING)) is None:
        return default
    scale = 10.0**precision
    if method in ("floor", "ceil"):
        number = (math.floor if method == "floor" else math.ceil)(number * scale) / scale
    number = round(number * 2) / 2 if method == "half" else round(number, precision)
    return int(number) if precision == 0 and method != "half" else number


def _bool(value: Any, default: Any = MISSING) -> Any:
    if (word := str(value).strip().lower()) in (*_TRUE, *_FALSE):
        return word in _TRUE
    if default is MISSING:
        raise InvalidError("met a value that is neither true nor false")
    return default


def _is_number(value: Any) -> bool:
    return math.isfinite(_float(value, math.nan))


def _iif(value: Any, yes: Any = True, no: Any = False, unknown: Any = MISSING) -> Any:
    return unknown if value is None and unknown is not MISSING else yes if value else no


def _to_json(value: Any) -> str:
    return msgspec.json.encode(_defined(value)).decode()


def _timestamp(value: Any) -> str:
    return datetime.fromtimestamp(_float(value), UTC).isoformat()


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "float": _float,
    "int": _int,
    "bool": _bool,
    "iif": _iif,
    "is_number": _is_number,
}
_OUR_FILTERS = _FUNCTIONS | {
    "round": _round,
    "is_defined": _defined,
    "format": _format,
    "replace": _replace,
    "join": _join,
    "multiply": lambda value, amount: _float(value) * float(amount),
    "bitwise_and": lambda value, mask: _int(value) & _int(mask),
    "to_json": _to_json,
    "tojson": _to_json,
    "from_json": lambda text: parse_json(str(text), Any),
    "timestamp_utc": _timestamp,
    "timestamp_local": _timestamp,
}
_FILTERS = frozenset((*_JINJA_FILTERS, *_OUR_FILTERS))
_GLOBALS = _FUNCTIONS | {
    "min": min,
    "max": max,
    "dict": lambda *pairs, **named: dict(*pairs, **named),
    "namespace": _Names,
}


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(("*", "**", "%"))

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        if isinstance(obj, str) and attribute in ("replace", "join", "format"):
            return _Method(obj, attribute)
        if attribute in _METHODS or isinstance(obj, _Names | LoopContext | Undefined):
            return super().getattr(obj, attribute)
        return self.undefined(obj=obj, name=attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, str | list | tuple | dict | Undefined):
            with contextlib.suppress(TypeError, LookupError):
                return obj[argument]
        return self.undefined(obj=obj, name=argument)

    def is_safe_callable(self, obj: Any) -> bool:
        return not isinstance(obj, LoopContext) and super().is_safe_callable(obj)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "**":
            return math.pow(left, right)
        if operator == "%" and isinstance(left, str):
            _check_format("%", left, right)
        elif not (isinstance(left, int | float) and isinstance(right, int | float)):
            _defined(left)
            _defined(right)
            raise InvalidError(f"uses {operator} on something that is not a number")
        return super().call_binop(context, operator, left, right)


class _Method:
    """The three methods of text that can make far more than they are given."""

    __slots__ = ("_name", "_text")

    def __init__(self, text: str, name: str) -> None:
        self._text, self._name = text, name

    def __call__(self, *values: Any) -> str:
        if self._name == "replace":
            return _replace(self._text, *values)
        if self._name == "join":
            return _join(values[0], self._text)
        _check_format("{", self._text, values)
        return self._text.format(*values)


_SANDBOX = _Sandbox(optimized=False)
_SANDBOX.filters = {name: _SANDBOX.filters[name] for name in _JINJA_FILTERS} | _OUR_FILTERS
_SANDBOX.filters |= {"_measured": _measured, "_counted": _counted}
_SANDBOX.globals = dict(_GLOBALS)


def compiled(source: str) -> Template:
    try:
        if "_meter" in source:
            raise InvalidError("may not use the name _meter")
        tree = _Metering().visit(_SANDBOX.parse(source))
        program = _SANDBOX.from_string(tree.set_environment(_SANDBOX))
    except InvalidError:
        raise
    except Exception as error:  # deep nesting ends in any of several errors, even SyntaxError
        raise InvalidError(f"is not a valid template: {str(error)[:100]}") from None
    wants_json = "value_json" in source

    def render(payload: Payload, names: Mapping[str, object]) -> str:
        variables = {**names, "value": payload.value, "_meter": _Meter()}
        if wants_json and payload.json is not MISSING:
            variables["value_json"] = payload.json
        text = ""
        try:
            for part in program.generate(variables):
                _fits(len(text := text + part))
        except UndefinedError:
            return ""
        except RunawayError:
            raise
        except Exception as error:
            raise InvalidError(f"a template failed: {str(error)[:100]}") from None
        return text.strip()

    return render
