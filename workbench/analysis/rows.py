"""Losses on single rows, recomputed from the stored models and table."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from workbench.analysis.contests import STUDY, Contest, Entry
from workbench.analysis.criterion import CROSS_ENTROPY
from workbench.analysis.scores import RowLosses
from workbench.arrays import BoolArray, FloatArray, IntArray
from workbench.data.encoder import Encoder
from workbench.data.split import Split
from workbench.data.table import SomeRows, Table
from workbench.run import names

# Bounds on the work. They affect only the measure of the rows' luck, never an error itself.
MOST_ROWS = 2000
MOST_MODELS = 2000
_FEWEST_REPLICATES, _MOST_REPLICATES = 3, 30
_NOT_PREPARATION = ("trainer", "stop", "search", "network.hidden", "network.activation")


class Encoded(NamedTuple):
    features: FloatArray
    actual: FloatArray


def losses(encoder: Encoder, actual: FloatArray, values: FloatArray, loss: str) -> FloatArray:
    """Each row's share of the logged error."""
    if loss == CROSS_ENTROPY:
        return -np.log(np.clip((actual * values).sum(axis=1), np.finfo(float).tiny, 1))
    return np.square(actual - values) @ encoder.error_weight / actual.shape[1]


def encode(encoder: Encoder, table: Table, rows: IntArray) -> Encoded:
    columns = SomeRows(table, rows)
    return Encoded(encoder.encode(columns), encoder.actual(columns))


class StoredRows:
    """A contest's table and splits, and a random sample of the rows that validate."""

    def __init__(self, contest: Contest, table: Table, splits: dict[str, Split]) -> None:
        self.contest, self.table = contest, table
        self._splits = splits
        self._digests = contest.runs[names.SPLIT_DIGEST].to_numpy()
        self._encoded: dict[object, Encoded] = {}
        self._overlaps: dict[frozenset[str], float] = {}
        validating = np.unique(np.concatenate([split.val for split in splits.values()]))
        self._sample = np.random.default_rng(0).permutation(validating)[:MOST_ROWS]
        self.sampled = len(self._sample) / max(len(validating), 1)

    @classmethod
    def of(cls, contest: Contest) -> "StoredRows | None":
        """None when the data was kept out of the store, or no run has a model."""
        digest, runs = contest.data[0], contest.runs[np.isfinite(contest.errors)]
        table, splits = None, {}
        for name, split_digest in runs[[STUDY, names.SPLIT_DIGEST]].drop_duplicates().to_numpy():
            table = table or contest.studies[name].table(digest)
            if split := contest.studies[name].split(digest, split_digest):
                splits[split_digest] = split
        complete = len(splits) == runs[names.SPLIT_DIGEST].nunique()
        return cls(contest, table, splits) if table and complete else None

    def split(self, run: int) -> Split:
        return self._splits[self._digests[run]]

    def in_sample(self, rows: IntArray) -> BoolArray:
        return np.isin(rows, self._sample)

    def overlap(self, entry: Entry) -> float:
        """The share of the entry's validation rows that its other splits train on."""
        digests = frozenset(self._digests[self.contest.usable(entry)])
        if digests not in self._overlaps:
            trained, validated = np.zeros((2, len(self.table)), bool)
            for digest in digests:
                trained[self._splits[digest].train] = True
                validated[self._splits[digest].val] = True
            self._overlaps[digests] = float(trained[validated].mean())
        return self._overlaps[digests]

    def replicates(self, entry: Entry) -> list[RowLosses]:
        scores = entry.scores
        runs_each = len(entry.runs) / len(scores.replicates)
        affordable = int(MOST_MODELS / len(self.contest.entries) / runs_each)
        count = min(max(affordable, _FEWEST_REPLICATES), _MOST_REPLICATES)
        wanted = scores.first_usable(count)
        replicate_of = dict(zip(entry.runs[wanted], scores.replicate_of_run[wanted], strict=True))
        folds = defaultdict(list)
        for run, row_losses in self._run_losses(entry, entry.runs[wanted]):
            folds[replicate_of[run]].append(row_losses)
        return [joined(parts) for parts in folds.values()]

    def _run_losses(self, entry: Entry, runs: IntArray) -> Iterator[tuple[int, RowLosses]]:
        preparation = tuple(
            item for item in entry.settings.items() if not item[0].startswith(_NOT_PREPARATION)
        )
        for study, held, run_ids in self.contest.by_study(runs):
            for run, model in zip(held, study.models(run_ids), strict=True):
                (network,) = model.members
                encoder, rows = network.encoder, self.split(run).val
                rows = rows[self.in_sample(rows)] if self.sampled < 1 else rows
                key = (self._digests[run], preparation)
                if key not in self._encoded:
                    self._encoded[key] = encode(encoder, self.table, rows)
                features, actual = self._encoded[key]
                values = encoder.decode(network.forward(features))
                loss = losses(encoder, actual, values, self.contest.criterion.loss)
                yield run, RowLosses(rows, loss)


def joined(folds: list[RowLosses]) -> RowLosses:
    return RowLosses(*map(np.concatenate, zip(*folds, strict=True)))
