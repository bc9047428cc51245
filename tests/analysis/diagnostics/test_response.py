import numpy as np
import pytest

from tests.analysis.diagnostics.networks import chosen_for, hill, plane, words
from workbench.analysis.diagnostics.hold import parse_hold
from workbench.analysis.diagnostics.response import Response
from workbench.data.reading.conventions import Conventions
from workbench.data.table import make_table
from workbench.errors import InputError


def test_curves_vary_one_input_and_hold_the_rest():
    chosen = chosen_for(plane())
    curves = Response.of(chosen, {"b": 0.25}).curves(["a", "metal"])
    training = chosen.table.columns["a"][chosen.split.train]
    assert curves["a"].levels[[0, -1]].tolist() == [training.min(), training.max()]
    assert curves["a"].outputs[:, 0] == pytest.approx(3 * curves["a"].levels - 0.25)
    by_metal = dict(zip(curves["metal"].levels, curves["metal"].outputs[:, 0], strict=True))
    base = 3 * np.median(training) - 0.25
    assert by_metal == pytest.approx({"iron": base, "steel": base + 2, "tin": base})


def test_a_rare_word_can_be_the_best():
    lot = words([f"lot {k % 20}" for k in range(400)] + ["rare"] * 8)
    x = np.linspace(0, 1, len(lot))
    response = Response.of(chosen_for({"lot": lot, "x": x, "y": x + 5 * (lot == "rare")}), {})
    assert response.extreme(0, +1).inputs["lot"] == "rare"


def test_a_switch_is_only_ever_on_or_off():
    columns = {"on": np.arange(40.0) % 2, "x": np.linspace(0, 1, 40), "y": np.arange(40.0)}
    response = Response.of(chosen_for(columns), {})
    assert response.base["on"] in (0, 1)
    assert response.curves(["on"])["on"].levels.tolist() == [0, 1]


def test_the_top_of_a_hill_is_found():
    top = Response.of(chosen_for(hill(), hidden=(60,)), {}).extreme(0, +1)
    assert top.output == pytest.approx(1, abs=0.005)
    assert top.inputs == pytest.approx({"u": 0.3, "v": -0.2}, abs=0.03)


def test_a_held_input_stays_and_the_best_word_is_chosen():
    response = Response.of(chosen_for(plane()), {"b": 0.5})
    top, bottom = response.extreme(0, +1), response.extreme(0, -1)
    assert (top.inputs["metal"], top.inputs["b"]) == ("steel", 0.5)
    assert (top.output, bottom.output) == pytest.approx((4.5, -0.5), abs=0.01)


def test_the_best_corner_of_thirty_inputs_is_found():
    inputs = np.random.default_rng(0).uniform(-1, 1, (30, 2000))
    slopes = np.linspace(-1, 1, 30)
    columns = {f"x{k}": column for k, column in enumerate(inputs)} | {"y": slopes @ inputs}
    top = Response.of(chosen_for(columns), {}).extreme(0, +1)
    assert top.output == pytest.approx(np.abs(slopes).sum(), rel=0.005)


TABLE = make_table(
    {"臭氧 (mg/L)": np.zeros(2), "a=b": words(["x=1", "Steel"]), "day": np.zeros(2)},
    dates=frozenset({"day"}),
)


@pytest.mark.parametrize(
    ("item", "held"),
    [
        ("臭氧 (MG/L) = 1e-1", {"臭氧 (mg/L)": 0.1}),
        ("1=2", {"臭氧 (mg/L)": 2}),
        ("a=b=x=1", {"a=b": "x=1"}),
        ("a=b=steel", {"a=b": "Steel"}),
        ("day=1970-01-11", {"day": 10}),
    ],
)
def test_held_values_are_read_as_typed(item, held):
    assert parse_hold([item], TABLE, Conventions()) == held


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ("day", "COLUMN=VALUE"),
        ("dai=1", "Did you mean day"),
        ("day=soon", "is not a date"),
        ("1=high", "'high' is not a number"),
        ("1=inf", "needs a number"),
        ("1=", "found nothing"),
        ("a=b=steal", "Did you mean Steel"),
    ],
)
def test_a_bad_held_value_names_its_cause(item, message):
    with pytest.raises(InputError, match=message):
        parse_hold([item], TABLE, Conventions())
