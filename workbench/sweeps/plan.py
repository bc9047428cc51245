"""Reads what a sweep's requests name, and sorts their jobs into studies."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from workbench.config.request import Execution, Request
from workbench.data.load import load_datasets
from workbench.data.spec import DataSpec
from workbench.data.table import Dataset
from workbench.run.job import Job
from workbench.run.spec import RunSpec
from workbench.sweeps.planner import Planner
from workbench.sweeps.start import adopt, read_start

Loader = Callable[[list[DataSpec], tuple[str, ...]], dict[DataSpec, Dataset]]


def _reserved(specs: Iterable[RunSpec]) -> tuple[str, ...]:
    """The columns that say which part a row is in, and so are not inputs."""
    return tuple({spec.split.column: None for spec in specs if spec.split.column})


def load_dataset(spec: RunSpec) -> Dataset:
    return load_datasets([spec.data], _reserved([spec]))[spec.data]


class Planned(NamedTuple):
    job: Job
    request: Request


@dataclass
class Plan:
    planner: Planner
    execution: Execution
    # By study, then by identity, so that duplicates collapse.
    studies: dict[str, dict[str, Planned]] = field(default_factory=dict)


def plan_requests(
    requests: Sequence[Request], planner: Planner, load: Loader = load_datasets
) -> Plan:
    uri = requests[0].execution.tracking.uri
    starts = {init: read_start(init, uri) for init in {request.spec.init for request in requests}}
    specs = [
        adopt(request.spec, start) if (start := starts[request.spec.init]) else request.spec
        for request in requests
    ]
    datasets = load(list({spec.data: None for spec in specs}), _reserved(specs))
    # Tables that differ only in their choice of inputs would say much the same.
    for dataset in {(d.table, d.targets): d for d in reversed(datasets.values())}.values():
        planner.notes |= dict.fromkeys(dataset.notes)
    plan = Plan(planner, requests[0].execution)
    for request, spec in zip(requests, specs, strict=True):
        dataset = datasets[spec.data]
        job = planner.job(spec, dataset, starts[spec.init])
        jobs = plan.studies.setdefault(request.execution.study or dataset.name, {})
        jobs.setdefault(job.identity, Planned(job, request))
    return plan
