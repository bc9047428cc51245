"""The text that stands for a plug-in: its own source, and that of all the user's code it uses.

It follows the live objects and not the file, so that it also serves a notebook, and so that
editing one plug-in leaves the others of its file alone.
"""

import ast
import dis
import hashlib
import inspect
import linecache
import sysconfig
import textwrap
import tokenize
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import is_dataclass
from enum import Enum
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

_NOT_THE_USERS = (Path(sysconfig.get_path("stdlib")), Path(__file__).parents[1])
_MOST_ITEMS = 100  # of a container that is written out
# The lines of each one's file when it was first seen, since the file may be edited afterwards.
_first_seen: WeakKeyDictionary[Any, Sequence[str]] = WeakKeyDictionary()


def is_users(file: str) -> bool:
    path = Path(file)
    installed = {"site-packages", "dist-packages"}.intersection(path.parts)
    library = installed or any(path.is_relative_to(folder) for folder in _NOT_THE_USERS)
    return not (library or file.startswith("<frozen"))


def file_of(module: Any) -> str | None:
    """A folder with no __init__.py has none of its own, and lies where its modules do."""
    own = getattr(module, "__dict__", {})
    if own.get("__file__") or "__path__" not in own:
        return own.get("__file__")
    inner = (each for each in own.values() if isinstance(each, ModuleType))
    return next((file_of(m) for m in inner if m.__name__.startswith(f"{module.__name__}.")), None)


