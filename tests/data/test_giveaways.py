import io

import numpy as np
import pandas as pd
import pytest

from tests.data.reading.samples import load_text, notes
from tests.data.test_roles import settle
from workbench import Regressor, load, sweep
from workbench.data.giveaways import identities
from workbench.data.table import Dataset, make_table
from workbench.errors import InputError

ROWS = 30
RNG = np.random.default_rng(0)
A, B, C, NOISE = RNG.uniform(size=(4, ROWS)).round(2)
Y = (5 + 2 * A - B + NOISE).round(3)
NEAR = (Y + RNG.normal(0, 0.1, ROWS)).round(3)
CODES = np.arange(ROWS) % 3
SKY = np.array(["sun", "cloud", "rain"])[CODES]
HOT = np.eye(3, dtype=int)[CODES].T


def hot(names, marks=HOT):
    return dict(zip(names, marks, strict=True))


@pytest.mark.parametrize(
    ("names", "target", "classes"),
    [
        (["sun", "cloud", "rain"], "class", ["sun", "cloud", "rain"]),
        (["sky_clear", "sky_cloud", "sky_cold"], "sky", ["clear", "cloud", "cold"]),
        (["y10", "y11", "y12"], "y", ["10", "11", "12"]),
        (["a1", "a2", "a3"], "a_2", ["1", "2", "3"]),
        (["t", "T", "u"], "class", ["1", "2", "3"]),
    ],
)
@pytest.mark.parametrize("marks", [HOT, HOT == 1, 2 * HOT - 1])
def test_a_one_hot_target_is_read_as_classes(names, target, classes, marks):
    for named in (), tuple(names), ("5", "3", "4"), (target,):
        dataset = settle({"a": A, "b": B, **hot(names, marks)}, target=named)
        assert (dataset.inputs, dataset.targets) == (("a", "b"), (target,))
        assert dataset.task == "classification"
        assert dataset.table.columns[target].tolist() == [classes[code] for code in CODES]


def test_a_nameless_one_hot_target_may_have_rows_to_predict(folder):
    text = pd.DataFrame([A, *HOT]).T.to_csv(header=False, index=False) + "0.5,,,\n"
    assert load_text(text).table.columns["class"].tolist() == [*map(str, CODES + 1), None]


def test_naming_part_of_a_one_hot_target_leaves_out_the_rest():
    columns = {"a": A, **hot("pqr")}
    assert settle(columns, target=("q",)).inputs == ("a",)
    assert settle(columns, target=("q",), inputs=("a", "p")).inputs == ("a", "p")
    assert settle(columns, target=tuple("pqr"), task="regression").targets == tuple("pqr")


def test_one_hot_inputs_and_overlapping_labels_stay():
    assert settle({"a": A, **hot("pqr"), "y": Y}).inputs == ("a", *"pqr")
    assert settle({"y": Y, **hot("pqr")}, target=("y",)).inputs == tuple("pqr")
    assert settle({**hot("pqr"), "y": (A > 0.5) * 1}).inputs == tuple("pqr")
    assert settle({"a": A, "p": (B > 0.5) * 1, "q": (C > 0.5) * 1}).targets == ("q",)


@pytest.mark.parametrize("stored", [True, False])
def test_one_hot_classes_reach_the_report_a_prediction_and_a_rerun(folder, workbench, stored):
    frame = pd.DataFrame({"a": CODES + A / 2, **hot(["sun", "cloud", "rain"])})
    frame.to_csv("t.csv", index=False)
    runs = sweep("network.hidden=3", {"tracking.store_data": stored}, data="t.csv", report=stored)
    (run,) = runs["run_id"]
    assert load(run).predict("t.csv")["predicted_class"].tolist() == SKY.tolist()
    workbench("rerun", run)


@pytest.mark.parametrize(
    ("copy", "target"),
    [
        ({"sky": SKY}, CODES + 1),
        ({"sky": ["sun.", *SKY[1:]]}, CODES + 1),
        ({"sky": SKY}, 100 * CODES),
        ({"code": 7 - CODES}, SKY),
        ({"code": [None, *CODES[1:]]}, SKY),
        (hot("pqr"), SKY),
        ({"same": Y}, Y),
        ({"whole": Y.round()}, Y),
        ({"unrounded": Y}, Y.round(1)),
        ({"fahrenheit": (1.8 * Y + 32).round(1)}, Y),
        ({"pounds": [float(f"{y * 2204.6226:.6g}") for y in Y]}, Y),
        ({"rest": 100 - Y}, Y),
    ],
)
def test_the_target_under_another_name_is_left_out(copy, target):
    columns = {**copy, "a": A, "y": target}
    dataset = settle(columns)
    assert dataset.inputs == ("a",)
    assert f"{', '.join(copy)} (the target under another name)" in notes(dataset)
    assert settle(columns, inputs=tuple(copy)).inputs == tuple(copy)


