from pathlib import Path

import numpy as np
import pytest
import yaml

from workbench.data.builtin import BUILT_IN
from workbench.data.load import load_datasets
from workbench.data.spec import DataSpec
from workbench.errors import InputError

CONF = Path(__file__).parents[2] / "conf" / "data"


def load(name, **settings):
    spec = DataSpec(name=name, **settings)
    return load_datasets([spec])[spec]


def test_each_table_has_a_config_with_its_defaults():
    configs = {path.stem: yaml.safe_load(path.read_text()) for path in CONF.glob("*.yaml")}
    assert configs == {name: {"name": name, **one.defaults} for name, one in BUILT_IN.items()}


@pytest.mark.parametrize(
    ("name", "rows", "inputs", "classes"),
    [
        ("triangle", 81, 1, 0),
        ("damped_sine", 21, 1, 0),
        ("wave", 21, 1, 0),
        ("sawtooth", 150, 1, 0),
        ("surface", 400, 2, 0),
        ("parity", 4, 2, 2),
        ("ozone", 25, 2, 0),
        ("demand", 744, 2, 0),
        ("iris", 150, 4, 3),
        ("wine", 178, 13, 3),
        ("breast_cancer", 569, 30, 2),
        ("diabetes", 442, 10, 0),
    ],
)
def test_shapes(name, rows, inputs, classes):
    dataset = load(name)
    assert (len(dataset.table), len(dataset.inputs)) == (rows, inputs)
    assert dataset.task == ("classification" if classes else "regression")
    if classes:
        assert len(set(dataset.table.columns[dataset.targets[0]])) == classes


@pytest.mark.parametrize(("rows", "step"), [(81, 0.05), (41, 0.1), (5, 1)])
def test_triangle(rows, step):
    x, y = load("triangle", rows=rows).table.columns.values()
    assert x.tolist() == [round(k * step, 2) for k in range(rows)]
    np.testing.assert_allclose(y, np.where(x < 3, 1 - abs(x - 1) / 2, (x - 3) / 2), atol=1e-15)


def test_rows_to_predict():
    x, y = load("damped_sine").table.columns.values()
    assert x[np.isnan(y)].tolist() == [10]
    ozone = load("ozone")
    _, inlet, removal = ozone.table.columns.values()
    assert inlet[np.isnan(removal)].tolist() == [0.086, 0.071, 0.107, 0.096, 0.65]
    assert "20 rows" in ozone.notes[0].text


def test_parity():
    *bits, parity = load("parity", bits=5).table.columns.values()
    patterns = np.column_stack(bits).astype(int).tolist()
    assert len(set(map(tuple, patterns))) == 32
    assert parity.tolist() == [str(pattern.count(1) % 2) for pattern in patterns]


def test_the_sawtooth_jumps_twice():
    steps = np.diff(load("sawtooth").table.columns["y"])
    assert (steps < -0.9).sum() == 2
    np.testing.assert_allclose(steps[steps > 0], 0.02)


@pytest.mark.parametrize("name", ["sawtooth", "surface"])
def test_noise_has_the_stated_size_and_repeats(name):
    clean, noisy, again = (load(name, rows=4000, noise=noise).table for noise in (0, 0.1, 0.1))
    assert np.std(noisy.columns["y"] - clean.columns["y"]) == pytest.approx(0.1, rel=0.05)
    assert noisy.digest == again.digest != clean.digest


def test_another_target_has_its_own_task():
    dataset = load("iris", target=("petal_width",))
    assert dataset.task == "regression"
    assert "species" in dataset.inputs


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("triangel", {}, "Did you mean triangle"),
        ("iris", {"rows": 10}, "data.rows does not apply"),
        ("parity", {"bits": 64}, "from 2 to 20"),
        ("triangle", {"rows": 10**9}, "from 4 to 5,000,000"),
    ],
)
def test_messages(name, settings, message):
    with pytest.raises(InputError, match=message):
        load(name, **settings)
