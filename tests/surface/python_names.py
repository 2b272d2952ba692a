"""The lines for the Python packages that plugins import."""

import ast
import enum
import importlib
import inspect
import itertools
import textwrap
import typing

from homeagent_edge.sdk import Sdk
from tests.surface.lines import BY_NAME, Input, line

MODULES = {
    "homeagent_edge.sdk": "sdk",
    "homeagent_edge.sdk.testing": "sdk.testing",
    "homeagent_edge.hmapdev.testing": "hmapdev.testing",
    "homeagent_plugin": "homeagent_plugin",
}
MADE_BY_THE_HUB = ("Sdk", "DriverLink")


def _tree(thing):
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def _type(node):
    """As it is written, since Python's versions print the same type differently."""
    return ast.unparse(node).strip("'") if node else ""


def _default(parameter):
    if parameter.default is parameter.empty:
        return ""
    plain = isinstance(parameter.default, str | int | float | None)
    return repr(getattr(parameter.default, "value", parameter.default)) if plain else "..."


def _inputs(callable_, types, private=()):
    inputs = []
    for it in inspect.signature(callable_).parameters.values():
        if it.kind is it.KEYWORD_ONLY and BY_NAME not in inputs:
            inputs.append(BY_NAME)
        if it.kind in (it.VAR_POSITIONAL, it.VAR_KEYWORD):
            inputs.append(Input(str(it).partition(":")[0], default="..."))
        elif it.name != "self" and it.name not in private:
            inputs.append(Input(it.name, types.get(it.name, ""), _default(it)))
    return inputs


def _function(name, function):
    tree = _tree(function)
    types = {it.arg: _type(it.annotation) for it in ast.walk(tree.args) if isinstance(it, ast.arg)}
    is_async = "async" if isinstance(tree, ast.AsyncFunctionDef) else "sync"
    return line(name, _inputs(function, types), [is_async, f"->{_type(tree.returns)}"])


def _attributes(cls):
    """Those set in the class or in `__init__`: each name, its type, and whether it is private."""
    for base in cls.__mro__:
        if not base.__module__.startswith("homeagent"):
            continue
        body = _tree(base).body
        body = [*body, *(it for f in body if getattr(f, "name", "") == "__init__" for it in f.body)]
        for node, after in itertools.pairwise([*body, None]):
            for target in getattr(node, "targets", [getattr(node, "target", None)]):
                name = getattr(target, "id", None) or getattr(target, "attr", "_")
                if isinstance(node, ast.Assign | ast.AnnAssign) and not name.startswith("_"):
                    note = ast.unparse(after).lstrip("'\"") if isinstance(after, ast.Expr) else ""
                    private = note.startswith("Private")
                    yield name, _type(getattr(node, "annotation", None)), private


def _class(name, cls, instance=None):
    if issubclass(cls, enum.Enum):
        yield line(name, traits=[f"{key}={it.value}" for key, it in cls.__members__.items()])
        return
    attributes = list(_attributes(cls))
    types = {key: type_ for key, type_, _ in attributes}
    private = {key for key, _, hidden in attributes if hidden}
    public = [key for key in types if key not in private]
    if issubclass(cls, Exception):
        bases = [f"is:{base.__name__}" for base in cls.__mro__[1:-2]]
        yield line(name, traits=[*bases, *(f"{key}={getattr(cls, key)}" for key in public)])
        return
    made = instance or cls.__name__ in MADE_BY_THE_HUB
    inputs = None if made else _inputs(cls, types, private)
    taken = [getattr(it, "name", it) for it in inputs or ()]
    yield line(name, inputs, [f".{key}" for key in public if key not in taken])
    if abstract := getattr(cls, "__abstractmethods__", None):
        yield line(f"{name}:subclass", [BY_NAME, *sorted(abstract)])
    elif cls.__name__ in ("Plugin", "IoDevice", "Clock"):
        yield line(f"{name}:subclass", [])
    for key, member in inspect.getmembers(cls):
        function = getattr(member, "fget", member)
        if key.startswith("_") or key in types or not inspect.isroutine(function):
            continue
        if function is member:
            yield _function(f"{name}.{key}", function)
        else:
            yield line(f"{name}.{key}", traits=[f"->{_type(_tree(function).returns)}"])
    for key in public if instance else ():
        if hasattr(part := getattr(instance, key), "_scope"):
            yield from _class(f"{name}.{key}", type(part), part)


def python_lines(sdk):
    """`sdk` is a running plugin's, whose parts have no exported names of their own."""
    for module, short in MODULES.items():
        module = importlib.import_module(module)
        for key in module.__all__:
            name, thing = f"python {short}.{key}", getattr(module, key)
            if inspect.isclass(thing) and not typing.get_origin(thing):
                yield from _class(name, thing, sdk if thing is Sdk else None)
            elif inspect.isfunction(thing):
                yield _function(name, thing)
            else:
                yield line(name)
