"""`workbench run`: a Hydra application that trains one network, or several with -m."""

import contextlib
import io
import sys

from workbench.cli.arguments import CommandParser
from workbench.config.app import describe
from workbench.config.options import hydra_parser
from workbench.tracking.address import redact


def main(arguments: list[str]) -> int:
    parser = hydra_parser()
    parser.error = CommandParser("run").error  # type: ignore[method-assign]
    options = parser.parse_intermixed_args(arguments)
    if (
        options.help
        or options.hydra_help
        or options.cfg
        or options.info
        or options.shell_completion
    ):
        with contextlib.redirect_stdout(io.StringIO()) as text, contextlib.suppress(SystemExit):
            describe(options)
        sys.stdout.write(redact(text.getvalue()))
        return 0
    from workbench.cli.training import train_many, train_one

    if options.multirun:
        return train_many(options, "run", arguments, report=False)
    return train_one(options, arguments)
