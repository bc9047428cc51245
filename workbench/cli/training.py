"""Wires the Hydra application to the runner, for `run` and `sweep`."""

import argparse
from collections import Counter

from workbench.cli.outcomes import command_line, print_outcomes, print_run
from workbench.config.app import HydraTask, Launch, start
from workbench.config.experiment import ExperimentFile
from workbench.config.request import Request
from workbench.sweeps.executors.start import worker_count
from workbench.sweeps.plan import Plan
from workbench.sweeps.progress import Progress
from workbench.sweeps.studies import (
    launched_job,
    make_plan,
    pending_in,
    run_alone,
    run_sweep,
    writable_store,
)
from workbench.tracking.address import redact


def train_one(options: argparse.Namespace, arguments: list[str]) -> int:
    progress = Progress()

    def run_one(request: Request) -> int:
        command, execution = command_line("run", arguments), request.execution
        outcome, run_id = run_alone(request, command, progress, worker_count(execution))
        if outcome.skipped:
            progress.notice("The study already holds this run; `workbench rerun` trains it again.")
        with writable_store(execution) as store:
            found = store.find_run(run_id)
        if found:
            print_run(*found)
        return print_outcomes([outcome]) if outcome.failures else 0

    status: int = start(options, HydraTask(run_one))
    return status


def train_many(
    options: argparse.Namespace,
    name: str,
    arguments: list[str],
    *,
    experiment: ExperimentFile | None = None,
    report: bool,
    dry_run: bool = False,
) -> int:
    command, progress = command_line(name, arguments), Progress()

    def run_many(requests: list[Request], launch: Launch | None) -> int:
        plan = make_plan(requests, command, progress)
        if plan.execution.report.hold:
            from workbench.analysis.diagnostics.hold import parse_hold

            for dataset in plan.planner.datasets.values():
                parse_hold(plan.execution.report.hold, dataset.table)
        if dry_run:
            _list_pending(plan, progress)
            return 0
        outcomes = run_sweep(plan, progress, launch)
        if report:
            from workbench.cli.report import publish

            with writable_store(plan.execution) as store:
                for outcome in outcomes:
                    publish(store, [outcome.study])
        return print_outcomes(outcomes)

    status = start(
        options, HydraTask(launched_job(command), run_many, experiment or ExperimentFile())
    )
    # Another sweeper gives what its jobs returned, having raised any failure itself.
    return status if isinstance(status, int) else 0


def _list_pending(plan: Plan, progress: Progress) -> None:
    everything = [each.request for planned in plan.studies.values() for each in planned.values()]
    uses = Counter(line for request in everything for line in request.overrides)
    pending = pending_in(plan)
    for job, request in pending:
        swept = [line for line in request.overrides if uses[line] < len(everything)]
        print(redact(" ".join(swept)) or job.setup.label)
    stored = len(everything) - len(pending)
    progress.notice(f"{len(pending):,} runs would train; {stored:,} are already stored.")
