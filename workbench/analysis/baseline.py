"""Plain regression on the same rows and inputs: what a network has to beat."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from workbench.analysis.contests import Entry
from workbench.analysis.estimate import Estimate
from workbench.analysis.rows import Encoded, StoredRows, encode, joined, losses
from workbench.analysis.scores import RowLosses, estimate_error, with_row_noise
from workbench.analysis.statistics import typical
from workbench.arrays import FloatArray

_MOST_REPLICATES = 100


class Baseline(NamedTuple):
    name: str
    estimate: Estimate  # of its error on the rows that rank the networks
    test_error: float  # NaN without test rows


def plain_regression(stored: StoredRows, entry: Entry) -> Baseline:
    """Fitted once on each of the entry's splits, and scored just as the entry is."""
    contest = stored.contest
    part, loss = contest.criterion.part, contest.criterion.loss
    used = entry.scores.first_usable(_MOST_REPLICATES)
    runs, scores = entry.runs[used], entry.scores[used]
    digests = np.array([stored.split(run).digest for run in runs])
    firsts = runs[np.unique(digests, return_index=True)[1]]
    by_split: dict[str, dict[str, FloatArray]] = defaultdict(dict)
    for study, held, run_ids in contest.by_study(firsts):
        for run, model in zip(held, study.models(run_ids), strict=True):
            encoder, split = model.members[0].encoder, stored.split(run)
            fit = _logistic if encoder.classes else _least_squares
            predict = fit(encode(encoder, stored.table, split.train))
            for name in (part, "test"):
                if len(rows := getattr(split, name)):
                    features, actual = encode(encoder, stored.table, rows)
                    by_split[split.digest][name] = losses(encoder, actual, predict(features), loss)

    errors = np.array([by_split[digest][part].mean() for digest in digests])
    # It has no seed, so even one replicate says all that there is to say about it.
    estimate = replace(estimate_error(replace(scores, values=errors), np.inf), measurable=True)
    if part == "val":
        folds = defaultdict(list)
        for run, digest, replicate in zip(runs, digests, scores.replicate_of_run, strict=True):
            rows = stored.split(run).val
            kept = stored.in_sample(rows)
            folds[replicate].append(RowLosses(rows[kept], by_split[digest][part][kept]))
        replicates = [joined(parts) for parts in folds.values()]
        estimate = with_row_noise(estimate, replicates, stored.overlap(entry), stored.sampled)
    tests = np.array([split["test"].mean() for split in by_split.values() if "test" in split])
    name = "logistic regression (mildly regularised)" if encoder.classes else "linear regression"
    return Baseline(name, estimate, typical(tests) if len(tests) else np.nan)


def _least_squares(training: Encoded) -> Callable[[FloatArray], FloatArray]:
    centre, level = training.features.mean(axis=0), training.actual.mean(axis=0)
    # Unscaled inputs can differ in size so much that the small ones would count as rounding.
    span = np.ptp(training.features, axis=0)
    span[span == 0] = 1
    slopes = np.linalg.lstsq((training.features - centre) / span, training.actual - level)[0]
    return lambda features: (features - centre) / span @ slopes + level


def _logistic(training: Encoded) -> Callable[[FloatArray], FloatArray]:
    """With scikit-learn's usual mild penalty, since separable classes have no plain optimum."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    classifier = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    classifier.fit(training.features, training.actual.argmax(axis=1))

    def predict(features: FloatArray) -> FloatArray:
        probabilities = np.zeros((len(features), training.actual.shape[1]))
        probabilities[:, classifier.classes_] = classifier.predict_proba(features)
        return probabilities

    return predict