class PluginSource:
    def __init__(self, code: Any) -> None:
        self.lines: dict[str, Sequence[str]] = {}  # of each file that has a part in it
        self.modules: set[str] = set()
        self._package = str(code.__module__).partition(".")[0]
        self._seen: dict[int, Any] = {}
        self._bindings: dict[str, None] = {}
        self._definitions: list[str] = []
        self._spelt(code)

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, ["\n".join(self._bindings), *self._definitions])) + "\n"

    def _is_own(self, module: str | None, file: str | None) -> bool:
        """All of an installed plug-in's package counts as its own."""
        if str(module).partition(".")[0] == self._package:
            return True
        return file is not None and not file.endswith((".so", ".pyd")) and is_users(file)

    def _spelt(self, value: Any) -> str:
        """A short spelling, after adding any source that stands behind the value."""
        if value is None or type(value) in (bool, int, float, complex):
            return repr(value)
        if isinstance(value, str):  # a password must not reach the store
            return f"<text {digest_of(value)}>"
        if isinstance(value, ModuleType):
            return value.__name__
        if isinstance(value, FunctionType | type):
            return self._named(value)
        if id(value) in self._seen:
            return "..."
        self._seen[id(value)] = value
        spelling = self._composite(value)
        del self._seen[id(value)]
        return spelling

    def _composite(self, value: Any) -> str:
        kind = type(value)
        if isinstance(value, partial):
            return f"partial{self._spelt((value.func, value.args, value.keywords))}"
        if isinstance(value, MethodType):
            return f"method{self._spelt((value.__func__, value.__self__))}"
        if isinstance(value, dict | list | tuple | set | frozenset) and len(value) <= _MOST_ITEMS:
            items = list(map(self._spelt, value.items() if isinstance(value, dict) else value))
            listed = ", ".join(sorted(items) if isinstance(value, set | frozenset) else items)
            return f"({listed})" if kind is tuple else f"{self._named(kind)}([{listed}])"
        if wrapped := getattr(value, "__dict__", {}).get("__wrapped__"):  # cached or compiled
            return self._spelt(wrapped)
        if isinstance(value, Enum):
            return f"{self._named(kind)}({self._spelt(value.value)})"
        if self._is_own_class(kind) and hasattr(value, "__dict__"):
            fields = (f"{name}={self._spelt(own)}" for name, own in vars(value).items())
            return f"{self._named(kind)}({', '.join(fields)})"
        return f"<{self._named(kind)} {_content_digest(value)}>"

    def _is_own_class(self, owner: type) -> bool:
        module = inspect.getmodule(owner)
        # One whose module is gone came from a plug-in's file.
        return module is None or self._is_own(module.__name__, file_of(module))

    def _named(self, value: FunctionType | type) -> str:
        if isinstance(value, type):
            own = value.__module__ == "__main__" or self._is_own_class(value)
        else:
            own = self._is_own(value.__globals__.get("__name__"), value.__code__.co_filename)
        if not own:
            if wrapped := vars(value).get("__wrapped__"):  # a library's decorator
                return self._spelt(wrapped)
            return f"{value.__module__}.{value.__qualname__}".removeprefix("builtins.")
        if id(value) not in self._seen:
            self._seen[id(value)] = value
            self.modules.add(value.__module__)
            if isinstance(value, type):
                self._add_class(value)
            else:
                self._add_function(value)
        return value.__name__

    def _lines_of(self, value: Any, file: str) -> Sequence[str]:
        if value not in _first_seen:
            linecache.checkcache(file)
            _first_seen[value] = linecache.getlines(file)
        self.lines.setdefault(file, _first_seen[value])
        return _first_seen[value]

    def _add_function(self, function: FunctionType) -> None:
        code = function.__code__
        text = _block(self._lines_of(function, code.co_filename), code)
        if not any(text in known for known in self._definitions):  # as a method is
            self._definitions.append(textwrap.dedent(text))
        steps = [step for each in _nested(code) for step in dis.get_instructions(each)]
        read = [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
        used = {name: function.__globals__[name] for name in read if name in function.__globals__}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # not assigned yet
                used[name] = cell.cell_contents
        attributes = list({name: None for each in _nested(code) for name in each.co_names})
        for name, value in used.items():
            self._bind(name, value, attributes)
        if defaults := (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()):
            self._bindings[f"# {function.__name__} has the defaults {self._spelt(defaults)}"] = None

    def _bind(self, name: str, value: Any, attributes: Sequence[str] = ()) -> None:
        if not isinstance(value, ModuleType):
            if (spelling := self._spelt(value)) != name:
                self._bindings[f"{name} = {spelling}"] = None
            return
        alias = "" if name == value.__name__ else f" as {name}"
        self._bindings[f"import {value.__name__}{alias}"] = None
        if self._is_own(value.__name__, file_of(value)):
            self.modules.add(value.__name__)
            for attribute in filter(vars(value).__contains__, attributes):
                rest = [other for other in attributes if other != attribute]
                self._bind(f"{name}.{attribute}", vars(value)[attribute], rest)

    def _add_class(self, owner: type) -> None:
        members = {name: _method(value) for name, value in vars(owner).items()}
        methods = [each for each in members.values() if isinstance(each, FunctionType)]
        methods = [each for each in methods if each.__module__ == owner.__module__]
        if is_dataclass(owner):  # whose generated methods differ between versions of Python
            methods = [m for m in methods if inspect.unwrap(m).__code__.co_filename != "<string>"]
        for method in methods:
            self._lines_of(method, method.__code__.co_filename)
        texts = (_class_text(owner.__name__, lines) for lines in reversed(self.lines.values()))
        fields = inspect.get_annotations(owner)
        self._definitions.append(next(filter(None, texts), f"class {owner.__name__}: {fields}"))
        annotated = [hint for each in methods for hint in each.__annotations__.values()]
        for other in (*owner.__bases__, *fields.values(), *annotated):
            if isinstance(other, type):
                self._named(other)
        for name, value in members.items():
            if any(value is method for method in methods):
                self._named(value)
            elif not name.startswith("_") and name != "fields" and not hasattr(value, "__get__"):
                self._bind(f"{owner.__name__}.{name}", value)


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:12]


def _content_digest(value: Any) -> str:
    import joblib

    try:
        return str(joblib.hash(value))[:12]
    except Exception:  # such as a lock or an open file, which has no content to compare
        return "of unknown content"


def _method(value: Any) -> Any:
    """The function inside a property, or a static or class method."""
    if isinstance(value, staticmethod | classmethod):
        return value.__func__
    return value.fget if isinstance(value, property) else value


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _block(lines: Sequence[str], code: CodeType) -> str:
    if rest := list(lines[code.co_firstlineno - 1 :]):
        with suppress(tokenize.TokenError, SyntaxError):
            return "".join(inspect.getblock(rest)).rstrip()
    steps = [
        (step.opname, sorted(map(repr, value)) if isinstance(value, frozenset) else value)
        for each in _nested(code)
        for step in dis.get_instructions(each)
        if not isinstance(value := step.argval, CodeType)
    ]
    return f"# Python kept no source of {code.co_name}. Its bytecode is {digest_of(repr(steps))}."


def _class_text(name: str, lines: Sequence[str]) -> str:
    with suppress(SyntaxError):
        for node in ast.walk(ast.parse("".join(lines))):
            if isinstance(node, ast.ClassDef) and node.name == name:
                first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
                return "".join(lines[first - 1 : node.end_lineno]).rstrip()
    return ""
