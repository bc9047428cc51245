"""`workbench rerun`: trains a stored run again and says whether the result is the same."""

from workbench.cli.arguments import CommandParser

DIFFERENT = 1


def main(arguments: list[str]) -> int:
    parser = CommandParser(
        "rerun", "Nothing is stored. The exit status is 1 if the result differs."
    )
    parser.add_argument("run_id", metavar="RUN_ID", help="as `workbench runs STUDY` lists it")
    parser.add_argument(
        "plugins", nargs="*", metavar="plugins=FILE", help="the file of a plug-in that the run used"
    )
    options = parser.parse_with_store(arguments)

    from workbench.config.compose import shipped_composer
    from workbench.sweeps.progress import Progress
    from workbench.sweeps.rerun import rerun
    from workbench.sweeps.stored_run import read_run
    from workbench.tracking.store import open_store

    if others := [word for word in options.plugins if not word.startswith("plugins=")]:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    if options.plugins:
        shipped_composer().load_plugins(options.plugins)
    with open_store(options.tracking_uri) as store:
        run = read_run(store, options.run_id)
    result = rerun(run, Progress())
    if not result.differences:
        print(f"Run {options.run_id} gives the same result: every weight and error is identical.")
        return 0
    print(f"Run {options.run_id} gives a different result.")
    for what, (stored, new) in result.differences.items():
        print(f"  {what}: stored {stored}, now {new}")
    if not result.same_engine:
        print("The engine's numerical version has changed since the run was stored.")
    elif run.spec.stop.seconds:
        print("A run that stop.seconds ends depends on the machine's speed.")
    else:
        print("Another processor or another NumPy can round differently.")
    return DIFFERENT
