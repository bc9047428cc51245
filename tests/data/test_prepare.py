import statistics
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import skew
from sklearn.decomposition import PCA
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler

from tests.model.examples import INPUTS, column, dataset, mixed_columns, prepared
from workbench.data.prepare import prepare
from workbench.data.spec import ScaleSpec, TransformSpec
from workbench.data.splitting.split import Split
from workbench.errors import InputError

SCALES = ["minmax", "standard", "max", "none"]
pytestmark = pytest.mark.filterwarnings("error")


def blocks(train, val, test):
    return Split(*np.split(np.arange(train + val + test), [train, train + val]))


def from_matrix(inputs):
    return dataset({f"x{k}": x for k, x in enumerate(inputs.T)} | {"y": range(len(inputs))})


def one_input(values):
    return dataset({"x": values, "y": range(len(values))})


@pytest.mark.parametrize(
    ("scale", "scaler"),
    [("minmax", MinMaxScaler((-1, 1))), ("standard", StandardScaler()), ("max", MaxAbsScaler())],
)
def test_scaling_matches_scikit_learn(scale, scaler):
    table = np.random.default_rng(0).normal([5, -40, 0], [1, 30, 0.01], (40_000, 3))
    data = dataset(dict(zip("aby", table.T, strict=True)))
    ready = prepared(data, blocks(30, 20_000, 19_970), scale)
    scaled = np.hstack([ready.problem.inputs, ready.problem.targets])
    assert_allclose(scaled, scaler.fit(table[:30]).transform(table), atol=1e-12)
    assert_allclose(ready.encoder.decode(ready.problem.targets), table[:, 2:], atol=1e-15)


@given(
    st.sampled_from(["y", "kind"]),
    st.sampled_from(SCALES),
    st.sampled_from(["none", "auto", "cbrt"]),
    st.sampled_from([None, 3, 0.9]),
    st.integers(1, 99),
)
def test_test_rows_change_nothing_else(target, scale, transform, pca, seed):
    columns, other = mixed_columns(), mixed_columns(seed)
    other["颜色"][-3:], other["kind"][-2], other["age"][-4:] = "new", "new", np.nan
    other["dose"] *= -1e6
    other["steady"] += seed
    changed = {name: np.concatenate([columns[name][:100], other[name][100:]]) for name in columns}
    first, second = (
        prepared(
            dataset(each, (target,), INPUTS), blocks(80, 20, 20), scale, inputs=transform, pca=pca
        )
        for each in (columns, changed)
    )
    assert first.encoder == second.encoder
    assert_array_equal(first.problem.inputs[:100], second.problem.inputs[:100])
    assert_array_equal(first.problem.targets[:100], second.problem.targets[:100])


def test_words_are_one_hot_and_gaps_are_filled_from_training_rows():
    words = ["red", "blue", "red", "red", None, "green", " RED"]
    data = dataset({"x": [1, 2, 9, np.nan, 3, np.nan, 50], "w": words, "y": range(7)})
    ready = prepared(data, blocks(4, 2, 1), "none")
    assert ready.encoder.feature_names == ("x", "w=blue", "w=red")
    assert ready.problem.inputs[[1, 3, 4, 5, 6]].tolist() == [
        [2, 1, 0],
        [2, 0, 1],
        [3, 0.25, 0.75],
        [2, 0.25, 0.75],
        [50, 0, 1],
    ]


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("transform", ["none", "auto", "cbrt"])
@pytest.mark.parametrize(
    "steady", [[0.3, 0.1 + 0.2] * 2, [0, 0, 0, 0], [1e9, 1e9 + 2e-7] * 2, [np.nan] * 4]
)
def test_a_constant_column_has_no_effect(scale, transform, steady):
    data = dataset({"c": [*steady, 1e12], "x": range(5), "y": range(5)})
    ready = prepared(data, blocks(4, 0, 1), scale, inputs=transform)
    assert ready.encoder.feature_names == ("c", "x")
    assert np.ptp(ready.problem.inputs[:, 0]) == 0
    raw = np.nan_to_num(steady[0])
    assert ready.problem.inputs[0, 0] == pytest.approx(raw if scale == "none" else 0)
    assert "without effect: c." in ready.notes[0].text


