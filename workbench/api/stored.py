"""Reading models and runs back."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.errors import InputError
from workbench.model.file import load_model, model_from_json
from workbench.model.model import Model
from workbench.run import names

if TYPE_CHECKING:
    import pandas as pd

    from workbench.tracking.store import Store


def load(model: str | Path, tracking_uri: str | None = None) -> Model:
    """A model file, a run by its id, or a study's chosen model."""
    return load_described(model, tracking_uri)[0]


def load_described(model: str | Path, tracking_uri: str | None) -> tuple[Model, str]:
    """The model, and a line that says which one it is."""
    path = Path(model).expanduser()
    if isinstance(model, Path) or path.suffix.lower() == ".json" or _is_model_file(path):
        return load_model(path), f"Model: {path}."
    from workbench.tracking.store import open_store

    with open_store(tracking_uri) as store:
        run_id = model if re.fullmatch("[0-9a-f]{32}", model) else _chosen(store, model)
        if (found := store.find_run(run_id)) is None:
            raise InputError(f"There is no run {run_id}.")
        study, run = found[0], found[1].dropna()
        if names.TRAIN_MSE not in run:
            raise InputError(f"Run {run_id} failed or diverged, and left no model.")
        file = next(store.artifacts([run_id], names.MODEL_FILE))
    table, date = run.get("data.path", run["data"]), run["started"].to_pydatetime().astimezone()
    described = (
        f"run {run_id} of {study} ({run[names.LABEL]}), trained on {table}, {date:%Y-%m-%d %H:%M}"
    )
    return model_from_json(file), f"Model: {described}."


def _chosen(store: "Store", name: str) -> str:
    """Never another model in its place."""
    from workbench.analysis.choice import chosen_run
    from workbench.analysis.study import Study

    study = Study(name, store)
    if (run_id := chosen_run(study)) is None:
        raise InputError(f"Every run of {name!r} diverged or failed, so it has no model.")
    if store.find_run(run_id) is None:
        raise InputError(
            f"The model of {name!r}, run {run_id}, was deleted. Restore it in the UI, or repeat "
            f"the {study.conclusion.kind} that made it."
        )
    return run_id


def _is_model_file(path: Path) -> bool:
    """A study is often named after its table, and that file must not be taken for a model."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(100).lstrip().startswith(b"{")


def runs(study: str, tracking_uri: str | None = None) -> "pd.DataFrame":
    """One row per run, with its settings, tags and results under their stored names."""
    from workbench.tracking.store import open_store

    with open_store(tracking_uri) as store:
        return store.runs(study)
