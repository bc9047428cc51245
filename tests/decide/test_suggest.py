import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist

from tests.analysis.diagnostics.networks import chosen_for
from tests.decide.surfaces import hill, recipe, square, strength, surface
from tests.model.examples import MODELS
from workbench import InputError, suggest

INPUTS = ["u", "v"]


def linear(rows):
    return chosen_for({name: rows[name].to_numpy() for name in rows}).model


def test_a_hill_is_climbed_although_the_model_is_a_plane():
    rows = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (10, 2)), columns=INPUTS)
    for _ in range(3):
        measured = rows.assign(y=hill)
        proposed = suggest(linear(measured), 3, maximize="y", data=measured)
        rows = pd.concat([rows, proposed[INPUTS]], ignore_index=True)
    assert hill(rows[:10]).max() < 0.95
    assert hill(rows).max() > 0.995


def test_without_an_aim_the_gap_in_the_rows_is_filled():
    grid = pd.DataFrame(square(9))
    model, rows = surface(grid[(grid.u < 0.1) | (grid.v < 0.1)], y=lambda r: np.sin(4 * r.u * r.v))
    proposed = suggest(model, 3, data=rows)[INPUTS]
    assert (proposed > 0.2).all(axis=None)
    assert pdist(proposed).min() > 0.3


def test_experiments_are_new_repeatable_and_likely_to_be_feasible():
    model, rows = surface(square(), y=hill, total=lambda rows: rows.u + rows.v)
    goal = {"maximize": "y", "at_least": {"total": 0.9}, "data": rows}
    proposed = suggest(model, 6, **goal)
    assert proposed.equals(suggest(model, 6, **goal))
    assert pdist(proposed[INPUTS]).min() >= 0.04
    assert cdist(proposed[INPUTS], rows[INPUTS]).min() >= 0.04
    assert proposed[INPUTS].iloc[0].tolist() == pytest.approx([0.7, 0.2], abs=0.1)


def test_bounds_widen_and_narrow_the_range():
    model, rows = surface(square(), y=lambda rows: rows.u + rows.v)
    proposed = suggest(model, 3, maximize="y", at_most={"u": 2, "v": 0}, data=rows)
    assert (proposed["u"].max(), proposed["v"].max()) == (2, 0)
    assert "outside the training range: u" in proposed["warning"][0]


def test_two_aims_spread_the_experiments_along_the_trade_off():
    model, rows = surface(square(), y=hill)
    proposed = suggest(model, 6, maximize="y", minimize="u", data=rows)
    assert np.ptp(proposed["u"]) > 0.6
    assert proposed["v"].to_numpy() == pytest.approx(-0.2, abs=0.25)


def test_only_real_values_are_proposed():
    model, rows = surface(recipe(), y=strength)
    proposed = suggest(model, 8, hold={"heat": 2}, data=rows)
    assert set(proposed["metal"]) <= set(rows["metal"])
    assert set(proposed["coats"]) <= set(range(1, 30))
    assert (set(proposed["gap"]), set(proposed["heat"])) == ({0.5, 1.5}, {2})


def test_a_nearly_complete_design_leaves_only_its_missing_rows():
    grid = pd.DataFrame(square(3))
    model, rows = surface(grid, y=hill)
    proposed = suggest(model, 5, data=rows.drop([1, 4]))
    assert sorted(proposed[INPUTS].to_numpy().tolist()) == [[0, -1], [0, 0]]
    with pytest.warns(UserWarning, match="No other setting"):
        assert suggest(model, 5, data=rows).empty


@pytest.mark.parametrize("name", ["softmax", "calendar", "auto"])
def test_a_model_without_its_rows_still_gets_experiments(name):
    proposed = suggest(MODELS[name](), 4)
    assert len(proposed.drop_duplicates()) == 4
    assert "without its rows" in proposed.attrs["notes"][1]


def test_the_count_is_checked():
    with pytest.raises(InputError, match="-n needs a number from 1"):
        suggest(MODELS["linear"](), 0)
