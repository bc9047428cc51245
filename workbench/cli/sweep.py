"""`workbench sweep`: a Hydra multirun, then the verdict and the report."""

from workbench.cli.arguments import CommandParser
from workbench.config.experiment import experiment_names, split_experiment


def main(arguments: list[str]) -> int:
    parser = CommandParser(
        "sweep",
        f"experiments: {', '.join(experiment_names())}\n\nexamples:\n  workbench sweep depth\n"
        '  workbench sweep data.path=table.csv network.hidden=4,10,4-4 "seed=range(30)"',
    )
    parser.usage = "workbench sweep [EXPERIMENT] [KEY=VALUE[,VALUE ...] ...] [options]"
    parser.add_argument(
        "overrides", nargs="*", metavar="EXPERIMENT, KEY=VALUE",
        help="a shipped experiment or a YAML file, and settings to fix or sweep",
    )  # fmt: skip
    parser.add_argument("--dry-run", action="store_true", help="list what would run")
    parser.add_argument("--no-report", action="store_true", help="skip the verdict and the report")
    parser.add_argument("--config-dir", "-cd", metavar="DIR", help="a folder of your own configs")
    parser.add_argument("--config-name", "-cn", metavar="NAME", help="your own root config")
    parser.set_defaults(multirun=True, config_path=None)
    options = parser.parse_intermixed_args(arguments)
    experiment, options.overrides = split_experiment(options.overrides)

    from workbench.cli.training import train_many

    return train_many(
        options,
        "sweep",
        arguments,
        experiment=experiment,
        report=not options.no_report,
        dry_run=options.dry_run,
    )
