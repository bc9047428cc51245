"""The argument parser that every command starts from."""

import argparse
from pathlib import Path
from typing import NoReturn

from workbench.cli.main import COMMANDS
from workbench.errors import InputError


class CommandParser(argparse.ArgumentParser):
    def __init__(self, command: str, epilog: str | None = None) -> None:
        super().__init__(
            prog=f"workbench {command}",
            description=f"{COMMANDS[command][0].upper()}{COMMANDS[command][1:]}.",
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")

    def add_table_output(self) -> None:
        self.add_argument(
            "-o",
            "--output",
            metavar="OUT",
            type=lambda text: Path(text).expanduser(),
            help="a .csv, .tsv or .parquet file (default: CSV on standard output)",
        )

    def parse_with_store(self, arguments: list[str]) -> argparse.Namespace:
        """Parse for a command that reads the store: `tracking.uri=…` becomes `tracking_uri`."""
        self.epilog = f"{self.epilog or ''}\n\ntracking.uri=URI names another store.".strip()
        prefix = "tracking.uri="
        uris = [word.removeprefix(prefix) for word in arguments if word.startswith(prefix)]
        # Only the plain parser honours --, after which a name may start with a dash.
        parse = self.parse_args if "--" in arguments else self.parse_intermixed_args
        options = parse([w for w in arguments if not w.startswith(prefix)])
        options.tracking_uri = uris[-1] if uris else None
        return options
