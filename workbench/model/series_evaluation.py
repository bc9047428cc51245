"""Forecasts from plain Python values. A forecast's exports are this code and its imports."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.data.reading.dates import spell_days
from workbench.documents import Clock, ModelDocument, Recipe
from workbench.model.plain_table import read_columns
from workbench.standalone import Floats
from workbench.standalone_forecast import Continuation, continued
from workbench.standalone_steps import recipe_of

STEP_COLUMN = "step"


def written_times(clock: Clock, times: Floats) -> NDArray[Any]:
    """Numbers without the noise of rounding, or dates as ISO text that all have one form."""
    if clock["unit"] == "numbers":
        return np.array([float(f"{time:.12g}") for time in times])
    texts = [spell_days(days) for days in times.tolist()]
    timed = any(" " in text for text in texts)
    return np.array([text + " 00:00:00" * (timed and " " not in text) for text in texts], object)


def named_columns(recipe: Recipe, result: Continuation) -> dict[str, NDArray[Any]]:
    """Each row's series and time, if the model has such columns, then its step and forecast."""
    added = {STEP_COLUMN: result.steps, **result.named}
    own: dict[str, NDArray[Any]] = {}
    if name := recipe["series"]:
        own[name] = np.array(result.series, dtype=object)
    if name := recipe["time"]:
        own[name] = written_times(recipe["clock"], result.times)
    return {name + "_input" * (name in added): cells for name, cells in own.items()} | added


def evaluate(model: ModelDocument, table: Any) -> dict[str, NDArray[Any]]:
    """Continue the series in a dict of columns, a DataFrame, a list of dicts, or rows."""
    return named_columns(recipe_of(model), continued(model, read_columns(model, table)))
