"""Forecasts from plain Python values. A forecast's exports are this code and its imports."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.documents import Clock, ModelDocument, Recipe
from workbench.model.plain_table import by_name, read_columns
from workbench.standalone import Floats
from workbench.standalone_calendar import latest_offset, moment_of, zone_of
from workbench.standalone_forecast import Continuation, continued
from workbench.standalone_steps import recipe_of

STEP_COLUMN = "step"


def written_times(clock: Clock, times: Floats, offset: str = "") -> NDArray[Any]:
    """Numbers without the noise of rounding, or dates as ISO text that all have one form."""
    if clock["unit"] == "numbers":
        return np.array([float(f"{time:.12g}") for time in times])
    zone = zone_of(offset)
    moments = [moment_of(days, zone) for days in times.tolist()]
    precision = "milliseconds" if any(moment.microsecond for moment in moments) else "seconds"
    texts = [moment.isoformat(" ", precision) for moment in moments]
    if all(text.endswith(" 00:00:00") for text in texts):
        texts = [text.partition(" ")[0] for text in texts]
    return np.array(texts, object)


def named_columns(
    recipe: Recipe, result: Continuation, offset: str = ""
) -> dict[str, NDArray[Any]]:
    """Each row's series and time, if the model has such columns, then its step and forecast."""
    added = {STEP_COLUMN: result.steps, **result.named}
    own: dict[str, NDArray[Any]] = {}
    if name := recipe["series"]:
        own[name] = np.array(result.series, dtype=object)
    if name := recipe["time"]:
        own[name] = written_times(recipe["clock"], result.times, offset)
    return {name + "_input" * (name in added): cells for name, cells in own.items()} | added


def evaluate(model: ModelDocument, table: Any) -> dict[str, NDArray[Any]]:
    """Continue the series in a dict of columns, a DataFrame, a list of dicts, or rows."""
    recipe, columns = recipe_of(model), read_columns(model, table)
    result, time = continued(model, columns), recipe["time"]
    if time not in columns:
        return named_columns(recipe, result)
    offset = latest_offset(by_name(list(columns), table)[time], columns[time])
    return named_columns(recipe, result, offset)
