"""`workbench fit` with only the horizon set, and then `predict` at each origin."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.forecast.series import Case
from workbench.config.compose import single_request
from workbench.fit.forecast.search import ForecastFound, ForecastSearch
from workbench.fit.memory_store import MemoryStore
from workbench.sweeps.loading import load_dataset
from workbench.sweeps.progress import Progress


def fit(frame: pd.DataFrame, horizon: int) -> ForecastFound:
    """The command, but for the store and the report."""
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(file := Path(folder, "series.csv"), index=False)
        request = single_request({"data.path": file, "forecast.horizon": horizon, "workers": 1})
        search = ForecastSearch(request, load_dataset(request.spec))
    return search.run(MemoryStore(), "", Progress(quiet=True))


def our_forecasts(frame: pd.DataFrame, case: Case) -> np.ndarray:
    """(3, origins, horizon): forecasts, lower and upper ends. It is fitted only once."""
    starts = case.starts(len(frame))
    model = fit(frame[: starts[0]], case.horizon).model
    tables = (frame[: t + case.horizon].assign(y=frame.y[:t]) for t in starts)
    made = [model.predict(table)[["predicted_y", "lower_y", "upper_y"]] for table in tables]
    return np.moveaxis(np.array(made), 2, 0)
