"""Choosing among candidates by their out-of-fold predictions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.arrays import FloatArray, IntArray
from workbench.fit.candidates import Candidate
from workbench.fit.loss import Loss, lead

SHARES = 12
_FIRST_SHARES = 3
_PARTS = 10
_AS_GOOD = 1.04  # in loss, which is 2% in RMSE
_SURE_LEAD = 1.5  # standard errors
_LARGE_GAIN = 0.8  # as a ratio of losses


@dataclass(frozen=True, eq=False)
class Field:
    candidates: Sequence[Candidate]
    predictions: FloatArray  # (candidates, rows, outputs)
    actual: FloatArray  # (rows, outputs)
    loss: Loss

    def losses(self) -> FloatArray:
        return self.loss(self.predictions, self.actual)

    def on(self, rows: IntArray) -> "Field":
        return Field(self.candidates, self.predictions[:, rows], self.actual[rows], self.loss)

    def ranked(self) -> list[Candidate]:
        return [self.candidates[k] for k in np.argsort(self.losses().mean(axis=1), kind="stable")]

    def as_good_as_best(self, errors: float = 1.0) -> list[Candidate]:
        """Those within so many standard errors of the best, or next to it, the smallest first."""
        losses = self.losses()
        best = losses[losses.mean(axis=1).argmin()]
        close = [
            candidate
            for candidate, own in zip(self.candidates, losses, strict=True)
            if lead(best, own) < errors or own.mean() < _AS_GOOD * best.mean()
        ]
        return sorted(close, key=lambda candidate: (bool(candidate.hidden), candidate.weights))

    def averaged(self, shares: Counter[Candidate]) -> FloatArray:
        counts = np.array([shares[candidate] for candidate in self.candidates])
        return np.tensordot(counts / counts.sum(), self.predictions, axes=1)


def blend(field: Field) -> Counter[Candidate]:
    """Forward selection with replacement (Caruana and others, 2004), from the best three."""
    shares = Counter(field.ranked()[:_FIRST_SHARES])
    while (count := shares.total()) < SHARES:
        grown = (count * field.averaged(shares) + field.predictions) / (count + 1)
        shares[field.candidates[field.loss(grown, field.actual).mean(axis=1).argmin()]] += 1
    return shares


def choose_ensemble(field: Field) -> tuple[Counter[Candidate], FloatArray]:
    """The shares, and each row's prediction by shares that were chosen without that row."""
    out_of_fold = _cross_fitted(field)
    if linear := _best_linear(field):
        alone = Counter([linear])
        ours, theirs = (field.loss(v, field.actual) for v in (out_of_fold, field.averaged(alone)))
        if ours.mean() >= theirs.mean():
            return alone, out_of_fold
    return _blend_if_better(field), out_of_fold


def _best_linear(field: Field) -> Candidate | None:
    return next((candidate for candidate in field.ranked() if not candidate.hidden), None)


def _blend_if_better(field: Field) -> Counter[Candidate]:
    """The blend, unless even its flattered error is no clear gain on regression alone."""
    shares, linear = blend(field), _best_linear(field)
    if linear is None:
        return shares
    blended, alone = (
        field.loss(field.averaged(choice), field.actual) for choice in (shares, Counter([linear]))
    )
    # Few rows make no gain sure, but a large one is still the better bet.
    gains = lead(blended, alone) > _SURE_LEAD or blended.mean() < _LARGE_GAIN * alone.mean()
    return shares if gains else Counter([linear])


def _cross_fitted(field: Field) -> FloatArray:
    rows = np.arange(len(field.actual))
    parts = np.array_split(rows, min(_PARTS, len(rows)))
    if len(rows) - len(parts[0]) < 2:
        return field.averaged(_blend_if_better(field))
    choices = [_blend_if_better(field.on(np.delete(rows, part))) for part in parts]
    return np.concatenate([field.on(p).averaged(c) for p, c in zip(parts, choices, strict=True)])
