"""Every trainer on the built-in tables: what its defaults reach, and what a larger budget adds.

python -m benchmarks.budgets [TRAINER…] [KEY=VALUE…]

An error is a share of that of a constant prediction: of the variance, or for classes of the
entropy. Each figure is a median over the seeds, each seed with a split of its own.
"""

import sys
from dataclasses import replace
from functools import cache

import numpy as np

from workbench.config.compose import single_request
from workbench.data.load import load_datasets
from workbench.data.prepare import prepare
from workbench.data.splitting.settle import lay_out
from workbench.engine.initial import initial_layers
from workbench.engine.problem import Problem, Trained
from workbench.engine.train import train
from workbench.engine.trainers import trainer_names
from workbench.run.spec import RunSpec

TABLES = ("triangle", "sawtooth", "surface", "diabetes", "wine", "breast_cancer")
SEEDS = range(7)
GENEROUS = 5  # times the default epochs and patience


@cache
def problem_for(table: str, seed: int) -> Problem:
    spec = single_request({"data": table}).spec
    (dataset,) = load_datasets([spec.data]).values()
    output = "softmax" if dataset.task == "classification" else "purelin"
    asked = replace(spec.split, name="random", group="none", time="none", seed=seed)
    split = lay_out(dataset, asked).split(asked)
    return prepare(dataset, split, spec.scale, spec.transform, output).problem


def run(spec: RunSpec, problem: Problem, seed: int, times: int) -> Trained:
    patience = spec.stop.patience and times * spec.stop.patience
    stop = replace(spec.stop, epochs=times * spec.stop.epochs, patience=patience)
    sizes = (problem.inputs.shape[1], *spec.network.hidden, problem.targets.shape[1])
    activations = (
        *spec.network.activations[:-1],
        "softmax" if problem.classification else "purelin",
    )
    layers = initial_layers(spec.init, sizes, activations, problem, seed)
    return train(problem, activations, layers, spec.trainer, stop, seed)


def validation_share(problem: Problem, trained: Trained) -> float:
    rows = problem.parts["val"]
    outputs, targets = trained.outputs[rows], problem.targets[rows]
    constant = problem.targets[problem.parts["train"]].mean(axis=0)
    if problem.classification:
        return (targets * np.log(outputs)).sum() / (targets * np.log(constant)).sum()
    return ((outputs - targets) ** 2).sum() / ((constant - targets) ** 2).sum()


def row(name: str, settings: dict[str, str]) -> list[str]:
    spec = single_request({"trainer": name, **settings}).spec
    cells, gains = [], []
    for table in TABLES:
        results = []
        for seed in SEEDS:
            problem = problem_for(table, seed)
            default, generous = (run(spec, problem, seed, times) for times in (1, GENEROUS))
            share = validation_share(problem, default)
            results.append((share, default.epochs, share - validation_share(problem, generous)))
        share, epochs, gain = np.median(results, axis=0)
        cells.append(
            f"{100 * share:.3g} ({epochs:,.0f})" if share > 1e-4 else f"<0.01 ({epochs:,.0f})"
        )
        gains.append(gain)
    budget = f"{spec.stop.epochs:,} / {spec.stop.patience or 'off'}"
    return [name, budget, *cells, f"{100 * max(gains):.1f} ({TABLES[np.argmax(gains)]})"]


def main() -> None:
    settings = dict(argument.split("=") for argument in sys.argv[1:] if "=" in argument)
    names = [argument for argument in sys.argv[1:] if "=" not in argument] or trainer_names()
    print("Validation error in % of a constant's (epochs run)\n")
    header = ["Trainer", "Epochs / patience", *TABLES, f"Most gained by {GENEROUS}× the budget"]
    print("|", " | ".join(header), "|")
    print("|---" * len(header) + "|")
    for name in names:
        print("|", " | ".join(row(name, settings)), "|", flush=True)


if __name__ == "__main__":
    main()
