"""`workbench fit`: from a table to a model, an error estimate and a report."""

import shlex
from pathlib import Path

from workbench.cli.arguments import CommandParser


def main(arguments: list[str]) -> int:
    parser = CommandParser(
        "fit",
        "examples:\n  workbench fit table.xlsx data.target=strength\n"
        "  workbench fit table.csv split.test=0 fit.effort=4",
    )
    parser.add_argument("file", metavar="FILE", help="a table, or a built-in table's name")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="settings")
    parser.add_argument("--no-report", action="store_true", help="print the verdict alone")
    options = parser.parse_intermixed_args(arguments)

    from workbench.cli.outcomes import command_line, print_outcomes
    from workbench.config.app import typed_request
    from workbench.config.quoting import written
    from workbench.data.builtin import BUILT_IN
    from workbench.fit.findings import findings_of
    from workbench.fit.records import store_models
    from workbench.fit.search import Search
    from workbench.fit.verdict import verdict_of
    from workbench.run import names
    from workbench.sweeps.plan import load_dataset
    from workbench.sweeps.progress import Progress
    from workbench.sweeps.studies import writable_store

    first = options.file
    if not Path(first).is_file() and (first in BUILT_IN or "=" in first):
        source = first if "=" in first else f"data={first}"
    else:
        source = f"data.path={written(first)}"
    request = typed_request([source, *options.overrides])
    dataset = load_dataset(request.spec)
    search = Search(request, dataset, command_line("fit", arguments))
    progress = Progress()
    for note in dataset.notes:
        progress.notice(note.text)
    study = request.execution.study or dataset.name
    with writable_store(request.execution) as store:
        found = search.run(store, study, progress)
        verdict = verdict_of(found, findings_of(found))
        run_ids = store_models(store, found, verdict)
        if options.no_report:
            print(*verdict, sep="\n")
        else:
            from workbench.cli.report import publish

            publish(store, [study])
    print(f"\nThe chosen model:  workbench predict {shlex.quote(study)} FILE")
    print(f"The single model:  workbench predict {run_ids[names.SINGLE]} FILE")
    return print_outcomes([found.outcome])
