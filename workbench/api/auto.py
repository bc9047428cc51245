"""The search of `workbench fit` as scikit-learn estimators."""

import json
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from workbench.analysis.findings import Interval, Score, to_json
from workbench.api.tables import TableClassifier, TableEstimator, TableRegressor
from workbench.arrays import FloatArray
from workbench.fit.findings import findings_of
from workbench.fit.memory_store import MemoryStore
from workbench.fit.records import fit_study
from workbench.fit.search import Search
from workbench.model.model import Model
from workbench.report.verdict import verdict
from workbench.sweeps.progress import Progress
from workbench.sweeps.studies import writable_store


class _Search(TableEstimator):
    def __init__(
        self,
        effort: float = 1.0,
        *,
        seed: int = 0,
        workers: int | None = None,
        study: str | None = None,
        verbose: bool = False,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        """With `study`, every trial is stored in MLflow. `settings` takes other config keys."""
        self.effort = effort
        self.seed = seed
        self.workers = workers
        self.study = study
        self.verbose = verbose
        self.settings = settings

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Uses every row: the caller keeps the test rows. Rows of one group stay in one fold."""
        own = {"fit.effort": self.effort, "seed": self.seed, "workers": self.workers}
        settings = dict(self.settings or {})
        held_back = {} if settings.get("split") in ("none", "given") else {"split.test": 0}
        request, dataset = self._request(X, y, groups, own | held_back | settings)
        search, progress = Search(request, dataset, repr(self)), Progress(quiet=not self.verbose)
        for note in search.notes:
            progress.notice(note.text)
        if self.study:
            with writable_store(request.execution) as store:
                found, findings, _ = fit_study(
                    store, self.study, search, request, dataset, progress
                )
        else:
            found = search.run(MemoryStore(), "", progress)
            findings = findings_of(found, {})
        self.model_, self.single_ = found.ensemble.model, found.single.model
        self.findings_, self.verdict_ = json.loads(to_json(findings)), verdict(findings).lines
        self.cross_validated_ = _overall(findings.estimates, self.model_)
        return self


def _overall(estimates: list[Score], model: Model) -> Interval:
    """Several targets' errors are pooled in standard deviations of each."""
    ends = np.array([(score.value, score.low, score.high) for score in estimates])
    if model.classes or len(estimates) == 1:
        return Interval(*ends[0].tolist())
    weights = model.members[0].encoder.error_weight
    return Interval(*np.sqrt(weights @ ends**2 / len(weights)).tolist())


class AutoRegressor(_Search, TableRegressor):
    """Chooses and averages networks for numeric targets."""

    def predict_interval(self, X: Any) -> tuple[FloatArray, FloatArray]:
        """The lower and upper ends of each prediction's 90% interval."""
        check_is_fitted(self)
        lower, upper = self.model_.bounds(self._inputs(X, fitting=False)[0])
        return lower.reshape(-1, *self._target_shape), upper.reshape(-1, *self._target_shape)


class AutoClassifier(_Search, TableClassifier):
    """Chooses and averages networks for classes."""
