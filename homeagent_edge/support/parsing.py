"""Parses outside bytes into typed values, or raises an error that names the cause."""

import json
import re
from itertools import accumulate
from typing import Any, TypeVar, overload

import msgspec

from homeagent_plugin.text import decode, encoding_of

from .errors import InvalidError

T = TypeVar("T")

BODY = "the request body"
MAX_DEPTH = 32
_MAX_VALUES = 500_000
_STRING = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


@overload
def parse_json(data: bytes | str, shape: type[T], what: str = ...) -> T: ...
@overload
def parse_json(data: bytes | str, shape: object, what: str = ...) -> Any: ...
def parse_json(data: bytes | str, shape: Any, what: str = "the JSON") -> Any:
    """Decode JSON as `shape` (anything msgspec takes), or raise `InvalidError` about `what`."""
    raw = data.encode(errors="surrogatepass") if isinstance(data, str) else data
    if encoding_of(raw) != "utf-8":
        raw = parse_text(raw, what).encode()
    _check_bulk(raw, what)
    try:
        return msgspec.json.decode(raw, type=shape)
    except msgspec.ValidationError as error:
        raise mismatch(error, shape, what) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InvalidError(f"{what} is not valid JSON: {_locate(raw, what) or error}") from None


@overload
def parse_value(data: object, shape: type[T], what: str, *, strict: bool = ...) -> T: ...
@overload
def parse_value(data: object, shape: object, what: str, *, strict: bool = ...) -> Any: ...
def parse_value(data: object, shape: Any, what: str, *, strict: bool = True) -> Any:
    """As `parse_json`, for decoded data. Unless `strict`, text may stand for a number."""
    try:
        return msgspec.convert(data, shape, strict=strict)
    except msgspec.ValidationError as error:
        raise mismatch(error, shape, what) from None


def mismatch(error: msgspec.ValidationError, shape: Any, what: str) -> InvalidError:
    from .mismatches import explain

    if what == BODY:  # whoever filled in a form knows of no request
        return InvalidError(explain(error, shape, what))
    return InvalidError(f"{what} is not as expected: {explain(error, shape)}")


def parse_text(data: bytes, what: str = "the text", charset: str = "") -> str:
    """Decode UTF-8, UTF-16 or UTF-32, or else `charset`. Nothing is guessed."""
    encoding = encoding_of(data, charset)
    try:
        return decode(data, charset)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        place = f"byte 0x{error.object[error.start]:02x} on line {line}"
        name = encoding.removesuffix("-sig").upper()
        raise InvalidError(f"{what} is not {name} text ({place})") from None
    except (LookupError, ValueError):
        raise InvalidError(f"{what} cannot be read as {charset[:40]}") from None


def _check_bulk(raw: bytes, what: str) -> None:
    """Three bytes of JSON can make an object of seventy, so its size alone is no bound."""
    if len(raw) <= _MAX_VALUES and raw.count(b"[") + raw.count(b"{") <= MAX_DEPTH:
        return
    bare, texts = raw, 0
    while b'"' in bare and texts <= _MAX_VALUES:
        bare, taken = _STRING.subn(b"", bare, 50_000)  # each costs 200 bytes until it is done
        texts += taken
    if texts <= _MAX_VALUES:  # else some are left, and their brackets would count
        brackets = bare.translate(None, _NOT_BRACKETS)[: 2 * _MAX_VALUES]
        depths = accumulate(1 if bracket in b"[{" else -1 for bracket in brackets)
        if any(depth > MAX_DEPTH for depth in depths):
            raise InvalidError(f"{what} is nested more than {MAX_DEPTH} levels deep")
    if max(texts, sum(map(bare.count, b",[{"))) > _MAX_VALUES:
        raise InvalidError(f"{what} holds more than {_MAX_VALUES:,} values")


def _locate(raw: bytes, what: str) -> str:
    """msgspec reports a byte offset; people need the line, which the standard parser gives."""
    if not raw.strip():
        return "it is empty"
    try:
        json.loads(parse_text(raw, what))
    except ValueError as error:
        return str(error)
    return ""
