"""A model as an MLflow pyfunc folder that holds source code and no pickle."""

from pathlib import Path

import mlflow.pyfunc
import pandas as pd
from mlflow.models import ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema

from workbench.data.reading.dates import spell_days
from workbench.documents import Input
from workbench.errors import InputError
from workbench.model.destination import staged_folder
from workbench.model.evaluation import evaluate
from workbench.model.exports.python import evaluator_source
from workbench.model.model import Model

_WRAPPER = """
import mlflow
import pandas


class WorkbenchModel(mlflow.pyfunc.PythonModel):
    def predict(self, context, model_input: pandas.DataFrame, params=None):
        return pandas.DataFrame(evaluate(MODEL, model_input), index=model_input.index)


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


def _signature(model: Model, example: pd.DataFrame) -> ModelSignature:
    # Under `double`, MLflow would refuse a column that pandas has read as whole numbers, and
    # under `string` a category such as 4. The model checks each cell itself.
    inputs = [ColSpec(AnyType(), name) for name in model.input_names]
    outputs = [
        ColSpec("string" if column.dtype == object else "double", name)
        for name, column in evaluate(model.document, example).items()
    ]
    return ModelSignature(Schema(inputs), Schema(outputs))


def export_pyfunc(model: Model, folder: Path) -> None:
    if model.forecast:
        raise InputError("A forecast cannot be exported as mlflow. Use the json format.")
    example = _example(model)
    with staged_folder(folder) as draft:
        script = draft.parent / "workbench_model.py"
        script.write_text(evaluator_source(model) + _WRAPPER, encoding="utf-8")
        mlflow.pyfunc.save_model(
            draft,
            python_model=str(script),
            signature=_signature(model, example),
            input_example=example,
            pip_requirements=["numpy", "pandas"],
        )
