"""`workbench fit`: from a table to a model, an error estimate and a report."""

from pathlib import Path
from typing import Any

from workbench.cli.arguments import CommandParser


def main(arguments: list[str]) -> int:
    parser = CommandParser(
        "fit",
        "examples:\n  workbench fit table.xlsx data.target=strength\n"
        "  workbench fit table.csv split.test=0 fit.effort=4\n"
        "  workbench fit sales.csv forecast.horizon=12",
    )
    parser.add_argument("file", metavar="FILE", help="a table, or a built-in table's name")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="settings")
    parser.add_argument("--no-report", action="store_true", help="print the verdict alone")
    options = parser.parse_intermixed_args(arguments)

    from workbench.cli.outcomes import command_line, print_outcomes, print_report, print_verdict
    from workbench.config.app import typed_request
    from workbench.config.compose import shipped_composer
    from workbench.config.quoting import written
    from workbench.fit.forecast.search import ForecastSearch
    from workbench.fit.records import fit_study, forecast_study
    from workbench.fit.search import Search
    from workbench.report.verdict import verdict
    from workbench.sweeps.loading import load_dataset
    from workbench.sweeps.progress import Progress
    from workbench.sweeps.studies import check_hold, writable_store

    first, composer = options.file, shipped_composer()
    if not (Path(first).is_file() or first in composer.options("data")):
        composer.load_plugins(options.overrides)
    if not Path(first).is_file() and (first in composer.options("data") or "=" in first):
        source = first if "=" in first else f"data={first}"
    else:
        source = f"data.path={written(first)}"
    request = typed_request([source, *options.overrides])
    dataset = load_dataset(request.spec)
    check_hold(request.execution, dataset)
    kinds: Any = (ForecastSearch, forecast_study) if dataset.framing else (Search, fit_study)
    search_for, in_study = kinds
    search = search_for(request, dataset, command_line("fit", arguments))
    progress = Progress()
    for note in search.notes:
        progress.notice(note.text)
    study = request.execution.study or dataset.name
    with writable_store(request.execution) as store:
        found, findings, concluded = in_study(store, study, search, request, dataset, progress)
        if options.no_report:
            print_verdict(verdict(findings))
        else:
            from workbench.report.build import publish_report

            print_report(publish_report(store, [concluded.study], concluded.comparisons))
    return print_outcomes([found.outcome])
