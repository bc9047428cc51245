"""Predicts for plain Python values. The Python and MLflow exports are this code and its imports."""

from typing import Any

from numpy.typing import NDArray

from workbench.documents import ModelDocument
from workbench.model.plain_table import read_columns
from workbench.standalone import named_values


def evaluate(model: ModelDocument, table: Any) -> dict[str, NDArray[Any]]:
    """Predict for a dict of columns, a DataFrame, a list of dicts, or rows in input order."""
    return named_values(model, read_columns(model, table))