@pytest.mark.parametrize("scale", SCALES[:3])
@pytest.mark.parametrize("size", [1e-15, 1e-200, 1e200])
def test_the_unit_does_not_matter(scale, size):
    values = np.array([-1.0, 0.0, 2.0, 5.0])
    assert_allclose(
        prepared(one_input(values * size), scale=scale).problem.inputs,
        prepared(one_input(values), scale=scale).problem.inputs,
        atol=1e-14,
    )


def test_a_single_unscaled_row_is_fed_as_it_is():
    data = dataset({"a": [0.05], "b": [0.1], "y": [0.01], "z": [0.99]}, ("y", "z"))
    ready = prepared(data, scale="none", output="logsig")
    assert ready.problem.inputs.tolist() == [[0.05, 0.1]]
    assert ready.problem.targets.tolist() == [[0.01, 0.99]]
    assert ready.encoder.error_weight.tolist() == [1, 1]
    assert ready.encoder.encode({"a": column([2]), "b": column([3])}).tolist() == [[2, 3]]


@pytest.mark.parametrize("scale", SCALES[:3])
@pytest.mark.parametrize(
    ("output", "ends"), [("logsig", [0.2, 0.8]), ("tansig", [-0.6, 0.6]), ("bipolar", [-0.6, 0.6])]
)
@pytest.mark.parametrize("target", [[-30, 5, 70], ["a", "b", "a"]])
def test_targets_lie_inside_a_bounded_output(scale, output, ends, target):
    data = dataset({"x": range(3), "y": target})
    ready = prepared(data, scale=scale, output=output)
    targets = ready.problem.targets
    assert_allclose([targets.min(), targets.max()], ends)
    assert_allclose(
        ready.encoder.decode(targets), ready.encoder.actual(data.table.columns), atol=1e-14
    )


def test_unscaled_targets_beyond_the_output_get_a_note():
    ready = prepared(one_input([1, 2, 3]), scale="none", output="logsig")
    assert ready.problem.targets.ravel().tolist() == [0, 1, 2]
    assert "cannot reach" in ready.notes[0].text


def test_class_scores_become_probabilities_with_the_same_winner():
    encoder = prepared(dataset({"x": range(3), "y": [*"abc"]})).encoder
    scores = np.random.default_rng(0).normal(0, 3, (200, 3))
    probabilities = encoder.decode(scores)
    assert probabilities.min() >= 0
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(probabilities.argmax(axis=1), scores.argmax(axis=1))


def test_a_class_of_the_test_rows_alone_has_no_output():
    data = dataset({"x": range(4), "y": ["10", "2", "a", "late"]})
    ready = prepared(data, blocks(2, 1, 1), output="softmax")
    assert ready.encoder.classes == ("2", "10", "a")
    assert ready.problem.targets.tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 1], [0, 0, 0]]
    assert ready.encoder.class_indices(data.table.columns).tolist() == [1, 0, 2, -1]
    assert [note.text for note in ready.notes] == [
        "Classes with no training row cannot be learnt: a, late."
    ]


def test_error_weights():
    columns = {"x": range(4), "y": [0, 2, 4, 99], "z": [10, 40, 70, 0]}
    several = prepared(dataset(columns, ("y", "z")), blocks(3, 0, 1), target="sqrt")
    assert_allclose(several.problem.units.error_weight, [3 / 8, 1 / 600])
    assert prepared(dataset(columns)).problem.units.error_weight.tolist() == [1]


def test_balance_repeats_training_rows_only():
    data = dataset({"x": range(10), "y": [*"aaaaabbcab"]})
    arguments = (data, blocks(8, 1, 1), ScaleSpec("standard"), TransformSpec(), "softmax")
    ready = prepare(*arguments, balance=True)
    assert ready.rows.tolist() == [*range(8), 5, 6, 5, 7, 7, 7, 7, 8, 9]
    assert ready.problem.targets[: ready.problem.n_train].sum(axis=0).tolist() == [5, 5, 5]
    assert ready.encoder == prepare(*arguments).encoder


