"""Models that equal a known quadratic, made without training."""

import numpy as np
import pandas as pd

from tests.model.examples import dataset, prepared
from workbench.engine.problem import Layer
from workbench.model.ensemble import Member
from workbench.model.model import Model


def surface(inputs, interval=None, dates=(), **targets):
    """The least-squares quadratic through the targets, and its rows."""
    rows = pd.DataFrame(inputs)
    rows = rows.assign(**{name: function(rows) for name, function in targets.items()})
    data = dataset({name: rows[name].tolist() for name in rows}, tuple(targets), dates=dates)
    ready = prepared(data, terms="quadratic")
    design = np.column_stack([ready.problem.inputs, np.ones(len(rows))])
    solution = np.linalg.lstsq(design, ready.problem.targets, rcond=1e-9)[0]
    member = Member(ready.encoder, ("purelin",), [Layer(solution[:-1].T.copy(), solution[-1])])
    return Model((member,), interval), rows


def square(steps=6):
    """A grid over u and v, each from -1 to 1."""
    u, v = np.meshgrid(*[np.linspace(-1, 1, steps)] * 2)
    return {"u": u.ravel(), "v": v.ravel()}


def hill(rows):
    return 1 - (rows.u - 0.3) ** 2 - (rows.v + 0.2) ** 2


def recipe():
    """Words, whole numbers, two levels and a continuous input."""
    rng = np.random.default_rng(0)
    return {
        "metal": rng.choice(["iron", "=tin", "zinc"], 200),
        "coats": rng.integers(1, 30, 200),
        "gap": rng.choice([0.5, 1.5], 200),
        "heat": rng.uniform(0, 10, 200),
    }


def strength(rows):
    return 3 * (rows.metal == "=tin") - (rows.coats - 11.4) ** 2 + rows.gap + 2 * rows.heat