LEVELS = np.arange(ROWS) % 5 + 1.0
SETTINGS = RNG.permutation(100)[:ROWS] * 1.0


@pytest.mark.parametrize(
    "columns",
    [
        {"x": A, "y": 2 * A + 1},
        {"x": CODES % 2, "a": A, "y": CODES % 2 + 0.9 * (A - 0.5)},
        {"x": NEAR, "a": A, "y": Y},
        {"x": LEVELS, "a": A, "y": 10 * LEVELS + 3 * A},
        {"x": SETTINGS, "a": A, "y": 3 * SETTINGS + A / 2},
        {"x": LEVELS, "a": A, "y": LEVELS**2 + 0.5},
        {"x": np.arange(ROWS) % 6, "a": A, "y": SKY},
        {"x": ["p", "q"] * 3, "a": A[:6], "y": ["u", "v"] * 3},
        {"x": [1.0, 3, 4], "a": A[:3], "y": [20.5, 60.5, 80.5]},
    ],
)
def test_good_inputs_and_chance_matches_stay(columns):
    assert settle(columns).inputs == tuple(columns)[:-1]


@pytest.mark.parametrize(
    "earlier",
    [
        *({name: C} for name in ("y_predict", "pred_y", "yhat", "YPred", "ŷ", "Predicted price")),
        *({name: NEAR} for name in ("predicted", "Fitted values", "预测值", "rf_pred")),
        {"residual": Y - NEAR},
        {"y_pred": NEAR, "abs error": np.abs(Y - NEAR), "相对误差": (NEAR - Y) / Y},
        {"predicted_price": NEAR, "lower_price": NEAR - 1, "upper_price": NEAR + 1},
    ],
    ids=",".join,
)
def test_an_earlier_prediction_is_neither_an_input_nor_the_default_target(earlier):
    columns = {"a": A, "b": B, "Price (€)": Y, **earlier}
    for target in (), ("3",):
        dataset = settle(columns, target=target)
        assert (dataset.inputs, dataset.targets) == (("a", "b"), ("Price (€)",))
        assert f"{', '.join(earlier)} (an earlier prediction)" in notes(dataset)
    assert settle(columns, inputs=tuple(earlier)).inputs == tuple(earlier)


def test_predicted_classes_are_left_out():
    dataset = settle({"a": A, "sky": SKY, "prediction": ["rain", "rain", *SKY[2:]]})
    assert (dataset.inputs, dataset.targets) == (("a",), ("sky",))


@pytest.mark.parametrize(
    "name",
    [
        "predicted_temperature",
        "temp_forecast",
        "预测气温",
        "residual",
        "residual sugar",
        "prediction",
    ],
)
def test_a_name_alone_does_not_make_a_prediction(name):
    related = 3 * NEAR + 10
    assert settle({name: related, "a": A, "load": Y}).inputs == (name, "a")
    assert settle({"a": A, "b": B, name: related}).targets == (name,)


def found_identities(inputs, target, task="regression"):
    table = make_table({**inputs, "y": target})
    return identities(Dataset("t", table, tuple(inputs), ("y",), task))


NORTH, SOUTH, EAST = RNG.uniform(100, 900, size=(3, ROWS))


@pytest.mark.parametrize(
    ("inputs", "target", "opening"),
    [
        ({"n": NORTH}, NORTH, "y = n in every row, so the model only has to copy."),
        (
            {"n": NORTH.round(), "s": SOUTH.round()},
            (NORTH + SOUTH).round(),
            "y = n + s in every row",
        ),
        ({"n": NORTH, "s": SOUTH, "e": EAST}, (SOUTH + EAST - NORTH).round(1), "y = s + e − n in"),
        (
            {"n": np.where(A < 0.2, np.nan, NORTH), "s": SOUTH},
            NORTH + SOUTH,
            "y = n + s in every c",
        ),
        ({"n": NORTH, "twice": 2 * SOUTH + 1, "s": SOUTH}, NORTH - SOUTH, "y = n − s in"),
    ],
)
def test_identities(inputs, target, opening):
    (note,) = found_identities({"a": A, **inputs}, target)
    assert note.kind == "identity"
    assert note.text.startswith(opening)


