"""Reading a study back in tests, and a small table to sweep."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from workbench.run import names
from workbench.tracking.store import open_store


def write_table(path, rows=80, seed=0):
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(-2, 2, (2, rows))
    frame = pd.DataFrame({"a": a, "b": 100 * b, "y": 50 * np.sin(a) + b**2 + rng.normal(size=rows)})
    frame.to_csv(path, index=False)
    return frame


def stored_runs(study, folder="."):
    with open_store(str(Path(folder, "mlflow.db"))) as store:
        return store.runs(study)


def stored_file(run_id, name, folder="."):
    with open_store(str(Path(folder, "mlflow.db"))) as store:
        return next(store.artifacts([run_id], name))


def stored_layers(run_id, folder="."):
    return json.loads(stored_file(run_id, names.MODEL_FILE, folder))["layers"]


def numbers(study, folder="."):
    """Every result but the time, by identity, after checking that each run is there once, whole."""
    runs = stored_runs(study, folder)
    assert runs[names.IDENTITY].is_unique
    assert set(runs["status"]) == {"FINISHED"}
    results = runs.set_index(names.IDENTITY).filter(like="final/").drop(columns="final/seconds")
    with open_store(str(Path(folder, "mlflow.db"))) as store:
        results["model"] = list(store.artifacts(runs["run_id"], names.MODEL_FILE))
    return results.sort_index().sort_index(axis=1)
