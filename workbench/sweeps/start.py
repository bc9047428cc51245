"""Starting weights that come from a file or from a stored run."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from workbench.data.encoder import Encoder
from workbench.data.split import Split
from workbench.data.table import Dataset
from workbench.engine.problem import Layer
from workbench.engine.spec import InitSpec, NetworkSpec
from workbench.errors import InputError
from workbench.model.file import layers_from_json, model_from_json
from workbench.run.describe import digest
from workbench.run.spec import RunSpec

if TYPE_CHECKING:
    from workbench.sweeps.stored_run import ReadRun


@dataclass(frozen=True, eq=False)
class Start:
    file: bytes
    layers: list[Layer]
    digest: str
    encoder: Encoder | None = None
    run: "ReadRun | None" = None


def start_from(init: InitSpec, file: bytes, run: "ReadRun | None" = None) -> Start:
    layers = layers_from_json(file, init.path or f"The model of run {init.id}")
    if init.name == "file":
        return Start(file, layers, digest([(w.tolist(), b.tolist()) for w, b in layers]))
    return Start(file, layers, digest(file), model_from_json(file).members[0].encoder, run)


def read_start(init: InitSpec, tracking_uri: str | None) -> Start | None:
    if init.name == "file":
        path = Path(init.path or "").expanduser()
        if not path.is_file():
            raise InputError(f"init.path: there is no file {path}.")
        return start_from(init, path.read_bytes())
    if init.name != "run":
        return None
    from workbench.sweeps.stored_run import read_run
    from workbench.tracking.store import open_store

    with open_store(tracking_uri) as store:
        run = read_run(store, init.id or "")
    if run.model_file is None:
        raise InputError(f"Run {init.id} has no weights to continue from.")
    return start_from(init, run.model_file, run)


def adopt(spec: RunSpec, start: Start) -> RunSpec:
    """Settings left at their defaults follow the start; others must agree with it."""
    network, usual = spec.network, NetworkSpec()
    hidden = tuple(len(layer.biases) for layer in start.layers[:-1])
    if network.hidden not in (hidden, usual.hidden):
        sizes = "-".join(map(str, hidden)) or 0
        raise InputError(f"The starting weights are for network.hidden={sizes}.")
    if network.per_target or (start.run and start.run.spec.network.per_target):
        raise InputError(f"init={spec.init.name} cannot start one network per target.")
    if start.run is None:
        return replace(spec, network=replace(network, hidden=hidden))
    old = start.run.spec
    for name in ("activation", "output"):
        if getattr(network, name) not in (getattr(old.network, name), getattr(usual, name)):
            raise InputError(f"init=run keeps the stored run's network.{name}; leave it unset.")
    for name in ("scale", "transform"):
        if getattr(spec, name) not in (getattr(old, name), type(getattr(spec, name))()):
            raise InputError(f"init=run keeps the stored run's {name}; leave it unset.")
    data = replace(
        spec.data,
        target=spec.data.target or old.data.target,
        inputs=spec.data.inputs or old.data.inputs,
        task=spec.data.task or old.data.task,
    )
    return replace(spec, data=data, network=old.network, scale=old.scale, transform=old.transform)


def check_fit(start: Start, sizes: tuple[int, ...]) -> None:
    inputs, outputs = start.layers[0].weights.shape[1], len(start.layers[-1].biases)
    if (inputs, outputs) != (sizes[0], sizes[-1]):
        raise InputError(
            f"The starting weights take {inputs} inputs and give {outputs} outputs; "
            f"this table has {sizes[0]} and {sizes[-1]}."
        )


def _row_hashes(dataset: Dataset, names: tuple[str, ...]) -> list[int]:
    frame = pd.DataFrame({name: dataset.table.columns[name] for name in names})
    return list(pd.util.hash_pandas_object(frame, index=False))


def keep_old_parts(split: Split, dataset: Dataset, run: "ReadRun") -> Split:
    """Rows that the stored run knew keep their part, or it would be tested on rows it learnt."""
    if run.dataset is None:
        raise InputError(
            "The stored run's table was kept out of the store, so its training rows cannot be "
            "kept out of the test rows. Use split=given or split=none."
        )
    shared = tuple(name for name in run.dataset.inputs if name in dataset.table.columns)
    names = (*shared, *(name for name in run.dataset.targets if name in dataset.table.columns))
    old_rows = _row_hashes(run.dataset, names)
    # Where equal rows lay in several parts, training is entered last and wins.
    old_parts = (run.split.train, run.split.val, run.split.test)
    known = {old_rows[row]: part for part in (2, 1, 0) for row in old_parts[part]}
    new_rows = _row_hashes(dataset, names)
    parts = np.full(len(dataset.table), -1)
    for part, rows in enumerate((split.train, split.val, split.test)):
        parts[rows] = [known.get(new_rows[row], part) for row in rows]
    return Split(*(np.flatnonzero(parts == part) for part in range(3)))
