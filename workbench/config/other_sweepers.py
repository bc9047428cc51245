"""A sweep whose runs are picked by one of Hydra's other sweepers, such as Optuna's."""

from collections.abc import Callable, Sequence
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn
from hydra.errors import MissingConfigException
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from workbench.config.compose import Composer
from workbench.config.grid import Grid
from workbench.errors import InputError
from workbench.run.names import REPLICATE_KEYS

_CHOICE = "hydra/sweeper="
# Their values are not better or worse, only luckier or easier.
_NEVER_OPTIMISED = (*REPLICATE_KEYS, "data", "data.path", "data.target")


def returned(job: JobReturn) -> Any:
    """Its result or its exception. Hydra's getter would print a failed job's passwords."""
    return job._return_value


def other_sweeper(lines: Sequence[str]) -> str | None:
    names = [line.removeprefix(_CHOICE) for line in lines if line.startswith(_CHOICE)]
    return names[-1] if names and names[-1] != "workbench" else None


def sweep_with(
    name: str,
    composer: Composer,
    task: Callable[[DictConfig], Any],
    overrides: Sequence[str],
    hydras: Sequence[str],
) -> list[Any]:
    """What each job returned. Hydra's own multirun gives that for its basic sweeper alone."""
    lines = list({line.partition("=")[0]: line for line in overrides}.values())
    composer.load_plugins(lines)  # since Hydra composes these jobs itself
    if name != "basic":
        lines = _to_optimise(name, composer, lines)
    try:
        config = composer.loader.load_configuration(
            composer.config_name, [*lines, *hydras, "hydra.mode=MULTIRUN"], RunMode.MULTIRUN
        )
    except MissingConfigException as error:
        if error.missing_cfg_file != f"hydra/sweeper/{name}":
            raise
        advice = "pip install hydra-optuna-sweeper" if name == "optuna" else "its Hydra plug-in"
        raise InputError(f"The sweeper {name} is not installed; it takes {advice}.") from error
    callbacks = Callbacks(config)
    sweeper: Any = Plugins.instance().instantiate_sweeper(
        hydra_context=HydraContext(composer.loader, callbacks), task_function=task, config=config
    )
    # Hydra's plug-ins are thin shells, each round a sweeper that is slow to import.
    launcher = getattr(sweeper, "sweeper", sweeper).launcher
    launch = launcher.launch
    results: list[Any] = []

    def recorded(*arguments: Any, **options: Any) -> Sequence[JobReturn]:
        jobs: Sequence[JobReturn] = launch(*arguments, **options)
        results.extend(map(returned, jobs))
        for error in (result for result in results if isinstance(result, BaseException)):
            raise error
        return jobs

    launcher.launch = recorded
    callbacks.on_multirun_start(config=config, config_name=composer.config_name)
    sweeper.sweep(arguments=lines)
    callbacks.on_multirun_end(config=config, config_name=composer.config_name)
    if not results:
        raise InputError(f"The sweeper {name} asked for no runs.")
    return results


def _to_optimise(name: str, composer: Composer, lines: Sequence[str]) -> list[str]:
    """The overrides, with int(…) round the intervals of whole numbers."""
    by_key = {line.partition("=")[0].lstrip("+~"): line for line in lines}
    if "samples" in by_key:
        raise InputError(f"With {_CHOICE}{name}, write hydra.sweeper.n_trials in place of samples.")
    for key in by_key.keys() & _NEVER_OPTIMISED:
        if Grid(composer.loader, [by_key[key]]).is_sweep:
            raise InputError(
                f"{_CHOICE}{name} would search for the luckiest {key}. Give it one value, or drop "
                "the sweeper and use samples=N, which runs every point on each."
            )
    # The lists of values may multiply to a great many jobs, and bear on no setting's type.
    bearing = [
        line
        for key, line in by_key.items()
        if composer.options(key) or Grid(composer.loader, [line]).size == 1
    ]
    whole = composer.whole_keys(Grid(composer.loader, bearing))
    return [
        f"{line.replace('=', '=int(', 1)})" if key in whole else line
        for key, line in by_key.items()
    ]
