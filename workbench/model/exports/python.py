"""A model as one Python file: the workbench's own evaluator, followed by the model as data."""

import inspect
import re
import sys
from types import ModuleType

from workbench.model import evaluation, series_evaluation
from workbench.model.ensemble import Ensemble, model_to_json

PYTHON_START = "# A model exported by bp-workbench."
_USAGE = """\
 It needs Python 3.10 or later and NumPy.
#
#   predict({"input": [1.5, 2.0], ...})    a dict of columns, a DataFrame or a list of dicts
#   predict([[1.5, ...], [2.0, ...]])      rows in the order of INPUTS
#
# predict takes raw inputs, and returns a dict of columns such as "predicted_<target>".
"""
_FORECAST_USAGE = """\
 It needs Python 3.10 or later and NumPy.
#
#   predict({"month": [...], "sales": [...]})    a dict of columns, a DataFrame or a list of dicts
#   predict([120.0, 131.5, ...])                 if INPUTS is the target alone
#
# predict takes the history of the series, in the columns of INPUTS. It forecasts the rows at the
# end whose target is empty, or else adds a horizon of rows. It returns a dict of columns for those
# rows: their series and time, "step" and "predicted_<target>", and any "lower_" and "upper_".
"""

PYTHON_END = """
INPUTS = list(input_kinds(MODEL))


def predict(table: Any) -> dict[str, NDArray[Any]]:
    return evaluate(MODEL, table)
"""


_OWN_IMPORT = re.compile(r"^from (workbench\.[\w.]+) import (?:\([^)]*\)|.*)$", re.MULTILINE)


def _self_contained(module: ModuleType, included: set[ModuleType]) -> str:
    """The module's source, with that of each workbench module in place of its import."""
    if module in included:
        return ""
    included.add(module)
    return _OWN_IMPORT.sub(
        lambda found: _self_contained(sys.modules[found[1]], included), inspect.getsource(module)
    )


def evaluator_source(model: Ensemble) -> str:
    """Source that defines `MODEL` and `evaluate`. The user's text is inside one string literal."""
    literal = repr(model_to_json(model).decode("ascii"))
    source = _self_contained(series_evaluation if model.forecast else evaluation, set())
    return f"{source}\n\nimport json\n\nMODEL = json.loads({literal})\n"


def python_file(model: Ensemble) -> str:
    usage = _FORECAST_USAGE if model.forecast else _USAGE
    return PYTHON_START + usage + evaluator_source(model) + PYTHON_END
