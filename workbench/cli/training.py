"""Wires the Hydra application to the runner, for `run` and `sweep`."""

import argparse
from collections import Counter
from collections.abc import Sequence

from workbench.api.sweep import swept_and_reported
from workbench.cli.outcomes import command_line, print_outcomes, print_report, print_run
from workbench.config.app import HydraTask, Launch, has_own_configs, start
from workbench.config.experiment import ExperimentFile
from workbench.config.request import Request
from workbench.sweeps.plan import Plan
from workbench.sweeps.progress import Progress
from workbench.sweeps.studies import (
    Launched,
    launched_job,
    make_plan,
    pending_in,
    run_alone,
)
from workbench.tracking.address import redact


def train_one(options: argparse.Namespace, arguments: list[str]) -> int:
    progress = Progress()

    named = any(line.lstrip("+~").startswith(("trainer", "hydra")) for line in options.overrides)
    overrides = None if has_own_configs(options) or named else options.overrides

    def run_one(request: Request) -> int:
        command = command_line("run", arguments)
        outcome, run, findings = run_alone(request, command, progress, overrides)
        if outcome.skipped:
            progress.notice("The study already holds this run; `workbench rerun` trains it again.")
        print_run(outcome.study, run, findings)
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

    def run_many(
        requests: list[Request], launch: Launch | None, jobs: Sequence[Launched] = ()
    ) -> int:
        plan = make_plan(requests, command, "sweep", progress)
        if dry_run:
            _list_pending(plan, progress)
            return 0
        with swept_and_reported(plan, progress, launch, report=report) as (_, outcomes, reports):
            for written in reports:
                print_report(written)
        for outcome in outcomes:
            outcome.claim(job.outcome for job in jobs if job.outcome.study == outcome.study)
        return print_outcomes(outcomes)

    def conclude(jobs: list[Launched]) -> int:
        return run_many([job.request for job in jobs], None, jobs)

    task = HydraTask(launched_job(command), run_many, experiment or ExperimentFile())
    task.conclude = None if dry_run else conclude
    status: int = start(options, task)
    return status


def _list_pending(plan: Plan, progress: Progress) -> None:
    everything = [each.request for planned in plan.studies.values() for each in planned.values()]
    uses = Counter(line for request in everything for line in request.overrides)
    pending = pending_in(plan)
    for job, request, _ in pending:
        swept = [line for line in request.overrides if uses[line] < len(everything)]
        print(redact(" ".join(swept)) or job.setup.label)
    stored = len(everything) - len(pending)
    progress.notice(f"{len(pending):,} runs would train; {stored:,} are already stored.")
