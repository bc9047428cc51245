import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.analysis.diagnostics.networks import chosen_for, plane
from workbench.analysis.diagnostics.interaction import Sheet, leading_pairs, sheets
from workbench.analysis.diagnostics.response import Response
from workbench.report.chosen.contours import pair_charts


def test_a_sheet_is_the_model_over_two_inputs_with_the_others_held():
    response = Response.of(chosen_for(plane()), {"metal": "steel"})
    (sheet,) = sheets(response, [("a", "b")], 0, 5)
    assert_allclose(sheet.outputs, 3 * sheet.across - sheet.up[:, None] + 2, atol=1e-6)
    assert sheet.interaction == pytest.approx(0, abs=1e-12)


def test_the_interaction_is_the_variance_of_the_product_term():
    side = np.array([-1.0, 1.0])
    outputs = 5 * side + 2 * side[:, None] + 3 * np.outer(side, side)
    assert Sheet(("a", "b"), side, side, outputs).interaction == pytest.approx(9)


def test_a_pair_that_interacts_comes_before_a_larger_one_that_only_adds():
    a, b, c, d = np.random.default_rng(0).uniform(-1, 1, (4, 3000))
    columns = {"a": a, "b": b, "c": c, "d": d, "y": 3 * a + 2 * b + 1.5 * c * d}
    response = Response.of(chosen_for(columns, hidden=(300,)), {})
    assert leading_pairs(response, list("abcd"), 0) == [("a", "b"), ("c", "d")]


def test_words_switches_and_held_inputs_get_no_axis():
    columns = {"on": np.arange(2000) % 2.0} | plane()
    inputs = ["on", "metal", "a", "b", "c"]
    chosen = chosen_for(columns)
    assert leading_pairs(Response.of(chosen, {}), inputs, 0) == [("a", "b"), ("a", "c")]
    assert leading_pairs(Response.of(chosen, {"a": 0.5}), inputs, 0) == [("b", "c")]


def test_the_contours_dots_are_measured_rows():
    columns = plane(60)
    contours, _ = pair_charts(Response.of(chosen_for(columns), {}), ["a", "b"], range(1))
    (dots,) = contours.figure.axes[0].lines
    drawn = set(zip(*dots.get_data(), strict=True))
    assert len(drawn) > 50 and drawn <= set(zip(columns["a"], columns["b"], strict=True))
