"""Writes a model as one file of any format. The MLflow folder is written by `tracking.pyfunc`."""

import importlib.util
from pathlib import Path

from workbench.errors import InputError
from workbench.model.destination import staged
from workbench.model.ensemble import Ensemble, model_to_json
from workbench.spelling import suggest

ENDINGS = {".json": "json", ".py": "python", ".onnx": "onnx", ".mat": "mat"}


def export_file(model: Ensemble, path: Path, form: str | None = None) -> None:
    """With no `form`, the path's ending decides, and any other ending means JSON."""
    form = form or ENDINGS.get(path.suffix.lower(), "json")
    _check_replaceable(path.expanduser())
    content = _content(model, form)
    with staged(path) as draft:
        draft.write_bytes(content)
        if form == "mat":
            from workbench.model.exports.matlab import add_function

            add_function(path.expanduser().parent)


def _check_replaceable(path: Path) -> None:
    """Every export names its maker near its start, which a user's table or script does not."""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(1000)
        if start and b"bp-workbench" not in start:
            raise InputError(f"{path} exists and is not an earlier export: choose another name.")


def _content(model: Ensemble, form: str) -> bytes:
    if form == "json":
        return model_to_json(model)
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
    raise InputError(f"There is no file format {form!r}. {suggest(form, ENDINGS.values())}")
