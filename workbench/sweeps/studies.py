"""From composed requests to stored runs: what `run`, `sweep` and the Python API share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from workbench.config.app import Launch
from workbench.config.request import Execution, Request
from workbench.data.load import load_datasets
from workbench.errors import InputError
from workbench.run import names
from workbench.sweeps.executors.contract import Executor
from workbench.sweeps.executors.inline import InlineExecutor
from workbench.sweeps.executors.start import start_executor, worker_count
from workbench.sweeps.plan import Loader, Plan, Planned, Planner, plan_requests
from workbench.sweeps.progress import Progress
from workbench.sweeps.runner import Outcome, Runner, trainers_of

if TYPE_CHECKING:
    from workbench.tracking.store import Store


@contextmanager
def writable_store(execution: Execution) -> Iterator["Store"]:
    # Imported this late so that bad input is refused, and workers start, before it loads.
    from workbench.tracking.store import open_store

    with open_store(execution.tracking.uri, create=True) as store:
        yield store


def make_plan(
    requests: Sequence[Request], command: str, progress: Progress, load: Loader = load_datasets
) -> Plan:
    execution = requests[0].execution
    unnamed = replace(execution, study=None)
    if any(replace(other, study=None) != unnamed for other in {r.execution for r in requests}):
        raise InputError("tracking, workers, cluster and report settings cannot be swept.")
    plan = plan_requests(
        requests, Planner(command, min(worker_count(execution), len(requests))), load
    )
    for note in plan.planner.notes:
        progress.notice(note.text)
    return plan


def _run_studies(
    plan: Plan, store: "Store", executor: Executor, progress: Progress
) -> list[Outcome]:
    outcomes = []
    for study, planned in plan.studies.items():
        runner = Runner(store, study, plan.execution, plan.planner.datasets, progress)
        runner.run([job for job, _ in planned.values()], executor)
        outcomes.append(runner.outcome)
    return outcomes


def run_sweep(plan: Plan, progress: Progress, launch: Launch | None) -> list[Outcome]:
    """The latest sweep or fit decides a study's verdict and its chosen model."""
    outcomes = _launch_plan(plan, launch, progress) if launch else _run_plan(plan, progress)
    with writable_store(plan.execution) as store:
        for study in plan.studies:
            if ensemble := store.notes(study).get(names.FIT_RUN):
                store.open_study(study, {names.FIT_RUN: ""})
                progress.notice(
                    f"The ranking now chooses the model of {study}. The ensemble from fit is still "
                    f"there, as run {ensemble}."
                )
    return outcomes


def _run_plan(plan: Plan, progress: Progress) -> list[Outcome]:
    jobs = [job for planned in plan.studies.values() for job, _ in planned.values()]
    executor = start_executor(plan.execution, plan.planner, len(jobs), trainers_of(jobs))
    with closing(executor), writable_store(plan.execution) as store:
        return _run_studies(plan, store, executor, progress)


def run_alone(
    request: Request, command: str, progress: Progress, threads: int
) -> tuple[Outcome, str]:
    """One run, in this process unless a cluster is named. Gives its id too."""
    plan = make_plan([request], command, progress)
    if request.execution.cluster.address:
        (outcome,) = _run_plan(plan, progress)
    else:
        with writable_store(plan.execution) as store:
            executor = InlineExecutor(plan.planner, threads)
            (outcome,) = _run_studies(plan, store, executor, progress)
    (identity,) = plan.studies[outcome.study]
    return outcome, outcome.run_ids[identity]


def launched_job(command: str) -> Callable[[Request], tuple[Outcome, str]]:
    """What each job of a stock Hydra launcher or sweeper runs."""
    return partial(run_alone, command=command, progress=Progress(quiet=True), threads=1)


def _launch_plan(plan: Plan, launch: Launch, progress: Progress) -> list[Outcome]:
    outcomes = []
    for study, planned in plan.studies.items():
        with writable_store(plan.execution) as store:
            runner = Runner(store, study, plan.execution, plan.planner.datasets, progress)
            pending = runner.admit([job for job, _ in planned.values()])
        requests = [planned[job.identity].request for job in pending]
        outcome = runner.outcome
        for request, result in zip(requests, launch(requests) if requests else [], strict=True):
            if isinstance(result, BaseException):
                outcome.failures.append((" ".join(request.overrides), str(result)))
            else:
                outcome.add(result[0])
        outcomes.append(outcome)
    return outcomes


def pending_in(plan: Plan) -> list[Planned]:
    """What a sweep would train. Creates nothing."""
    from workbench.tracking.address import resolve_uri, scheme, sqlite_file
    from workbench.tracking.store import open_store

    uri = resolve_uri(plan.execution.tracking.uri)
    held: dict[str, dict[str, str]] = {}
    if scheme(uri) != "sqlite" or sqlite_file(uri).exists():
        with open_store(uri) as store:
            held = {study: store.identities(study) for study in plan.studies}
    return [
        each
        for study, planned in plan.studies.items()
        for identity, each in planned.items()
        if identity not in held.get(study, {})
    ]
