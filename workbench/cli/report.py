"""`workbench report`: a study's verdict and page, from the store alone."""

import re
import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

from workbench.cli.arguments import CommandParser

if TYPE_CHECKING:
    from workbench.tracking.store import Store

_WIDEST = 100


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
    options = parser.parse_with_store(arguments)

    from workbench.tracking.store import open_store

    with open_store(options.tracking_uri) as store:
        publish(store, options.study or [store.latest_study()], hold=options.hold)
    return 0


def publish(store: "Store", study_names: Sequence[str], *, hold: Sequence[str] = ()) -> None:
    """Write and store the report, and print its verdict and path."""
    from workbench.report.build import publish_report

    written = publish_report(store, study_names, hold=hold)
    width = min(shutil.get_terminal_size().columns, _WIDEST)
    for sentence in written.verdict:
        # A terminal would obey control characters in a column's name.
        text = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", sentence)
        if sys.stdout.isatty():
            text = textwrap.fill(text, width, break_on_hyphens=False) + "\n"
        print(text)
    print(f"Report: {written.page}")
