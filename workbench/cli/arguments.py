"""The argument parser that every command starts from."""

import argparse
import re
from pathlib import Path
from typing import NoReturn

from workbench.cli.main import COMMANDS
from workbench.errors import InputError

_DASHED_NAME = re.compile(r"-[^-fhno]")  # -f, -h, -n and -o are options
_TABLE_HELP = "a .csv, .xlsx, .tsv or .parquet file (default: CSV on standard output)"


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

    def add_table_output(self, text: str = _TABLE_HELP) -> None:
        self.add_argument(
            "-o",
            "--output",
            metavar="OUT",
            type=lambda text: Path(text).expanduser(),
            help=text,
        )
        self.add_force()

    def add_force(self, what: str = "OUT even if it is your own file, or has been edited") -> None:
        self.add_argument("--force", action="store_true", help=f"replace {what}")

    def parse_with_store(self, arguments: list[str]) -> argparse.Namespace:
        """Parse for a command that reads the store: `tracking.uri=…` becomes `tracking_uri`."""
        self.epilog = f"{self.epilog or ''}\n\ntracking.uri=URI names another store.".strip()
        prefix = "tracking.uri="
        uris = [word.removeprefix(prefix) for word in arguments if word.startswith(prefix)]
        # Only the plain parser honours --, after which a name may start with a dash.
        parse = self.parse_args if "--" in arguments else self.parse_intermixed_args
        words = [word for word in arguments if not word.startswith(prefix)]
        # Or such a name comes first. Behind a space, argparse does not take it for an option.
        if dashed := bool(words and _DASHED_NAME.match(words[0])):
            words[0] = f" {words[0]}"
        options = parse(words)
        if dashed:
            for key, value in vars(options).items():
                if value == words[0]:
                    setattr(options, key, value[1:])
                elif isinstance(value, list) and words[0] in value:
                    value[0] = words[0][1:]
        options.tracking_uri = uris[-1] if uris else None
        return options
