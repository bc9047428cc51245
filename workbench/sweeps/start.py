"""Starting weights that come from a file or from a stored run."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from workbench.data.encoder import Encoder
from workbench.data.reading.conventions import Conventions
from workbench.data.spec import DataSpec, ScaleSpec, TransformSpec
from workbench.data.splitting.settle import EQUAL_INPUTS, Layout
from workbench.data.splitting.split import PARTS, Split
from workbench.data.table import Dataset
from workbench.engine.problem import Layer
from workbench.engine.spec import InitSpec, NetworkSpec
from workbench.errors import InputError
from workbench.model.ensemble import Member, model_to_json
from workbench.model.file import layers_from_json, load_matlab, model_from_json
from workbench.notes import Note
from workbench.run.describe import digest
from workbench.run.spec import RunSpec
from workbench.sweeps.unnamed_start import for_table, on_order

if TYPE_CHECKING:
    from workbench.sweeps.stored_run import ReadRun


@dataclass(frozen=True, eq=False)
class Start:
    file: bytes
    layers: Sequence[Layer]
    digest: str
    network: Member | None = None  # with its scaling; None for bare layers
    lineage: "Sequence[ReadRun]" = ()  # the run that it continues, and all that one continued
    remark: str = ""  # on how the file was read
    learnt: Conventions = field(default_factory=Conventions)

    @property
    def encoder(self) -> Encoder | None:
        return self.network.encoder if self.network else None

    def on(self, dataset: Dataset, split: Split) -> "Start":
        for name, unit in dataset.conventions.units.items():
            if problem := self.learnt.unit_problem(name, unit):
                raise InputError(f"The starting model does not fit: column {name} {problem}.")
        if not (self.network and self.network.encoder.unnamed):
            return self
        network = for_table(self.network, dataset, split)
        order = on_order(self.network.encoder, network.encoder, dataset)
        remark = f"{self.remark} {order}".strip()
        return replace(self, layers=network.layers, network=network, remark=remark)

    def notes(self, init: InitSpec, split: Split) -> Iterator[Note]:
        if self.remark:
            yield Note("start", self.remark)
        file: bytes | None = self.file
        if self.lineage:
            init, file = self.lineage[-1].spec.init, self.lineage[-1].start_file
        if init.name == "file" and file and _is_model(file) and len(split.val) + len(split.test):
            yield Note(
                "trained_start",
                f"The network in {Path(init.path or '').name} may already have learnt the "
                "validation and test rows. If so, their errors are lower than new rows will give.",
            )


def _is_model(file: bytes) -> bool:
    """And not bare layers."""
    return "format" in json.loads(file)


def start_from(init: InitSpec, file: bytes, lineage: "Sequence[ReadRun]" = ()) -> Start:
    source = init.path or f"The model of run {init.id}"
    layers = layers_from_json(file, source)
    if not _is_model(file):
        return Start(file, layers, digest([(w.tolist(), b.tolist()) for w, b in layers]))
    model = model_from_json(file, source)
    return Start(file, layers, digest(file), model.members[0], lineage, learnt=model.conventions)


def read_start(init: InitSpec, tracking_uri: str | None) -> Start | None:
    if init.name == "file":
        path = Path(init.path or "").expanduser()
        if matlab := load_matlab(path):
            return replace(start_from(init, model_to_json(matlab[0])), remark=matlab[1])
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
    if start.encoder and (spec.forecast or "forecast" in start.encoder.document):
        raise InputError(
            f"init={spec.init.name} cannot continue a forecast. To use newer rows, give them to "
            "workbench predict, or train anew."
        )
    network, usual = spec.network, NetworkSpec()
    hidden = tuple(len(layer.biases) for layer in start.layers[:-1])
    if network.hidden not in (hidden, usual.hidden):
        sizes = "-".join(map(str, hidden)) or 0
        raise InputError(f"The starting weights are for network.hidden={sizes}.")
    if network.per_target or any(run.spec.network.per_target for run in start.lineage):
        raise InputError(f"init={spec.init.name} cannot start one network per target.")
    if not start.network:
        return replace(spec, network=replace(network, hidden=hidden))
    old = start.lineage[0].spec if start.lineage else _described(spec, start.network, hidden)
    whose = "init=run keeps the stored run's" if start.lineage else "init=file keeps the model's"
    asked = replace(old.network, activation=network.activation)
    if network.activation != usual.activation and asked.activations != old.network.activations:
        raise InputError(f"{whose} network.activation; leave it unset.")
    if network.output not in (old.network.output, usual.output):
        raise InputError(f"{whose} network.output; leave it unset.")
    for name in ("scale", "transform"):
        if getattr(spec, name) not in (getattr(old, name), type(getattr(spec, name))()):
            raise InputError(f"{whose} {name}; leave it unset.")
    data = replace(
        spec.data,
        target=spec.data.target or old.data.target,
        inputs=spec.data.inputs or old.data.inputs,
        task=spec.data.task or old.data.task,
    )
    return replace(spec, data=data, network=old.network, scale=old.scale, transform=old.transform)


def _described(spec: RunSpec, member: Member, hidden: tuple[int, ...]) -> RunSpec:
    """The settings that a model file shows. Its scaling is in its encoder, and in no setting."""
    *inner, output = member.activations
    activation = tuple(inner[:1] if len(set(inner)) == 1 else inner) or NetworkSpec.activation
    network = NetworkSpec(hidden, activation, output)  # type: ignore[arg-type]
    encoder = member.encoder
    data = DataSpec(inputs=encoder.input_names, target=encoder.target_names, task=encoder.task)
    if encoder.unnamed:
        # Several outputs without softmax may be one-hot classes as well as values.
        unsure = not encoder.classes and len(encoder.target_names) > 1
        data = DataSpec(task=None if unsure else encoder.task)
    return replace(spec, data=data, network=network, scale=ScaleSpec(), transform=TransformSpec())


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
