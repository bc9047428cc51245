"""Compiles and starts a plug-in that is written as the built-in trainers are."""

from collections.abc import Iterator
from functools import lru_cache
from types import FunctionType
from typing import Any

from numba import NumbaError

from workbench.engine.native.compiler import Kernel, inlined, load_kernels
from workbench.engine.native.structs import Struct
from workbench.engine.network import Network
from workbench.plugins.plugin import Plugin, PluginError


def plugin_step(plugin: Plugin) -> Kernel:
    return _step(plugin, plugin.code)


@lru_cache(maxsize=32)
def _step(plugin: Plugin, owner: Any) -> Kernel:
    """It is compiled in each process: the cache's folder stands for the engine's source alone."""
    load_kernels()
    hints = [*owner.step.__annotations__.values(), None, None, None][:4]
    is_state = isinstance(hints[0], type) and issubclass(hints[0], Struct)
    if not is_state or hints[1:] != [Network, int, None] or owner.step.__code__.co_argcount != 3:
        raise plugin.fault("needs the method step(self, state: ITS_STRUCT, net: Network) -> int")
    try:
        step = Kernel(_with_helpers_inlined(owner.step, plugin, {}), owner)
        step.load(cached=False)
    except NumbaError as error:
        raise _refusal(plugin, error) from error
    except Exception as error:
        raise plugin.failure(error) from error
    return step


def _with_helpers_inlined(
    function: FunctionType, plugin: Plugin, copies: dict[FunctionType, FunctionType]
) -> FunctionType:
    """A copy that belongs to no module, since Numba would try to import that."""
    names = {**function.__globals__, "__name__": None}
    copy = FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)
    copy.__annotations__ = function.__annotations__
    copies[function] = copy
    for name, helper in _helpers(function, plugin):
        if helper not in copies:
            inlined(_with_helpers_inlined(helper, plugin, copies))
        names[name] = copies[helper]
    return copy


def _helpers(function: FunctionType, plugin: Plugin) -> Iterator[tuple[str, FunctionType]]:
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        if isinstance(value, FunctionType) and value.__code__.co_filename in plugin.lines:
            yield name, value


def _refusal(plugin: Plugin, error: NumbaError) -> PluginError:
    """Numba's messages run to pages. Their first lines say what it could not compile."""
    lines = [line.strip() for line in str(error).partition("\nDuring:")[0].splitlines()]
    said = [line for line in lines if line and not line.startswith("Failed in")]
    cause = " ".join(said[:2]).partition(' File "')[0].rstrip(".")
    known = error.loc and error.loc.filename in plugin.lines
    place = (error.loc.filename, error.loc.line) if known else None
    return plugin.fault(f"cannot be compiled: {cause}", place)


def plugin_state(plugin: Plugin, trainer: Any, net: Network) -> Struct:
    """Compiled code would read any other object's memory as if it were the state."""
    with plugin.running():
        state: Struct = trainer.start(net)
    wanted = next(iter(trainer.step.__annotations__.values()))
    if not isinstance(state, wanted):
        raise plugin.fault(f"must return a {wanted.__name__} from start")
    if unset := [name for name in wanted.pointers() if name not in vars(state)]:
        raise plugin.fault(f"must give its state's {unset[0]} a value in start")
    return state
