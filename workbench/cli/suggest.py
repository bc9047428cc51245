"""`workbench suggest`: the next experiments."""

from workbench.cli.optimize import answer_with, goal_parser

_EPILOG = """\
With an aim, the experiments seek its optimum; without, they go where the model knows least. They
differ from each other and from the measured rows. Each input keeps to its measured range, unless
your bounds widen it.

example:
  workbench suggest ozone -n 4 --maximize removal --at-most ozone=6 -o next.csv"""


def main(arguments: list[str]) -> int:
    parser = goal_parser("suggest", _EPILOG)
    parser.add_argument("-n", type=int, default=5, help="how many experiments (default: 5)")
    options = parser.parse_with_store(arguments)

    from workbench.decide.experiments import next_experiments

    return answer_with(
        options, lambda own, goal: next_experiments(own.model, goal, own.measured, options.n)
    )
