"""`workbench report`: a study's verdict and page, from the store alone."""

from functools import partial

from workbench.cli.arguments import CommandParser


def main(arguments: list[str]) -> int:
    parser = CommandParser("report")
    parser.add_argument("study", nargs="*", help="the latest one by default; several are compared")
    parser.add_argument(
        "--hold",
        action="append",
        default=[],
        metavar="COLUMN=VALUE",
        help="hold an input at this value in the response curves; may be repeated",
    )
    parser.add_force("files of the report that you have edited")
    options = parser.parse_with_store(arguments)

    from workbench.analysis.study import Study
    from workbench.cli.outcomes import print_report
    from workbench.report.build import publish_report
    from workbench.sweeps.stored_run import table_from_file
    from workbench.tracking.store import open_store

    with open_store(options.tracking_uri) as store:
        chosen = dict.fromkeys(options.study or [store.latest_study()])
        studies = [Study(name, store, partial(table_from_file, store)) for name in chosen]
        print_report(publish_report(store, studies, hold=options.hold, force=options.force))
    return 0
