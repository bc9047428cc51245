"""Hydra's value overrides on plain dictionaries, a hundred times faster than on OmegaConf's."""

from collections.abc import Iterator
from typing import Any

from workbench.config.grid import Setting
from workbench.errors import InputError

Tree = dict[str, Any]
_ABSENT = object()


class UnknownKeyError(KeyError):
    pass


def leaf_keys(tree: Tree, prefix: str = "") -> Iterator[str]:
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from leaf_keys(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}"


def applied(tree: Tree, setting: Setting) -> Tree:
    """A copy with the setting applied, sharing every branch that it leaves alone."""
    return _applied(tree, setting.key.split("."), setting)


def _applied(tree: Tree, path: list[str], setting: Setting) -> Tree:
    name, *rest = path
    old = tree.get(name, _ABSENT)
    adding = setting.prefix.startswith("+")
    if old is _ABSENT and not adding:
        raise UnknownKeyError(setting.key)
    if rest:
        if not (isinstance(old, dict) or adding):
            raise UnknownKeyError(setting.key)
        return {**tree, name: _applied(old if isinstance(old, dict) else {}, rest, setting)}
    if setting.prefix == "~":
        if old is None or setting.value not in (None, old):
            raise InputError(f"Cannot apply {setting.line}: {setting.key} is {old or 'unset'}.")
        return {key: value for key, value in tree.items() if key != name}
    taken = old not in (_ABSENT, None, "???")
    if setting.prefix == "+" and taken and not isinstance(setting.value, dict | list):
        raise InputError(f"{setting.key} exists already; write {setting.line[1:]} without the +.")
    return {**tree, name: _merged(old, setting.value)}


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {name: _merged(old.get(name), value) for name, value in new.items()}
    return new
