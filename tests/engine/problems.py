"""Small problems, and trainers with the shipped defaults."""

from pathlib import Path

import numpy as np
import yaml

from workbench.engine.initial import initial_layers
from workbench.engine.problem import Problem, TargetUnits
from workbench.engine.spec import InitSpec, StopSpec, TrainerSpec
from workbench.engine.train import train

CONF = Path(__file__).parents[2] / "conf" / "trainer"
DEFAULTS = {path.stem: yaml.safe_load(path.read_text("utf-8")) for path in CONF.glob("*.yaml")}
TRAINERS = sorted(DEFAULTS)


def trainer(name, **changes):
    settings = DEFAULTS[name]["trainer"] | changes
    del settings["name"]
    weight_decay = settings.pop("weight_decay", None)
    return TrainerSpec(name, tuple(settings.items()), weight_decay)


def default_stop(name, **changes):
    return StopSpec(**DEFAULTS[name]["stop"] | changes)


def exactly(epochs):
    return StopSpec(epochs, None, None, None, restore="last")


def problem(x, y, n_val=0, n_test=0, classification=False):
    x, y = (np.asarray(a, float).reshape(len(a), -1) for a in (x, y))
    ones = np.ones(y.shape[1])
    units = TargetUnits(ones, 0 * ones, "none", ones)
    return Problem(x, y, len(x) - n_val - n_test, n_val, classification, units)


def to_unit_range(values):
    low, high = values.min(axis=0), values.max(axis=0)
    return 2 * (values - low) / (high - low) - 1


def triangle():
    x = np.linspace(0, 4, 81)
    return x, np.interp(x, [0, 1, 3, 4], [0.5, 1, 0, 0.5])


def surface(rows=120, inputs=2, outputs=1, noise=0.0, seed=0, **parts):
    random = np.random.default_rng(seed)
    x = random.uniform(-1, 1, (rows, inputs))
    y = np.sin(2 * x[:, :1] + np.arange(outputs)) * np.cos(2 * x[:, -1:])
    return problem(x, y + noise * random.normal(size=y.shape), **parts)


def blobs(rows=120, inputs=2, classes=3, seed=0, **parts):
    """Classes that overlap, so that logistic regression has a finite solution."""
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    x = 0.4 * (random.normal(size=(rows, inputs)) + random.normal(size=(classes, inputs))[labels])
    return problem(x, np.eye(classes)[labels], classification=True, **parts)


def network(task, hidden=(5,), activation="tansig", output=None, seed=0, init="nguyen_widrow"):
    """The activations and starting layers."""
    output = output or ("softmax" if task.classification else "purelin")
    activations = (*[activation] * len(hidden), output)
    sizes = (task.inputs.shape[1], *hidden, task.targets.shape[1])
    return activations, initial_layers(InitSpec(init), sizes, activations, task, seed)


def fit(task, name, stop=None, hidden=(5,), seed=0, **changes):
    start = network(task, hidden, seed=seed)
    return train(task, *start, trainer(name, **changes), stop or default_stop(name), seed)
