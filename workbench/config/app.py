"""The Hydra application behind `run` and `sweep`."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from hydra._internal.hydra import Hydra
from hydra._internal.utils import _run_hydra
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from workbench.config.compose import (
    ROOT_CONFIG,
    Composer,
    job_tree,
    make_loader,
    plain_errors,
    shipped_composer,
)
from workbench.config.experiment import ExperimentFile
from workbench.config.grid import Grid
from workbench.config.options import hydra_parser
from workbench.config.other_sweepers import other_sweeper, returned, sweep_with
from workbench.config.quoting import NAME_LIST_KEYS, quote_override
from workbench.config.request import Request
from workbench.config.validate import Validator
from workbench.errors import InputError
from workbench.folders import CONF

# Runs requests through a stock Hydra launcher, and gives each one's result or exception.
Launch = Callable[[Sequence[Request]], list[Any]]


@dataclass
class HydraTask:
    """What Hydra calls: with one config for a job, or through our sweeper with all of them."""

    run_one: Callable[[Request], Any]
    run_many: Callable[[list[Request], Launch | None], Any] | None = None
    experiment: ExperimentFile = field(default_factory=ExperimentFile)
    overrides: Sequence[str] = ()
    composer: Composer = field(default_factory=shipped_composer)
    # Concludes a sweep from what `run_one` gave another sweeper. Without it, those are refused.
    conclude: Callable[[list[Any]], Any] | None = None

    def __call__(self, config: DictConfig) -> Any:
        return _run_job(self.run_one, config)


def _run_job(run_one: Callable[[Request], Any], config: DictConfig) -> Any:
    return run_one(Validator().request(job_tree(config, resolve=True)))


def _caught(task: HydraTask, config: DictConfig) -> Any:
    """Hydra would print a failed job's overrides, passwords included, before the message."""
    try:
        return task(config)
    except Exception as error:
        return error


def sweep(
    context: HydraContext, task: HydraTask, config: DictConfig, params: Mapping[str, Any]
) -> Any:
    """The sweeper's work. `params` is Hydra's usual `hydra.sweeper.params`."""
    defaults = [quote_override(f"{key}={value}") for key, value in params.items()]
    defaults += task.experiment.overrides
    grid = Grid(context.config_loader, task.overrides, defaults, task.experiment.choices)
    requests = task.composer.requests(grid)
    run_one = task.run_one

    def launch(pending: Sequence[Request]) -> list[Any]:
        launcher = Plugins.instance().instantiate_launcher(
            context, lambda job_config: _run_job(run_one, job_config), config
        )
        jobs = launcher.launch([request.overrides for request in pending], initial_job_idx=0)
        return list(map(returned, jobs))

    # Per-job callbacks need Hydra's per-job machinery, as other launchers do.
    stock = config.hydra.runtime.choices["hydra/launcher"] != "basic" or config.hydra.callbacks
    assert task.run_many, "a multirun needs run_many"
    return task.run_many(requests, launch if stock else None)


def multirun_options(overrides: list[str]) -> argparse.Namespace:
    return hydra_parser().parse_args(["--multirun", "--", *overrides])


def describe(options: argparse.Namespace) -> None:
    """Answer --help, --cfg, --info and their like, as Hydra does."""
    options.overrides = list(map(quote_override, options.overrides))
    if options.cfg:
        composer = _composer(options)
        own = [line for line in options.overrides if not _is_hydras(line)]
        _check_single(composer, own)
    _run_hydra(options, hydra_parser(), _run_job, str(CONF), ROOT_CONFIG)  # type: ignore[arg-type]


def _is_hydras(line: str) -> bool:
    return line.lstrip("+~").startswith(("hydra.", "hydra/"))


def has_own_configs(options: argparse.Namespace) -> bool:
    return bool(options.config_dir or options.config_path or options.config_name)


def _composer(options: argparse.Namespace) -> Composer:
    if not has_own_configs(options):
        return shipped_composer()
    loader = make_loader(options.config_dir, options.config_path)
    return Composer(loader, options.config_name or ROOT_CONFIG)


def typed_request(overrides: list[str]) -> Request:
    """The one job that overrides, as people type them, make of the shipped configs."""
    with plain_errors():
        return _check_single(shipped_composer(), list(map(quote_override, overrides)))


def _check_single(composer: Composer, overrides: list[str]) -> Request:
    for line in overrides:
        if Grid(composer.loader, [line]).is_sweep:
            key = line.partition("=")[0]
            listed = key in (*NAME_LIST_KEYS, "network.hidden", "network.activation")
            as_list = f", or write {key}=[A,B] for a list" if listed else ""
            raise InputError(f"{key} has several values. Use workbench sweep to try each{as_list}.")
    return composer.requests(Grid(composer.loader, overrides))[0]


def start(options: argparse.Namespace, task: HydraTask) -> Any:
    """Run the task under Hydra. Gives what `run_one`, `run_many` or `conclude` returned."""
    lines = list(map(quote_override, options.overrides))
    task.composer = composer = _composer(options)
    task.overrides = own = [line for line in lines if not _is_hydras(line)]
    hydra = Hydra("workbench", composer.loader)
    with plain_errors():
        if not options.multirun:
            _check_single(composer, own)
            result = hydra.run(composer.config_name, partial(_caught, task), lines).return_value
            if isinstance(result, Exception):
                raise result
            return result
        hydras = [line for line in lines if _is_hydras(line)]
        if not (sweeper := other_sweeper(hydras)):
            # Hydra's first composition would reject a setting that only some trainers have.
            return hydra.multirun(composer.config_name, task, [*hydras, "hydra.mode=MULTIRUN"])
        if task.experiment.choices or not task.conclude:
            what = "an experiment's cases or zip" if task.conclude else "a dry run or a DataFrame"
            raise InputError(f"hydra/sweeper={sweeper} cannot be used with {what}.")
        own = [*task.experiment.overrides, *own]
        results = sweep_with(sweeper, composer, partial(_run_job, task.run_one), own, hydras)
    return task.conclude(results)