@pytest.mark.parametrize(("name", "f"), [("log", np.log), ("sqrt", np.sqrt), ("cbrt", np.cbrt)])
def test_explicit_transforms(name, f):
    values = np.array([1.0, 8.0, 64.0])
    data = dataset({"a": values, "day": values, "b": values, "y": values}, dates=["day"])
    ready = prepared(data, scale="none", inputs=name, target=name)
    assert_allclose(ready.problem.inputs.T, [f(values), values, f(values)])
    assert_allclose(ready.problem.targets.T, [f(values)])
    assert_allclose(ready.encoder.decode(ready.problem.targets).T, [values])
    chosen = prepared(data, scale="none", inputs=name, columns=("B",))
    assert_allclose(chosen.problem.inputs.T, [values, values, f(values)])


def skewed_columns():
    random = np.random.default_rng(0)
    return {
        "age": random.choice([1, 3, 7, 14, 28, 28, 28, 28, 56, 90, 100, 365], 500),
        "many zeros": random.lognormal(size=500) * (random.random(500) < 0.4),
        "negative": random.lognormal(size=500) - 50,
        "far from zero": random.lognormal(size=500) + 1e4,
        "tiny": random.lognormal(size=500) * 1e-15,
    }


@pytest.mark.parametrize("name", skewed_columns())
def test_auto_flattens_and_stays_tame_outside_the_range(name):
    values = skewed_columns()[name].astype(float)
    ready = prepared(one_input(values), inputs="auto")
    assert abs(skew(ready.problem.inputs[:, 0])) < 0.5 * skew(values)
    later = {"x": values.min() + np.ptp(values) * np.array([-1e3, -1, -1e-3, 0, 1, 2, 1e3])}
    features = ready.encoder.encode(later)[:, 0]
    untransformed = prepared(one_input(values)).encoder.encode(later)[:, 0]
    assert (np.diff(features) > 0).all()
    assert (np.abs(features) <= np.abs(untransformed) * (1 + 1e-9)).all()


@pytest.mark.parametrize(
    "values", [[0] * 95 + [1] * 5, [3] * 99 + [700], range(100), -np.exp(np.arange(20))]
)
def test_auto_leaves_other_columns_alone(values):
    ready = prepared(one_input(values), inputs="auto")
    assert ready.encoder == prepared(one_input(values)).encoder


@given(
    st.lists(st.floats(-1e100, 1e100, allow_subnormal=False), min_size=4, max_size=40),
    st.sampled_from(SCALES),
)
def test_auto_takes_any_training_column(values, scale):
    ready = prepared(one_input(values), scale=scale, inputs="auto")
    assert np.isfinite(ready.problem.inputs).all()


@pytest.mark.parametrize("wanted", [1, 3, 0.9])
def test_pca_matches_scikit_learn(wanted):
    random = np.random.default_rng(0)
    inputs = random.normal(size=(60, 6)) @ random.normal(size=(6, 6))
    scores = prepared(from_matrix(inputs), blocks(40, 10, 10), "none", pca=wanted).problem.inputs
    assert_allclose(scores, PCA(wanted).fit(inputs[:40]).transform(inputs), atol=1e-10)


def test_pca_of_a_wide_table_keeps_only_real_directions_and_scales_them():
    ready = prepared(from_matrix(np.random.default_rng(0).normal(size=(8, 50))), pca=20)
    assert ready.encoder.feature_names == tuple(f"PC{k}" for k in range(1, 8))
    assert_allclose(ready.problem.inputs.min(axis=0), -1)
    assert_allclose(ready.problem.inputs.max(axis=0), 1)
    assert [note.text for note in ready.notes] == [
        "PCA keeps 7 of 50 dimensions, with 100.0% of the variance."
    ]


def continued(encoder, columns, output="softmax"):
    split = blocks(len(columns["y"]), 0, 0)
    return prepare(dataset(columns), split, ScaleSpec(), TransformSpec(), output, encoder=encoder)


