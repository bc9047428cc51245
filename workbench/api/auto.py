"""The search of `workbench fit` as scikit-learn estimators."""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any, Self

import numpy as np

from workbench.api.tables import TableClassifier, TableEstimator, TableRegressor
from workbench.arrays import FloatArray
from workbench.config.compose import single_request
from workbench.fit.findings import findings_of
from workbench.fit.memory_store import MemoryStore
from workbench.fit.records import store_models
from workbench.fit.search import Search
from workbench.fit.verdict import verdict_of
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

    def fit(self, X: Any, y: Any) -> Self:
        """Uses every row: the caller keeps the test rows."""
        dataset = self._dataset(X, y)
        own = {"fit.effort": self.effort, "seed": self.seed, "workers": self.workers}
        request = single_request({**own, "split.test": 0, **(self.settings or {})})
        search = Search(request, dataset, repr(self))
        with (
            writable_store(request.execution) if self.study else nullcontext(MemoryStore()) as store
        ):
            found = search.run(store, self.study or "", Progress(quiet=not self.verbose))
            findings = findings_of(found)
            self.verdict_ = verdict_of(found, findings)
            if self.study:
                store_models(store, found, self.verdict_)
        self.model_, self.single_ = found.ensemble.model, found.single.model
        self.cross_validated_ = findings.ensemble.cross_validated
        return self


class AutoRegressor(_Search, TableRegressor):
    """Chooses and averages networks for numeric targets."""

    def predict_interval(self, X: Any) -> tuple[FloatArray, FloatArray]:
        """The lower and upper ends of each prediction's 90% interval."""
        predicted = self.predict(X)
        assert self.model_.interval, "a search calibrates every regression"
        half_widths = np.reshape(self.model_.interval.half_widths, self._target_shape)
        return predicted - half_widths, predicted + half_widths


class AutoClassifier(_Search, TableClassifier):
    """Chooses and averages networks for classes."""
