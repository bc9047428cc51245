"""Writes a model as one file of any format. The MLflow folder is written by `tracking.pyfunc`."""

import importlib.util
import re
from pathlib import Path

from workbench.errors import InputError
from workbench.model.destination import staged
from workbench.model.ensemble import Ensemble, model_to_json
from workbench.model.exports.python import PYTHON_END, PYTHON_START, python_file
from workbench.spelling import suggest

ENDINGS = {
    ".json": "json",
    ".py": "python",
    ".onnx": "onnx",
    ".mat": "mat",
    ".txt": "equation",
    ".tex": "equation",
    ".xlsx": "xlsx",
}
# How the formats begin that nobody edits by hand: JSON, MATLAB's and ONNX.
_SIGNATURE = re.compile(
    rb'\{"format": "bp-workbench model"|MATLAB 5.0 MAT-file, from bp-workbench'
    rb"|\x08.\x12\x0cbp-workbench"
)


def export_file(
    model: Ensemble, path: Path, form: str | None = None, *, force: bool = False
) -> None:
    """With no `form`, the path's ending decides, and any other ending means JSON."""
    form = form or ENDINGS.get(path.suffix.lower(), "json")
    content = _content(model, form, path.suffix.lower())
    with staged(path, force=force, says_ours=_is_export) as draft:
        draft.write_bytes(content)
    if form == "mat":
        from workbench.model.exports.matlab import add_function

        add_function(path.expanduser().parent)


def _is_export(path: Path) -> bool:
    """For one that has been moved, or was written elsewhere. Code must also end as it did."""
    with path.open("rb") as file:
        start = file.read(100)
    if start.startswith(PYTHON_START.encode()):
        return path.read_bytes().endswith(PYTHON_END.encode())
    return _SIGNATURE.match(start) is not None


def _content(model: Ensemble, form: str, ending: str) -> bytes:
    if form == "json":
        return model_to_json(model)
    if form == "python":
        return python_file(model).encode()
    if model.forecast and form in ENDINGS.values():
        raise InputError(
            f"A forecast cannot be exported as {form}, which computes one row at a time: a "
            "forecast reads a whole series and feeds on its own results. Use python, mlflow or "
            "json, or write the forecast itself with workbench predict -o."
        )
    if form == "mat":
        from workbench.model.exports.matlab import mat_file

        return mat_file(model)
    if form == "onnx":
        if importlib.util.find_spec("onnx") is None:
            raise InputError("The onnx format needs the onnx package: pip install onnx")
        from workbench.model.exports.onnx_graph import onnx_file

        return onnx_file(model)
    if form == "equation":
        from workbench.model.exports.equation import equation_latex, equation_text

        return (equation_latex if ending == ".tex" else equation_text)(model).encode()
    if form == "xlsx":
        from workbench.model.exports.workbook import workbook_file

        return workbook_file(model)
    formats = dict.fromkeys(ENDINGS.values())
    raise InputError(f"There is no file format {form!r}. {suggest(form, formats)}")
