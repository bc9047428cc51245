import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

from tests.model.examples import MODELS, VERSION_1, dataset, new_columns, prepared, version_1_value
from workbench.engine.problem import Layer
from workbench.errors import InputError
from workbench.model.ensemble import Member
from workbench.model.file import load_model
from workbench.model.model import Model

ROWS = pd.DataFrame({"water": ["tap", "river"], "age": [1, 9], "dose": [2.0, 4.0]}, index=[7, 3])
RIGHT = [version_1_value(2, 1, 0), version_1_value(4, 9, 1)]


def identity(values, activation="purelin", scale="none", **transform):
    data = dataset({"x": values, "y": range(len(values))})
    encoder = prepared(data, scale=scale, **transform).encoder
    return Member(encoder, (activation,), [Layer(np.eye(1), np.zeros(1))])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("activation", "function"),
    [
        ("tansig", lambda s: 2 * expit(2 * s) - 1),
        ("logsig", expit),
        ("bipolar", lambda s: 2 * expit(s) - 1),
        ("relu", lambda s: s * (s > 0)),
        ("radbas", lambda s: np.e ** -(s**2)),
        ("satlin", lambda s: np.interp(s, [0, 1], [0, 1])),
        ("satlins", lambda s: np.interp(s, [-1, 1], [-1, 1])),
        ("elliotsig", lambda s: np.sign(s) * (1 - 1 / (1 + abs(s)))),
        ("softmax", lambda s: softmax(s, axis=1)),
    ],
)
def test_activations(activation, function):
    sums = np.array([[-2000.0, -1.5, 0.0], [0.3, 2.0, 2000.0], [0.1, 0.2, 0.3]])
    network = Member(identity([0, 1]).encoder, (activation,), [Layer(np.eye(3), np.zeros(3))])
    assert_allclose(network.forward(sums), function(sums), atol=1e-15)


@pytest.mark.parametrize("name", ["ensemble", "class ensemble"])
def test_an_ensemble_averages_in_user_units(name):
    model, columns = MODELS[name](), new_columns()
    each = [m.encoder.decode(m.forward(m.encoder.encode(columns))) for m in model.members]
    assert_allclose(model.values(columns), np.mean(each, axis=0))


def test_predict_keeps_the_rows_and_their_index():
    predicted = load_model(VERSION_1).predict(ROWS)
    pd.testing.assert_frame_equal(predicted[ROWS.columns], ROWS)
    added = ["predicted_removal", "lower_removal", "upper_removal"]
    assert list(predicted.columns[3:]) == [*added, "warning"]
    assert_allclose(predicted[added], np.add.outer(RIGHT, [0, -3, 3]))


def test_predict_takes_paths_dicts_and_rows(tmp_path):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    rows = [[2, 1, "tap"], [4, 9, "river"]]
    for table in (tmp_path / "rows.csv", ROWS.to_dict("list"), ROWS.to_dict("records"), rows):
        assert_allclose(load_model(VERSION_1).predict(table)["predicted_removal"], RIGHT)
    with pytest.raises(InputError, match=r"needs 3 values.*dose, age, water"):
        load_model(VERSION_1).predict(np.ones((2, 2)))


def test_predicting_again_keeps_the_earlier_columns():
    model = load_model(VERSION_1)
    again = model.predict(model.predict(model.predict(ROWS).assign(predicted_removal=-1.0)))
    assert_allclose(again["predicted_removal"], RIGHT)
    assert again["predicted_removal_input"].tolist() == [-1, -1]
    assert again.columns.is_unique


def test_classes_come_with_probabilities():
    model = MODELS["softmax"]()
    predicted = model.predict(new_columns())
    probabilities = predicted[[f"probability_{name}" for name in model.classes]]
    assert_allclose(probabilities.sum(axis=1), 1)
    assert list("probability_" + predicted["predicted_kind"]) == list(probabilities.idxmax(axis=1))


def test_warnings_name_the_columns():
    rows = [[5, 0, "TAP"], [5.1, -1, "tap"], [np.nan, 17, "well"], [1, 16, None], [0, 1, "tap"]]
    assert load_model(VERSION_1).predict(rows)["warning"].tolist() == [
        "",
        "outside the training range: dose, age",
        "outside the training range: age; unseen category: water; missing input: dose",
        "missing input: water",
        "outside the training range: dose",
    ]


def test_an_ensemble_has_seen_what_any_member_has():
    model = Model((identity([0, 0.2]), identity([0.1, 0.3])))
    warnings = model.predict([0, 0.1 + 0.2, 0.31])["warning"]
    assert [bool(text) for text in warnings] == [False, False, True]


def test_many_rows_keep_their_order_and_numbers():
    model, values = Model((identity([1, 2], inputs="log"),)), np.arange(1.0, 40_001)
    assert_allclose(model.values({"x": values})[:, 0], np.log(values))
    values[35_000] = -4
    with pytest.raises(InputError, match="Row 35001, column 'x': -4 has no logarithm"):
        model.values({"x": values})