def test_a_given_encoder_is_reused():
    encoder = prepared(dataset({"x": [0, 10], "y": [*"ab"]}), output="softmax").encoder
    ready = continued(encoder, {"x": [5, 20], "y": [*"bb"]})
    assert ready.problem.inputs.tolist() == [[0], [3]]
    assert ready.problem.targets.tolist() == [[0, 1], [0, 1]]
    with pytest.raises(InputError, match="no output for c"):
        continued(encoder, {"x": [5, 20], "y": [*"bc"]})
    with pytest.raises(InputError, match="predicts y from x"):
        continued(encoder, {"x": [*"pq"], "y": [*"ab"]})
    with pytest.raises(InputError, match="output=logsig"):
        continued(encoder, {"x": [5, 20], "y": [*"ab"]}, "logsig")


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        ([1, -2.5, 3], [1, 2, 3], {"inputs": "log"}, "Row 3, column 'x': -2.5 has no logarithm"),
        ([1, 2, 0], [1, 2, 3], {"inputs": "log"}, "Row 4.*0 has no logarithm.*auto"),
        ([1, -2, 3], [1, 2, 3], {"inputs": "sqrt"}, "-2 has no square root"),
        ([1, 2, 3], [0, 2, 3], {"target": "log"}, "Row 2, column 'y'"),
        ([1, np.inf, 3], [1, 2, 3], {"inputs": "auto"}, "Row 3.*inf is not a finite"),
        ([1, 2, 3], [1, 2, -np.inf], {}, "Row 4, column 'y'"),
        ([1, 2], [0.3, 0.1 + 0.2], {}, "'y' is constant: 0.3"),
        ([1, 2], [5, 5], {"scale": "none"}, "constant"),
        ([1, 2], ["a", "a"], {}, "constant: 'a'"),
        ([1], [1], {}, "scale=none"),
        ([1, 2], [1e200, 2e200], {}, "change its unit"),
        ([1, 2], [1, 2], {"output": "softmax"}, "needs classes"),
        ([1, 2], ["a", "b"], {"target": "log"}, "holds classes"),
        (["a", "b"], [1, 2], {"inputs": "log", "columns": ("x",)}, "holds words"),
        ([1, 2], [1, 2], {"inputs": "log", "columns": ("q",)}, "no column named q"),
        ([1, 2], [1, 2], {"pca": 2}, "2 components of only 1"),
        ([1, 2], [1, 2], {"pca": 1.5}, "whole number"),
        ([1, 1], [1, 2], {"pca": 1}, "vary"),
        ([f"w{k}" for k in range(1001)], range(1001), {}, "limit is 1,000"),
    ],
)
def test_messages(x, y, options, message):
    with pytest.raises(InputError, match=message):
        prepared(dataset({"x": x, "y": y}), **options)


def test_a_row_with_no_target_may_hold_anything():
    ready = prepared(dataset({"x": [1, -2, 3], "y": [1, np.nan, 3]}), inputs="log")
    assert ready.rows.tolist() == [0, 2]


def test_workers_import_no_heavy_library():
    code = "import sys, workbench.data.prepare, workbench.model.file; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "scipy", "sklearn", "numba"} & set(loaded)


@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=30))
def test_gaps_are_filled_with_the_median(values):
    ready = prepared(one_input([np.nan, *values]))
    assert ready.encoder.document["inputs"][0]["fill"] == statistics.median(values)


def test_a_long_table_is_prepared_as_scikit_learn_would():
    inputs = np.random.default_rng(0).normal(size=(40_000, 3))
    rows = np.random.default_rng(1).permutation(len(inputs))
    split = Split(*map(np.sort, np.split(rows, [30_000, 35_000])))
    ready = prepare(from_matrix(inputs), split, ScaleSpec("standard"), TransformSpec(), "purelin")
    expected = StandardScaler().fit(inputs[split.train]).transform(inputs[ready.rows])
    assert_allclose(ready.problem.inputs, expected, atol=1e-12)
