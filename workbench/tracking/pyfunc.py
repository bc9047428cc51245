"""A model as an MLflow pyfunc folder that holds source code and no pickle."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import mlflow.pyfunc
import numpy as np
import pandas as pd
from mlflow.models import ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema
from numpy.typing import NDArray

from workbench.data.reading.dates import spell_days
from workbench.documents import Input
from workbench.model.destination import staged_folder
from workbench.model.evaluation import evaluate
from workbench.model.exports.python import evaluator_source
from workbench.model.model import Model
from workbench.model.series_evaluation import named_columns
from workbench.standalone_forecast import Continuation

_TYPES = {"O": "string", "f": "double", "i": "long"}
_WRAPPER = """
import mlflow
import pandas


class WorkbenchModel(mlflow.pyfunc.PythonModel):
    def predict(self, context, model_input: pandas.DataFrame, params=None):
        return pandas.DataFrame(evaluate(MODEL, model_input), index={index})


mlflow.models.set_model(WorkbenchModel())
"""


def _usual_cell(entry: Input) -> str | float:
    if entry["kind"] == "word":
        return next(iter(entry["categories"]), "")
    return spell_days(entry["fill"]) if entry["kind"] == "date" else entry["fill"]


def _example(model: Model) -> pd.DataFrame:
    """One ordinary row."""
    row = {name: _usual_cell(entries[0]) for name, entries in model.inputs.items()}
    return pd.DataFrame([row])


def _forecast_outputs(model: Model) -> dict[str, NDArray[Any]]:
    """With no rows. Only a real history would make an example, and an export holds no data."""
    assert model.forecast
    ends = ("predicted", "lower", "upper") if model.bands else ("predicted",)
    numbers, places = np.empty(0), np.empty(0, np.int64)
    named = {f"{end}_{model.forecast['target']}": numbers for end in ends}
    return named_columns(
        model.forecast, Continuation(places, [], numbers, places, named, places > 0)
    )


def _signature(model: Model, outputs: Mapping[str, NDArray[Any]]) -> ModelSignature:
    # Under `double`, MLflow would refuse a column that pandas has read as whole numbers, and
    # under `string` a category such as 4. The model checks each cell itself.
    return ModelSignature(
        Schema([ColSpec(AnyType(), name) for name in model.input_names]),
        Schema([ColSpec(_TYPES[cells.dtype.kind], name) for name, cells in outputs.items()]),
    )


def export_pyfunc(model: Model, folder: Path) -> None:
    example = None if model.forecast else _example(model)
    outputs = _forecast_outputs(model) if model.forecast else evaluate(model.document, example)
    # A forecast's rows are not those that it was given.
    wrapper = _WRAPPER.format(index="None" if model.forecast else "model_input.index")
    with staged_folder(folder) as draft, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*An input example was not provided")
        script = draft.parent / "workbench_model.py"
        script.write_text(evaluator_source(model) + wrapper, encoding="utf-8")
        mlflow.pyfunc.save_model(
            draft,
            python_model=str(script),
            signature=_signature(model, outputs),
            input_example=example,
            pip_requirements=["numpy", "pandas"],
        )
