"""Writes a model as one file of any format. The MLflow folder is written by `tracking.pyfunc`."""

import importlib.util
from pathlib import Path

from workbench.errors import InputError
from workbench.model.destination import staged
from workbench.model.ensemble import Ensemble, model_to_json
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


def export_file(model: Ensemble, path: Path, form: str | None = None) -> None:
    """With no `form`, the path's ending decides, and any other ending means JSON."""
    form = form or ENDINGS.get(path.suffix.lower(), "json")
    _check_replaceable(path.expanduser(), form)
    content = _content(model, form, path.suffix.lower())
    with staged(path) as draft:
        draft.write_bytes(content)
        if form == "mat":
            from workbench.model.exports.matlab import add_function

            add_function(path.expanduser().parent)


def _check_replaceable(path: Path, form: str) -> None:
    if path.is_file() and path.stat().st_size and not _is_export(path, form):
        raise InputError(f"{path} exists and is not an earlier export: choose another name.")


def _is_export(path: Path, form: str) -> bool:
    """Every export names its maker, which a user's table or script does not."""
    if form == "xlsx":
        from workbench.model.exports.workbook import is_untouched_export

        return is_untouched_export(path)
    with path.open("rb") as file:
        start = file.read(1000)
    if form == "equation":
        from workbench.model.exports.equation import FIRST_LINE

        # A user's paper or notes may well name the workbench too.
        return start[2:].startswith(FIRST_LINE.encode())
    return b"bp-workbench" in start


def _content(model: Ensemble, form: str, ending: str) -> bytes:
    if form == "json":
        return model_to_json(model)
    if model.forecast:
        raise InputError(f"A forecast cannot be exported as {form}. Use the json format.")
    if form == "python":
        from workbench.model.exports.python import python_file

        return python_file(model).encode()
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
