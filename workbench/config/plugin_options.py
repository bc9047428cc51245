"""Plug-ins in the config: as options of Hydra's groups, and as parts of a spec."""

from collections.abc import Iterable, Iterator
from typing import Any

from hydra.core.config_store import ConfigStore

from workbench.data.spec import DataSpec
from workbench.errors import InputError
from workbench.plugins import registry
from workbench.plugins.plugin import GROUPS
from workbench.plugins.registry import Definition

_SEARCH_EPOCHS = 100
# The settings that a table shares with the built-in ones. The others say how to use any table.
_OF_GENERATED_TABLES = ("rows", "noise", "bits")
_offered: set[Definition] = set()


def plugin_files(value: Any) -> list[str]:
    """From the value of `plugins`."""
    return [str(name) for name in (value if isinstance(value, list | tuple) else [value]) if name]


def offer_plugins() -> tuple[Definition, ...]:
    """Has Hydra list exactly those that are known now, and gives them."""
    known, store = registry.definitions(), ConfigStore.instance()
    for gone in _offered.difference(known):
        for group, *_ in _options(gone):
            store.repo[group].pop(f"{gone.name}.yaml", None)
    for new in set(known) - _offered:
        for group, package, node in _options(new):
            store.store(new.name, node, group, package, "plug-in")
    _offered.clear()
    _offered.update(known)
    return known


def _options(plugin: Definition) -> Iterator[tuple[str, str | None, dict[str, Any]]]:
    """Each group that it joins, with the package and the content that a YAML file would have."""
    own = {"name": plugin.name, **plugin.defaults}
    if plugin.kind == "trainer":
        own["weight_decay"] = 0.0
        yield "trainer", "_global_", {"trainer": own, "stop": dict(plugin.stop)}
        yield "search", None, {"trainer": own, "epochs": _SEARCH_EPOCHS}
    elif plugin.kind in GROUPS:
        yield GROUPS[plugin.kind], None, own


def check_table_settings(table: Definition) -> None:
    for key in table.defaults:
        if hasattr(DataSpec, key) and key not in _OF_GENERATED_TABLES:
            raise InputError(f"data.{key} exists already. Rename that setting of {table.name}.")


def metrics_in_use(from_files: Iterable[Definition]) -> list[Definition]:
    """Installing a package must not retrain every study, so its metrics wait to be asked for."""
    known = (each for each in registry.definitions() if each.kind == "metric")
    return [each for each in known if each in from_files or not (each.file or each.package)]
