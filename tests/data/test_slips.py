import numpy as np
import pytest

from tests.model.examples import dataset
from workbench.data.slips import find_slips


def table(seed, noise=lambda rng: rng.normal(size=200)):
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(1, 2, (2, 200))
    return {"a": a, "b": b, "y": 3 + np.sin(4 * a) + b**2 + 0.2 * noise(rng)}


def slips(columns):
    data = dataset(columns)
    return [(note.columns, note.rows) for note in find_slips(data, data.answered).values()]


@pytest.mark.parametrize(
    ("name", "factor"), [("y", 100), ("y", 10), ("y", 0.01), ("y", -1), ("a", 1000)]
)
def test_a_mistyped_cell_is_named_by_its_row_in_the_file(name, factor):
    columns = table(0)
    columns[name][40] *= factor
    assert slips(columns) == [((name,), (42,))]


def test_two_slips_do_not_hide_each_other():
    columns = table(0)
    columns["y"][[3, 90]] *= 100
    assert sorted(slips(columns)) == [(("y",), (5,)), (("y",), (92,))]


@pytest.mark.parametrize(
    "noise",
    [
        lambda rng: rng.standard_t(2, 200),
        lambda rng: rng.lognormal(0, 1.2, 200),
        lambda rng: rng.normal(size=200) * np.where(rng.random(200) < 0.04, 8, 1),
    ],
)
def test_a_real_tail_is_left_alone(noise):
    assert sum(bool(slips(table(seed, noise))) for seed in range(40)) <= 1


def test_skewed_and_rare_inputs_are_left_alone():
    rng = np.random.default_rng(0)
    columns = {"size": rng.lognormal(0, 2, 200), "rare": np.arange(200) == 7} | table(0)
    assert slips(columns | {"rare": columns["rare"] * 1.0}) == []
