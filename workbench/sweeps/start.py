"""Starting weights that come from a file or from a stored run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from workbench.data.encoder import Encoder
from workbench.data.splitting.settle import EQUAL_INPUTS, Layout
from workbench.data.splitting.split import PARTS, Split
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
    lineage: "Sequence[ReadRun]" = ()  # the run that it continues, and all that one continued


def start_from(init: InitSpec, file: bytes, lineage: "Sequence[ReadRun]" = ()) -> Start:
    layers = layers_from_json(file, init.path or f"The model of run {init.id}")
    if init.name == "file":
        return Start(file, layers, digest([(w.tolist(), b.tolist()) for w, b in layers]))
    return Start(file, layers, digest(file), model_from_json(file).members[0].encoder, lineage)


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
        lineage = [read_run(store, init.id or "")]
        while (earlier := lineage[-1].spec.init).name == "run":
            if not store.find_run(earlier.id or ""):
                raise InputError(
                    f"Run {init.id} goes back to run {earlier.id}, which is deleted, so its "
                    "training rows cannot be kept out of the test rows. Restore that run."
                )
            lineage.append(read_run(store, earlier.id or ""))
    if (model_file := lineage[0].model_file) is None:
        raise InputError(f"Run {init.id} has no weights to continue from.")
    return start_from(init, model_file, lineage)


def adopt(spec: RunSpec, start: Start) -> RunSpec:
    """Settings left at their defaults follow the start; others must agree with it."""
    if start.lineage and (spec.forecast or start.lineage[0].spec.forecast):
        raise InputError(
            "init=run cannot continue a forecast. To use newer rows, give them to workbench "
            "predict, or train anew."
        )
    network, usual = spec.network, NetworkSpec()
    hidden = tuple(len(layer.biases) for layer in start.layers[:-1])
    if network.hidden not in (hidden, usual.hidden):
        sizes = "-".join(map(str, hidden)) or 0
        raise InputError(f"The starting weights are for network.hidden={sizes}.")
    if network.per_target or any(run.spec.network.per_target for run in start.lineage):
        raise InputError(f"init={spec.init.name} cannot start one network per target.")
    if not start.lineage:
        return replace(spec, network=replace(network, hidden=hidden))
    old = start.lineage[0].spec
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


def _row_hashes(dataset: Dataset, names: Sequence[str]) -> list[int]:
    frame = pd.DataFrame({name: dataset.table.columns[name] for name in names})
    return list(pd.util.hash_pandas_object(frame, index=False))


def keep_old_parts(split: Split, layout: Layout, lineage: "Sequence[ReadRun]") -> Split:
    """Rows that an earlier run knew keep their part, or it would be tested on rows it learnt.

    In time, a held-out row may go on to train once later rows have come.
    """
    dataset = layout.pool.dataset
    known = np.full(len(dataset.table), len(PARTS))
    for run in lineage:
        if run.dataset is None:
            raise InputError(
                "The stored run's table was kept out of the store, so its training rows cannot be "
                "kept out of the test rows. Use split=given or split=none."
            )
        shared = dataset.table.columns.keys() & run.dataset.table.columns.keys()
        names = [*run.dataset.inputs, *(() if layout.group == EQUAL_INPUTS else dataset.targets)]
        names = [layout.group] if layout.group in shared else [n for n in names if n in shared]
        old_rows = _row_hashes(run.dataset, names)
        # Where equal rows lay in several parts, training is entered last and wins.
        parts = reversed(list(enumerate(getattr(run.split, part) for part in PARTS)))
        part_of = {old_rows[row]: part for part, rows in parts for row in rows}
        known = np.minimum(
            known, [part_of.get(row, len(PARTS)) for row in _row_hashes(dataset, names)]
        )
    rows = np.concatenate([getattr(split, part) for part in PARTS])
    new = np.repeat(np.arange(len(PARTS)), [len(getattr(split, part)) for part in PARTS])
    groups = split.groups_of(rows)
    earliest = np.full(groups.max() + 1, len(PARTS))
    np.minimum.at(earliest, groups, known[rows])
    old = earliest[groups]
    in_time = split.holds_for == "later dates"
    part = np.minimum(old, new) if in_time else np.where(old < len(PARTS), old, new)
    train, val, test = (np.sort(rows[part == number]) for number in range(len(PARTS)))
    return replace(split, train=train, val=val, test=test)
