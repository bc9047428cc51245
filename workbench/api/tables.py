"""scikit-learn's X and y as the workbench's tables, and a model's values as its predictions."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from workbench.arrays import FloatArray
from workbench.config.compose import single_request
from workbench.config.request import Request
from workbench.data.columns import find_column
from workbench.data.load import rows_from_frame
from workbench.data.missing_codes import find_codes
from workbench.data.non_inputs import identifiers
from workbench.data.reading.content import content_of_columns
from workbench.data.spec import Task
from workbench.data.splitting.groups import codes
from workbench.data.splitting.settle import named_columns
from workbench.data.table import Column, Dataset, make_table
from workbench.errors import InputError
from workbench.model.model import Model
from workbench.spelling import fold


def _kind(column: pd.Series) -> Any:
    if pd.api.types.is_datetime64_any_dtype(column):
        return "date"
    return "number" if pd.api.types.is_numeric_dtype(column.infer_objects()) else "word"


class TableEstimator(BaseEstimator):
    """Every column of X is an input. A DataFrame may hold words and dates; any X may have gaps."""

    model_: Model
    _task: Task

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _target_columns(self, y: Any) -> dict[str, Column]:
        raise NotImplementedError

    def _inputs(self, X: Any, *, fitting: bool) -> tuple[dict[str, Column], frozenset[str]]:
        """The columns by name, and which of them hold dates."""
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, reset=fitting, skip_check_array=True)
        else:
            X = validate_data(
                self,
                X,
                reset=fitting,
                dtype=np.float64,
                ensure_all_finite="allow-nan",
                ensure_min_samples=2 if fitting else 1,
            )
        numbered = [f"x{number}" for number in range(1, X.shape[1] + 1)]
        names = list(getattr(self, "feature_names_in_", numbered))
        if not isinstance(X, pd.DataFrame) and (
            fitting or set(self.model_.input_kinds.values()) == {"number"}
        ):
            return dict(zip(names, np.asfortranarray(X).T, strict=True)), frozenset()
        frame = pd.DataFrame(X).set_axis(names, axis=1)
        kinds = {name: _kind(frame[name]) for name in names} if fitting else self.model_.input_kinds
        dates = frozenset(name for name, kind in kinds.items() if kind == "date")
        return rows_from_frame(frame, kinds).columns, dates

    def _dataset(self, X: Any, y: Any) -> Dataset:
        if y is None:
            name = type(self).__name__
            raise InputError(f"{name} requires y to be passed, but the target y is None.")
        inputs, dates = self._inputs(X, fitting=True)
        targets = {}
        for name, column in self._target_columns(y).items():
            if len(column) != (rows := len(next(iter(inputs.values())))):
                raise InputError(
                    f"X has {rows} rows and y has {len(column)}. Each row is one sample, so "
                    "transpose matrices that are in MATLAB's layout."
                )
            while name in inputs:
                name += "_"
            targets[name] = column
        table = make_table(inputs | targets, dates=dates)
        real = (self.get_params().get("settings") or {}).get("data.not_missing", ())
        numbers = {name: column for name, column in table.columns.items() if name not in dates}
        if code := next(find_codes(numbers, np.ravel(real).tolist()), None):
            raise InputError(
                f"In {code.problem(code.place + 1)} If it is one, put NaN there in X, or drop the "
                f"row if it is in y. If it is real, pass "
                f"settings={{'data.not_missing': {code.spelling}}}."
            )
        return Dataset("X", table, tuple(inputs), tuple(targets), self._task)

    def _request(
        self, X: Any, y: Any, groups: Any, settings: dict[str, Any]
    ) -> tuple[Request, Dataset]:
        """A column that the split names is no input. `groups` become such a column."""
        dataset = self._dataset(X, y)
        table = dataset.table
        if groups is not None:
            labels = column_or_1d(groups)
            if len(labels) != len(table):
                raise InputError(f"X has {len(table)} rows and groups has {len(labels)}.")
            name = "groups"
            while name in table.columns:
                name += "_"
            table = make_table(table.columns | {name: codes(labels)}, dates=table.dates)
            settings = settings | {"split.group": name}
        request = single_request(settings)
        if request.spec.forecast:
            raise InputError(
                "An estimator predicts single rows, so it cannot forecast. Use workbench.sweep "
                "with forecast.horizon, or the command workbench fit."
            )
        named = named_columns(request.spec.split)
        taken = {find_column(list(table.columns), name, key) for name, key in named.items()}
        inputs = tuple(name for name in dataset.inputs if name not in taken)
        subjects = identifiers(content_of_columns({name: table.columns[name] for name in inputs}))
        return request, replace(dataset, table=table, inputs=inputs, identifiers=tuple(subjects))

    def _values(self, X: Any) -> FloatArray:
        check_is_fitted(self)
        return self.model_.values(self._inputs(X, fitting=False)[0])


def _target_names(y: Any, count: int) -> list[str]:
    if isinstance(y, pd.DataFrame):
        return list(map(str, y.columns))
    if count == 1:
        return [str(getattr(y, "name", None) or "y")]
    return [f"y{number}" for number in range(1, count + 1)]


class TableRegressor(RegressorMixin, TableEstimator):
    _task: Task = "regression"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _target_columns(self, y: Any) -> dict[str, Column]:
        values = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        self._target_shape = values.shape[1:]
        columns = np.asfortranarray(values.reshape(len(values), -1)).T
        return dict(zip(_target_names(y, len(columns)), columns, strict=True))

    def predict(self, X: Any) -> FloatArray:
        return self._values(X).reshape(-1, *self._target_shape)


class TableClassifier(ClassifierMixin, TableEstimator):
    _task: Task = "classification"

    def _target_columns(self, y: Any) -> dict[str, Column]:
        labels = check_array(
            column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y"
        )
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        words = np.array([str(label) for label in self.classes_], dtype=object)
        if len(words) < 2:
            raise InputError("y holds one class, so there is nothing to tell apart.")
        if len(set(map(fold, words))) < len(words):
            raise InputError("y holds classes that differ only in letter case or spaces.")
        return {_target_names(y, 1)[0]: words[codes]}

    def predict_proba(self, X: Any) -> FloatArray:
        values = self._values(X)
        return values[:, [self.model_.classes.index(str(label)) for label in self.classes_]]

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
