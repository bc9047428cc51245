"""What the report finds and draws for a date that is seen as cycles."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.analysis.diagnostics.networks import chosen_for
from workbench.analysis.diagnostics.importance import importances
from workbench.analysis.diagnostics.response import Response
from workbench.report.chosen.effects import effect_blocks
from workbench.report.chosen.regression import regression_blocks

MONDAY = 19_723  # 2024-01-01
DATES = frozenset({"when"})


def wave(days):
    """Highest on Wednesdays at 15:00, where it is 3."""
    since = days - (MONDAY + 2 + 15 / 24)
    return 2 * np.cos(2 * np.pi * since) + np.cos(2 * np.pi * since / 7)


def hourly(calendar=("hour", "weekday"), **options):
    # Over 100 days, an even grid of 101 points would see one hour of each day.
    days = MONDAY + np.arange(2401) / 24
    x = np.random.default_rng(0).uniform(-1, 1, len(days))
    columns = {"when": days, "x": x, "y": wave(days) + x}
    return chosen_for(columns, dates=DATES, calendar=calendar, **options)


def test_the_curve_is_one_week_hour_by_hour():
    response = Response.of(hourly(), {"x": 0.0})
    curve = response.curves(["when"])["when"]
    assert_allclose(np.diff(curve.levels), np.full(167, 1 / 24))
    assert_allclose(curve.outputs[:, 0], wave(curve.levels), atol=1e-6)
    assert response.extreme(0, 1).output == pytest.approx(3)


def test_the_curve_keeps_to_the_hours_and_weekdays_of_the_rows():
    hours = np.arange(24 * 70)
    days = MONDAY + hours[(hours // 24 % 7 < 5) & (hours % 24 >= 9) & (hours % 24 < 17)] / 24
    chosen = chosen_for({"when": days, "y": wave(days)}, dates=DATES, calendar=("hour", "weekday"))
    levels = Response.of(chosen, {}).curves(["when"])["when"].levels
    moments = pd.to_datetime(levels, unit="D").round("s")
    assert len(moments) == 40
    assert (set(moments.day_of_week), set(moments.hour)) == (set(range(5)), set(range(9, 17)))


def test_the_extremes_name_the_hour():
    blocks = effect_blocks(hourly(), {"when": MONDAY + 5000.0})
    assert "guesswork" not in blocks[0].text
    [listing] = [block for block in blocks[1:] if block.name == "model-extremes"]
    highest = pd.Timestamp(listing.frame.set_index("Input").loc["when", "Highest at"])
    assert (highest.day_name(), highest.hour, highest.minute) == ("Wednesday", 15, 0)
    assert "when moves only over the last week" in listing.caption


@pytest.mark.parametrize("pca", [None, 14])
def test_importance_shuffles_all_of_a_dates_features(pca):
    chosen = hourly(("trend", "hour", "weekday"), pca=pca)
    found, total = importances(chosen).iloc[0], 2.5 + 1 / 3
    assert_allclose(found[["when", "x"]], [2 * 2.5 / total, 2 / 3 / total], rtol=0.12)


def test_the_fitted_curve_of_a_lone_date_is_not_aliased():
    days = MONDAY + np.arange(299 * 24 + 1) / 24
    chosen = chosen_for({"when": days, "y": wave(days)}, dates=DATES, calendar=("hour", "weekday"))
    [chart] = [block for block in regression_blocks(chosen) if block.name == "model-fit"]
    [line] = [line for line in chart.figure.axes[0].lines if line.get_label() == "model"]
    x, y = line.get_data()
    assert_allclose(np.diff(x), 1 / 24)
    assert_allclose(y, wave(x), atol=1e-6)