def test_identities_among_classes():
    counts = {"p": CODES * 1.0, "q": LEVELS, "a": A}
    total = (CODES + LEVELS).astype(int).astype(str).astype(object)
    assert set(found_identities(counts, total, "classification")[0].columns) == {"y", "p", "q"}
    assert found_identities(counts, SKY.astype(object), "classification")[0].columns == ("y", "p")


def test_identities_in_wide_and_long_tables():
    rng = np.random.default_rng(1)
    wide = {f"x{k}": column for k, column in enumerate(rng.normal(size=(500, 1000)))}
    wide["end"] = (start := 1000 * wide["x0"]) + rng.normal(size=1000)
    wide["x0"] = start
    assert found_identities(wide, wide["end"] - start)[0].columns == ("y", "end", "x0")
    total = sum(wide[f"x{k}"] for k in range(1, 13))
    assert len(found_identities(wide, total)[0].columns) == 13
    total[501] += 5
    assert not found_identities(wide, total)


@pytest.mark.parametrize(
    "target",
    [
        2 * NORTH.round() + 1,
        NORTH.round() + SOUTH.round() + 10 * NOISE,
        NORTH.round() + NOISE / 9,
        Y,
    ],
)
def test_near_misses_are_not_identities(target):
    assert not found_identities({"n": NORTH.round(), "s": SOUTH.round(), "k": LEVELS}, target)


def test_the_parts_of_a_total_stay_with_a_note():
    dataset = settle({"a": A, "north": NORTH, "south": SOUTH, "total": NORTH + SOUTH})
    assert dataset.inputs == ("a", "north", "south")
    assert "total = north + south in every row, so the model only has to add." in notes(dataset)


def holding(column, code):
    return np.where(np.isin(np.arange(ROWS), (3, 7)), code, column)


@pytest.mark.parametrize(
    ("column", "code"),
    [
        *((C, code) for code in (-200, -999, -9999, 9999, -99, 999.9)),
        ((600 + 1400 * C).round(), -200),
        (40 * C - 10, -99),
        (CODES % 2, -999),
    ],
)
@pytest.mark.parametrize("name", ["x", "y"])
def test_a_missing_code_is_never_trained_on_unasked(name, column, code):
    columns = {"x": A, "b": B, "y": Y, name: holding(column, code)}
    with pytest.raises(InputError, match=rf"row 4, column {name}: .* data\.missing={code} "):
        settle(columns)
    assert pd.isna(settle(columns, missing=(str(code),)).table.columns[name]).sum() == 2
    assert settle(columns, not_missing=(str(code),)).table.columns[name][3] == code


@pytest.mark.parametrize(
    "column",
    [
        holding(400 * C - 200, -200),
        holding(990 * C, 999),
        holding(5000 * C, 999),
        200 * (CODES - 1),
        999 * (CODES - 1),
        np.resize([-200, 0, 25, 50, 100, 200], ROWS),
        holding(0, -200),
        holding(0, 999),
        holding(np.where(C > 0.7, 700 * B, 0), -200),
    ],
)
def test_real_values_that_look_like_codes_pass(column):
    assert settle({"x": column, "a": A, "y": Y}).inputs == ("x", "a")


def test_a_code_in_a_column_that_is_left_out_stops_nothing():
    assert settle({"x": holding(C, -999), "a": A, "y": Y}, ignore=("x",)).inputs == ("a",)


def test_predict_flags_a_code_or_reads_it_as_missing(folder, workbench):
    pd.DataFrame({"x": holding(A, -200), "b": B, "y": Y}).to_csv("t.csv", index=False)
    pd.DataFrame({"x": A, "b": B, "y": Y}).to_csv("clean.csv", index=False)
    sweep("stop.epochs=2", data="clean.csv")
    done = workbench("predict", "clean", "t.csv")
    assert "first in row 5. If it stands for no value, set data.missing=-200" in done.stderr
    assert "outside the training range: x" in pd.read_csv(io.StringIO(done.stdout))["warning"][3]
    done = workbench("predict", "clean", "t.csv", "data.missing=-200")
    assert "missing input: x" in pd.read_csv(io.StringIO(done.stdout))["warning"][3]
    assert len(sweep("data.not_missing=-200", "stop.epochs=2", data="t.csv")) == 1


def test_an_estimator_refuses_a_code_unless_it_is_real():
    for X, y, name in (np.c_[holding(A, -999), B], Y, "x1"), (np.c_[A, B], holding(Y, -999), "y"):
        with pytest.raises(ValueError, match=f"row 4, column {name}: -999"):
            Regressor(epochs=1).fit(X, y)
        Regressor(epochs=1, settings={"data.not_missing": -999}).fit(X, y)
