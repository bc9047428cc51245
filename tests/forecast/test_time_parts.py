"""A time that is spread over columns gives the forecast that one column of dates gives."""

import io
import re
import runpy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

QUICK = ("forecast.horizon=3", "network.hidden=0", "stop.epochs=3")
FORMS = {
    "year and month": ("MS", {"Year": "%Y", "Month": "%m"}),
    "month by name": ("MS", {"Month": "%B", "Year": "%Y"}),
    "as Excel saves months": ("MS", {"when": "%b-%y"}),
    "six digits": ("MS", {"when": "%Y%m"}),
    "quarters": ("QS", {"when": "%YQ%q"}),
    "date and time": ("20min", {"Date": "%Y-%m-%d", "Time": "%H:%M"}),
    "four columns": ("h", {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H"}),
}


def series(step, **zone):
    times = pd.date_range("1998-01-01", periods=100, freq=step, **zone)
    values = np.random.default_rng(0).normal(50, 5, len(times)).round(2)
    return pd.DataFrame({"time": times, "y": values}).drop(index=[20, 21])


def forecast(workbench, name, table):
    table.to_csv(f"{name}.csv", index=False)
    ran = workbench("run", f"data.path={name}.csv", *QUICK)
    printed = workbench("predict", name, f"{name}.csv").stdout
    return pd.read_csv(io.StringIO(printed)), re.search(r"Run (\w+)", ran.stdout)[1]


def exported(workbench, name):
    workbench("export", name, "-o", "model.py")
    return pd.DataFrame(runpy.run_path("model.py")["predict"](pd.read_csv(f"{name}.csv")))


@pytest.mark.parametrize("form", FORMS)
def test_the_parts_are_joined(form, workbench, folder):
    step, formats = FORMS[form]
    clean = series(step)
    periods = clean["time"].dt.to_period("min")
    parts = pd.DataFrame({name: periods.dt.strftime(own) for name, own in formats.items()})
    right, _ = forecast(workbench, "clean", clean)
    joined, run_id = forecast(workbench, "parts", parts.assign(y=clean["y"])[::-1])
    for result in joined, exported(workbench, "parts"):
        assert result.iloc[:, 0].tolist() == right["time"].tolist()
        assert_allclose(result["predicted_y"], right["predicted_y"])
    workbench("rerun", run_id)


def test_days_without_a_year_are_not_months(workbench, folder):
    table = series("D")
    result, _ = forecast(workbench, "days", table.assign(time=table["time"].dt.strftime("%b-%d")))
    assert result.columns[0] == "step"


def test_the_next_times_have_the_tables_offset(workbench, folder):
    result, _ = forecast(workbench, "zoned", series("h", tz="-03:30"))
    right = [f"1998-01-05 0{hour}:00:00-03:30" for hour in (4, 5, 6)]
    assert result["time"].tolist() == exported(workbench, "zoned")["time"].tolist() == right
    workbench("report", "zoned")
    assert pd.read_csv("reports/zoned/tables/forecast.csv")["time"].tolist() == right
    assert "time (UTC-03:30)" in (folder / "reports/zoned/figures/forecast.svg").read_text("utf-8")


def test_the_next_times_have_one_form(workbench, folder):
    result, _ = forecast(workbench, "quick", series("500ms"))
    assert [text[-6:] for text in result["time"]] == ["50.000", "50.500", "51.000"]
