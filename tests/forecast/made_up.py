"""Small series, and the shortest ways to train on them."""

import numpy as np
import pandas as pd

from workbench.config.compose import single_request
from workbench.data.forecast.series import as_series
from workbench.data.load import dataset_from_frame
from workbench.fit.forecast.search import ForecastSearch
from workbench.fit.memory_store import MemoryStore
from workbench.model.file import model_from_json
from workbench.run import names
from workbench.run.execute import Worker
from workbench.sweeps.loading import reserved_columns
from workbench.sweeps.plan import Planner
from workbench.sweeps.progress import Progress

LINEAR = {"network.hidden": 0, "trainer": "br", "stop.epochs": 20}


def seasonal(rows=96, period=12, step="MS", seed=0, noise=0.5, start="2010-01-01"):
    ticks = np.arange(rows)
    wobble = noise * np.random.default_rng(seed).normal(size=rows)
    values = 50 + 0.1 * ticks + 8 * np.sin(2 * np.pi * ticks / period) + wobble
    return pd.DataFrame({"time": pd.date_range(start, periods=rows, freq=step), "y": values})


def driven(rows=150, seed=0):
    """Heat acts at once, and rain two days later."""
    heat, rain, noise = np.random.default_rng(seed).normal(size=(3, rows))
    values = 20 + 3 * heat + 2 * np.roll(rain, 2) + 0.2 * noise
    times = pd.date_range("2022-01-03", periods=rows)
    return pd.DataFrame({"time": times, "heat": heat, "rain": rain, "y": values})


def shops(rows=60):
    """Two series, of which one is a hundred times the other's size."""
    parts = [
        seasonal(rows, seed=k).assign(shop=name, y=lambda frame, size=size: size * frame.y)
        for k, (name, size) in enumerate({"north": 1, "south": 100}.items())
    ]
    return pd.concat(parts, ignore_index=True)[["shop", "time", "y"]]


def asked(frame, horizon, settings=None):
    request = single_request({"forecast.horizon": horizon, "workers": 1, **(settings or {})})
    spec = request.spec
    dataset = dataset_from_frame(frame, spec.data, "table", reserved_columns([spec]), True)
    return request, as_series(dataset, spec.forecast, spec.split)


def trained(frame, horizon, settings=None):
    """One run's model, its series, its split and its record."""
    request, dataset = asked(frame, horizon, LINEAR | (settings or {}))
    planner = Planner(checks=False)
    job = planner.job(request.spec, dataset)
    record = Worker(planner.datasets).run(job)
    model = model_from_json(record.artifacts[names.MODEL_FILE])
    return model, dataset, job.setup.preparation.split, record


def fitted(frame, horizon, settings=None):
    search = ForecastSearch(*asked(frame, horizon, settings))
    return search.run(MemoryStore(), "", Progress(quiet=True))
