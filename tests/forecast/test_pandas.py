import numpy as np
import pandas as pd
import pytest

import workbench

QUICK = {"forecast.horizon": 2, "network.hidden": 0, "stop.epochs": 3}
MONTHS = pd.date_range("2020-01", periods=40, freq="MS")
SERIES = pd.Series(np.random.default_rng(0).normal(size=40), MONTHS)


def forecast(data, study):
    workbench.sweep(QUICK, data=data, study=study, quiet=True)
    return workbench.load(study, quiet=True).predict(data)


def test_dates_in_the_index_are_the_time(folder):
    right = forecast(pd.DataFrame({"time": MONTHS, "value": SERIES.to_numpy()}), "columns")
    assert right["time"].tolist() == [pd.Timestamp("2023-05"), pd.Timestamp("2023-06")]
    for study, data in ("series", SERIES[::-1]), ("periods", SERIES.to_period().to_frame("value")):
        pd.testing.assert_frame_equal(forecast(data, study), right)
    found = workbench.study("series")
    assert "forecast" in found.figures and len(found.tables["forecast"]) == 2
    assert found.curves["one_step_loss"].notna().all() and "mse" not in found.curves


@pytest.mark.parametrize("estimator", [workbench.Regressor, workbench.AutoRegressor])
def test_an_estimator_refuses_to_forecast(estimator):
    with pytest.raises(workbench.InputError, match="cannot forecast"):
        estimator(settings={"forecast.horizon": 2}).fit(np.arange(40.0)[:, None], SERIES)
