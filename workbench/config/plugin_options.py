"""Plug-ins in the config: as options of Hydra's groups, and as parts of a spec."""

from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import Any, get_type_hints

from hydra.core.config_store import ConfigStore

from workbench.config.advice import advise_value
from workbench.data.spec import DataSpec
from workbench.errors import InputError
from workbench.metrics import RANKINGS
from workbench.plugins import registry
from workbench.plugins.plugin import GROUPS, Kind, Plugin
from workbench.plugins.registry import Definition

TypedSettings = Mapping[str, tuple[Any, Any]]  # the annotation of each, and its unchecked value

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


class PluginsInUse:
    """Each plug-in as it stood when a command first used it."""

    def __init__(self) -> None:
        self._version = cache(Definition.as_it_stands)
        self.metrics = cache(self._metrics)

    def take(
        self,
        key: str,
        kind: Kind,
        name: str,
        built_in: Collection[str],
        given: dict[str, Any],
        common: Collection[str] = (),
    ) -> tuple[Plugin, TypedSettings]:
        """Takes its settings out of `given`, but none that are `common` to its kind."""
        stored, found = given.pop("version", None), registry.find(kind, name)
        if found and stored in (None, self._version(found).version):
            return self._version(found), _own_settings(found, given)
        if stored is None:
            known = [*built_in, *registry.names_of(kind)]
            raise InputError(f"{key} cannot be {name}. {advise_value(name, known)}")
        # A stored config names a version that is not loaded, so only its values say their types.
        own = {setting: given.pop(setting) for setting in list(given) if setting not in common}
        typed = {k: (type(v) if type(v) in (float, int, bool) else str, v) for k, v in own.items()}
        return Plugin(kind, name, str(stored)), typed

    def _metrics(self, files: tuple[str, ...], rank_by: str) -> tuple[Plugin, ...]:
        """A package's count only when they rank, or installing it would retrain every study."""
        of_session = (each for each in registry.definitions() if not (each.file or each.package))
        used = [
            each for each in (*registry.load_files(files), *of_session) if each.kind == "metric"
        ]
        if rank_by not in RANKINGS:
            if not (ranking := registry.find("metric", rank_by)):
                advice = advise_value(rank_by, [*RANKINGS, *registry.names_of("metric")])
                raise InputError(f"report.rank_by cannot be {rank_by}. {advice}")
            used.append(ranking)
        by_name = {each.name: each for each in reversed(used)}
        return tuple(self._version(by_name[name]) for name in sorted(by_name))


def _own_settings(plugin: Definition, given: dict[str, Any]) -> TypedSettings:
    for name in plugin.defaults if plugin.kind == "table" else ():
        if hasattr(DataSpec, name) and name not in _OF_GENERATED_TABLES:
            raise InputError(f"data.{name} exists already. Rename that setting of {plugin.name}.")
    is_compiled = isinstance(plugin.code, type)
    hints = get_type_hints(plugin.code, include_extras=True) if is_compiled else {}
    return {
        name: (hints.get(name, type(usual)), given.pop(name, usual))
        for name, usual in plugin.defaults.items()
    }
