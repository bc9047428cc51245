"""The numbers that a search ends with. Test rows are read here, after every choice is made."""

from dataclasses import dataclass

import numpy as np

from workbench.analysis.statistics import Interval
from workbench.arrays import FloatArray
from workbench.fit.estimate import accuracy, rmse
from workbench.fit.loss import lead
from workbench.fit.search import Found, Refitted

# A one-sided test at 2.5%: the choice among many candidates is already paid for by cross-fitting.
_CLEAR_LEAD = 2.0


@dataclass(frozen=True)
class Score:
    """RMSE, or accuracy for classes."""

    cross_validated: Interval
    test: Interval | None


@dataclass(frozen=True)
class Rival:
    cross_validated: Interval
    is_beaten: bool


@dataclass(frozen=True)
class Findings:
    ensemble: Score
    single: Score
    mean: Rival  # always predicting the training rows' mean, or their class shares
    plain: Rival | None  # None where plain regression could not be trained
    indistinguishable: int  # candidates within two standard errors of the best
    missed_classes: tuple[str, ...]  # those that the ensemble never got right in validation


def findings_of(found: Found) -> Findings:
    field, columns = found.race.averages, found.dataset.table.columns
    actual = found.prepared.encoder.actual(columns)
    test_rows = found.folds.final.split.test

    def measure(values: FloatArray, truth: FloatArray) -> Interval:
        return accuracy(values, truth) if field.loss.classes else rmse(field.loss(values, truth))

    def score(chosen: Refitted) -> Score:
        test = None
        if len(test_rows):
            rows = {name: columns[name][test_rows] for name in chosen.model.input_names}
            test = measure(chosen.model.values(rows), actual[test_rows])
        return Score(measure(chosen.out_of_fold, field.actual), test)

    def rival(values: FloatArray) -> Rival:
        ours, theirs = (field.loss(v, field.actual) for v in (found.ensemble.out_of_fold, values))
        return Rival(measure(values, field.actual), lead(ours, theirs) > _CLEAR_LEAD)

    splits = [fold.split for fold in found.folds.trials[: found.race.folds]]
    means = [np.tile(actual[split.train].mean(axis=0), (len(split.val), 1)) for split in splits]
    plain = dict(zip(field.candidates, field.predictions, strict=True)).get(found.race.plain)
    return Findings(
        ensemble=score(found.ensemble),
        single=score(found.single),
        mean=rival(np.concatenate(means)),
        plain=None if plain is None else rival(plain),
        indistinguishable=len(found.race.singles.as_good_as_best(_CLEAR_LEAD)),
        missed_classes=_missed(found),
    )


def _missed(found: Found) -> tuple[str, ...]:
    guesses = found.ensemble.out_of_fold.argmax(axis=1)
    right = guesses[found.race.averages.actual[np.arange(len(guesses)), guesses] == 1]
    return tuple(name for k, name in enumerate(found.ensemble.model.classes) if k not in right)
