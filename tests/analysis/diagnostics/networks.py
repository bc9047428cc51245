"""Models with known behaviour, made without training."""

import itertools

import numpy as np

from tests.model.examples import make_split
from workbench.analysis.diagnostics.chosen import Chosen, Peer
from workbench.data.prepare import prepare
from workbench.data.spec import ScaleSpec, SplitSpec, TransformSpec
from workbench.data.table import Dataset, make_table
from workbench.engine.problem import Layer
from workbench.model.ensemble import Member
from workbench.model.model import Model

SPLIT = SplitSpec("random", val=0.15, test=0.15, seed=0)


def words(values):
    return np.array(list(values), dtype=object)


def chosen_for(columns, hidden=(), *, seed=0, dates=frozenset(), split=SPLIT, **transform):
    """Random tansig layers under a least-squares output. The last column is the target."""
    *inputs, target = columns
    task = "classification" if columns[target].dtype == object else "regression"
    table = make_table(columns, dates=dates)
    dataset = Dataset("table", table, tuple(inputs), (target,), task)
    rows = make_split(dataset, split)
    prepared = prepare(dataset, rows, ScaleSpec(), TransformSpec(**transform), "purelin")
    train = prepared.problem.parts["train"]
    signals, generator, layers = prepared.problem.inputs[train], np.random.default_rng(seed), []
    for before, size in itertools.pairwise((signals.shape[1], *hidden)):
        layers.append(Layer(generator.normal(size=(size, before)), generator.normal(size=size)))
        signals = np.tanh(signals @ layers[-1].weights.T + layers[-1].biases)
    design = np.column_stack([signals, np.ones(len(signals))])
    solution = np.linalg.lstsq(design, prepared.problem.targets[train], rcond=1e-8)[0]
    layers.append(Layer(solution[:-1].T.copy(), solution[-1]))
    network = Member(prepared.encoder, (*["tansig"] * len(hidden), "purelin"), layers)
    return Chosen(Model((network,)), table, rows, [Peer(network, rows)])


def plane(rows=2000):
    """y = 3a − b + 2 for steel, and c has no effect."""
    generator = np.random.default_rng(1)
    a, b, c = generator.uniform(0, 1, (3, rows))
    metal = words(generator.choice(["iron", "steel", "tin"], rows, p=[0.5, 0.25, 0.25]))
    return {"c": c, "metal": metal, "b": b, "a": a, "y": 3 * a - b + 2 * (metal == "steel")}


def hill(rows=600):
    """A tilted hill whose top, of height 1, is at (0.3, -0.2)."""
    u, v = np.random.default_rng(2).uniform(-1, 1, (2, rows))
    du, dv = u - 0.3, v + 0.2
    return {"u": u, "v": v, "y": 1 - du**2 - dv**2 - du * dv}
