"""The plug-ins that this process knows: from files, installed packages and the session itself."""

import io
import linecache
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from workbench.plugins.plugin import Kind, Plugin, PluginError, cause_of, user_place, with_line
from workbench.plugins.source import PluginSource, digest_of, file_of, is_users

ENTRY_POINT = "workbench.plugins"
_FILE_MODULE = "__plugins__"  # a file's `__name__`


@dataclass(frozen=True, eq=False)
class Definition:
    kind: Kind
    name: str
    code: Any
    defaults: Mapping[str, Any]
    stop: Mapping[str, Any]
    file: str
    package: str

    def as_it_stands(self) -> Plugin:
        """A notebook may have changed what the code uses since it was defined."""
        source = PluginSource(self.code)
        own = (source.text, self.file, self.package, source.lines, tuple(source.modules))
        return Plugin(self.kind, self.name, digest_of(source.text), *own, held=self.code)


@dataclass
class _Known:
    definitions: dict[tuple[Kind, str], Definition] = field(default_factory=dict)
    # For each loaded file: the content of it and of the neighbours it imported, and its plug-ins.
    files: dict[str, tuple[dict[Path, bytes], list[Definition]]] = field(default_factory=dict)
    has_installed: bool = False
    # What is being loaded, and what it has defined so far.
    file: str = ""
    package: str = ""
    fresh: list[Definition] = field(default_factory=list)


_known = _Known()


def definitions() -> tuple[Definition, ...]:
    return tuple(_known.definitions.values())


def find(kind: Kind, name: str) -> Definition | None:
    """Installed packages are imported only when a name is missed, so others never pay for them."""
    if (kind, name) not in _known.definitions:
        load_installed()
    return _known.definitions.get((kind, name))


def names_of(kind: Kind) -> list[str]:
    return [name for own, name in _known.definitions if own == kind]


def define(
    kind: Kind, name: str, code: Any, defaults: Mapping[str, Any], stop: Mapping[str, Any]
) -> None:
    made = Definition(kind, name, code, defaults, stop, _known.file, _known.package)
    if not (made.file or made.package):
        made.as_it_stands()  # reads the source while it is still what was run
        _known.definitions[kind, name] = made
    elif any((other.kind, other.name) == (kind, name) for other in _known.fresh):
        raise PluginError(f"The {kind} {name} is defined twice.")
    else:
        _known.fresh.append(made)


@contextmanager
def _loading(file: str = "", package: str = "") -> Iterator[list[Definition]]:
    """Holds definitions back, so that a file that fails half-way defines nothing."""
    before = _known.file, _known.package, _known.fresh
    _known.file, _known.package, _known.fresh = file, package, []
    try:
        yield _known.fresh
        for definition in _known.fresh:
            definition.as_it_stands()
    finally:
        _known.file, _known.package, _known.fresh = before


def load_installed() -> None:
    if _known.has_installed:
        return
    _known.has_installed = True
    for entry in entry_points(group=ENTRY_POINT):
        package = entry.dist.name if entry.dist else entry.name
        try:
            with _loading(package=package) as found:
                entry.load()
        except (Exception, SystemExit) as error:
            lines = _lines_behind(error, entry.module.partition(".")[0])
            message = f"The plug-ins of {package} cannot be loaded: {cause_of(error)}"
            warnings.warn(with_line(message, user_place(error, lines), lines), stacklevel=1)
            continue
        for made in found:
            other = _known.definitions.setdefault((made.kind, made.name), made)
            if other is not made and other.package:
                message = (
                    f"{package} also has a {made.kind} {made.name}; {other.package}'s is used."
                )
                warnings.warn(message, stacklevel=1)


def load_files(names: Iterable[str]) -> list[Definition]:
    """Runs each file, unless this process has run it as it is now. Gives what they define."""
    found: dict[tuple[Kind, str], Definition] = {}
    for file in dict.fromkeys(map(_resolved, names)):
        contents, defined = _known.files.get(file, ({}, []))
        if not contents or any(_content(path) != old for path, old in contents.items()):
            contents, defined = _known.files[file] = _run(Path(file))
        _known.definitions = {k: d for k, d in _known.definitions.items() if d.file != file}
        for made in defined:
            if (other := found.setdefault((made.kind, made.name), made)) is not made:
                raise PluginError(f"{other.file} and {file} both define a {made.kind} {made.name}.")
    _known.definitions |= found
    return list(found.values())


def _resolved(name: str) -> str:
    path = Path(name).expanduser()
    if not path.is_file():
        raise PluginError(f"plugins: there is no file {name}.")
    if path.suffix.lower() != ".py":
        raise PluginError(f"plugins needs a Python file, ending in .py; found {name}.")
    return str(path.resolve())


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _run(path: Path) -> tuple[dict[Path, bytes], list[Definition]]:
    """As a script would, it can import its neighbours. They are forgotten, to be read afresh."""
    file, contents = str(path), {path: path.read_bytes()}
    module = ModuleType(_FILE_MODULE)
    module.__file__ = file
    imported = set(sys.modules)
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(path.parent))
    # Python would take a neighbour's bytecode for current after a quick edit of the same length.
    was_set, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        text = decode_source(contents[path])
        linecache.cache[file] = (len(text), None, io.StringIO(text).readlines(), file)
        with _loading(file=file) as defined:
            exec(compile(text, file, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        lines = _lines_behind(error)
        message = f"{path.name} cannot be loaded: {cause_of(error)}"
        raise PluginError(with_line(message, user_place(error, lines), lines)) from error
    finally:
        sys.path.remove(str(path.parent))
        sys.dont_write_bytecode = was_set
        del sys.modules[_FILE_MODULE]
        for name in sys.modules.keys() - imported:
            origin = file_of(sys.modules[name]) or ""
            beside = origin.endswith(".py") and Path(origin).is_relative_to(path.parent)
            if beside and is_users(origin):
                contents.setdefault(Path(origin), _content(Path(origin)))
                del sys.modules[name]
    if not defined:
        raise PluginError(
            f"{path.name} defines no plug-in. Put @plugins.trainer, @plugins.init, "
            "@plugins.metric or @plugins.table above a function."
        )
    return contents, defined


def _lines_behind(error: BaseException, package: str = "") -> dict[str, list[str]]:
    """The user's files, or a package's, that the error came through."""
    files = [error.filename or ""] if isinstance(error, SyntaxError) else []
    trace = error.__traceback__
    while trace:
        file, module = trace.tb_frame.f_code.co_filename, trace.tb_frame.f_globals.get("__name__")
        if is_users(file) or str(module).partition(".")[0] == package:
            files.append(file)
        trace = trace.tb_next
    return {file: linecache.getlines(file) for file in files}
