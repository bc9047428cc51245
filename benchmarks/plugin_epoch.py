"""What an epoch costs when gradient descent is a plug-in, beside the built-in gd.

python -m benchmarks.plugin_epoch

Times are processor time, the least of several trainings, and include the plug-in's own arithmetic.
"""

import time
from collections.abc import Iterator

from benchmarks.budgets import problem_for
from workbench import plugins
from workbench.arrays import FloatArray
from workbench.config.compose import single_request
from workbench.engine.initial import initial_layers
from workbench.engine.python_trainer import TrainingProblem
from workbench.engine.spec import StopSpec
from workbench.engine.train import train

CASES = (("triangle", 10), ("diabetes", 10), ("diabetes", 100))
EPOCHS, REPEATS = 5000, 7


@plugins.trainer(rate=0.01)
def descent(weights: FloatArray, problem: TrainingProblem, rate: float) -> Iterator[FloatArray]:
    while True:
        weights = weights - rate * problem.gradient(weights)
        yield weights


def microseconds(trainer: str, table: str, hidden: int) -> float:
    spec, problem = single_request({"trainer": trainer}).spec, problem_for(table, 0)
    sizes, activations = (problem.inputs.shape[1], hidden, 1), ("tansig", "purelin")
    layers = initial_layers(spec.init, sizes, activations, problem, 0)
    started = time.process_time()
    trained = train(
        problem, activations, layers, spec.trainer, StopSpec(EPOCHS, None, None, None), 0
    )
    return 1e6 * (time.process_time() - started) / trained.epochs


def main() -> None:
    print("| Table | Hidden nodes | gd (µs) | Plug-in (µs) | Added (µs) |\n|---|--:|--:|--:|--:|")
    for case in CASES:
        times = [[microseconds(name, *case) for name in ("gd", "descent")] for _ in range(REPEATS)]
        built_in, own = map(min, zip(*times, strict=True))
        print(f"| {case[0]} | {case[1]} | {built_in:.1f} | {own:.1f} | {own - built_in:.1f} |")


if __name__ == "__main__":
    main()
