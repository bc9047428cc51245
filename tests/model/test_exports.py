"""Each export, run without the workbench, gives the values of `predict`."""

import json
import shutil
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.io import loadmat

from tests.model.examples import MODELS, new_columns
from workbench.errors import InputError
from workbench.model.ensemble import model_to_json
from workbench.model.file import load_model
from workbench.tracking.pyfunc import export_pyfunc

BARE_NUMPY = """
import json, sys
sys.modules.update(workbench=None, pandas=None, scipy=None)
import exported
predicted = exported.predict(json.load(sys.stdin))
print(json.dumps({name: column.tolist() for name, column in predicted.items()}))
"""


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return MODELS[request.param]()


def new_frame():
    frame = pd.DataFrame(new_columns())
    dates = {n: pd.to_datetime(frame[n], unit="D").dt.round("s") for n in ("day", "hourly")}
    return frame.assign(**dates)


def expected(model):
    return model.predict(new_frame()).drop(columns=[*new_columns(), "warning"])


def assert_same(frame, model):
    pd.testing.assert_frame_equal(frame, expected(model), rtol=1e-11, check_dtype=False)


def test_json(model, tmp_path):
    model.save(tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    assert np.array_equal(loaded.values(new_columns()), model.values(new_columns()))
    assert model_to_json(loaded) == model_to_json(model)


def test_python_needs_only_numpy(model, tmp_path):
    model.save(tmp_path / "exported.py")
    done = subprocess.run(
        [sys.executable, "-W", "error", "-c", BARE_NUMPY],
        input=json.dumps(new_frame().astype({"day": str, "hourly": str}).to_dict("records")),
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert_same(pd.DataFrame(json.loads(done.stdout)), model)


def exported_module(name, folder):
    MODELS[name]().save(folder / "exported.py")
    module = {}
    exec((folder / "exported.py").read_text(), module)
    return module


def test_python_takes_tables_of_every_form(tmp_path):
    module = exported_module("plain", tmp_path)
    predict, frame = module["predict"], new_frame()
    right = expected(MODELS["plain"]())["predicted_y"]
    for table in (
        frame[frame.columns[::-1]].astype({"cylinders": float}),
        frame.convert_dtypes(),
        frame.to_dict("list"),
        frame[module["INPUTS"]].to_numpy().tolist(),
    ):
        assert_allclose(predict(table)["predicted_y"], right)
    assert_allclose(predict(frame.iloc[1].to_dict())["predicted_y"], right[1])
    assert_allclose(predict(frame[module["INPUTS"]].iloc[1].tolist())["predicted_y"], right[1])


def test_python_names_what_is_wrong(tmp_path):
    predict = exported_module("log", tmp_path)["predict"]
    for table, message in (
        (new_frame().drop(columns="age"), r"lacks the columns \['age'\]"),
        (new_frame().assign(age="old"), "Row 1, column 'age': 'old' is not a number"),
        (new_frame().assign(age=0), "Row 1, column 'age': 0 has no logarithm"),
        (new_frame().to_dict("list") | {"age": [1]}, "differ in length"),
        ([[1, 2]], "needs 8 values"),
    ):
        with pytest.raises(ValueError, match=message):
            predict(table)


def run_onnx(model, columns, folder):
    model.save(folder / "model.onnx")
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    listed = session.get_modelmeta().custom_metadata_map
    feed = {
        each.name: np.column_stack([columns[name] for name in json.loads(listed[each.name])])
        for each in session.get_inputs()
    }
    if "words" in feed:
        feed["words"][pd.isna(feed["words"])] = ""
    named = {}
    for output, matrix in zip(session.get_outputs(), session.run(None, feed), strict=True):
        prefix = output.name.replace("probabilities", "probability")
        for name, values in zip(json.loads(listed[output.name]), matrix.T, strict=True):
            named[f"{prefix}_{name}"] = values
    return pd.DataFrame(named)


def test_onnx(model, tmp_path):
    assert_same(run_onnx(model, new_columns(), tmp_path)[expected(model).columns], model)


def test_onnx_gives_nan_for_a_value_with_no_logarithm(tmp_path):
    columns = new_columns()
    columns["age"][:2] = 0, -1
    predicted = run_onnx(MODELS["log"](), columns, tmp_path)["predicted_y"]
    assert list(np.flatnonzero(predicted.isna())) == [0, 1]


def assert_mirrors(stored, value):
    if isinstance(value, dict):
        for key, item in value.items():
            assert_mirrors(stored[key].item(), item)
    elif isinstance(value, str):
        assert stored.item() == value
    elif not value and value != 0:
        assert stored.size == 0
    elif isinstance(value, list) and isinstance(value[0], str | dict):
        for cell, item in zip(stored.ravel(), value, strict=True):
            assert_mirrors(cell, item)
    else:
        assert np.array_equal(stored, np.atleast_2d(value))


def test_mat_holds_all_of_model_json(model, tmp_path):
    model.save(tmp_path / "model.mat")
    stored = loadmat(tmp_path / "model.mat")
    for key, value in json.loads(model_to_json(model)).items():
        assert_mirrors(stored[key], value)


def octave_cell(cell):
    return "''" if cell is None else f"'{cell}'" if isinstance(cell, str) else repr(float(cell))


@pytest.mark.skipif(not shutil.which("octave-cli"), reason="Octave is not installed")
def test_mat_in_octave(model, tmp_path):
    model.save(tmp_path / "model.mat")
    rows = zip(*(new_columns()[name] for name in model.input_names), strict=True)
    cells = ";".join(",".join(map(octave_cell, row)) for row in rows)
    (tmp_path / "trial.m").write_text(
        f"[values, labels, low, high] = workbench_predict(load('model.mat'), {{{cells}}});\n"
        "printf('%.17g ', [values, low, high]'); printf('\\n'); printf('%s\\n', labels{:});",
        encoding="utf-8",
    )
    done = subprocess.run(
        ["octave-cli", "--norc", "--no-history", "trial.m"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    numbers, *labels = done.stdout.decode().splitlines()
    right = [model.values(new_columns()), *(model.bounds(new_columns()) if model.interval else ())]
    assert_allclose(np.array(numbers.split(), float), np.hstack(right).ravel(), 1e-10)
    if model.classes:
        assert labels == expected(model)["predicted_kind"].tolist()


def test_mat_leaves_an_edited_function_alone(tmp_path):
    (tmp_path / "workbench_predict.m").write_text("% mine")
    MODELS["plain"]().save(tmp_path / "model.mat")
    assert (tmp_path / "workbench_predict.m").read_text() == "% mine"


def test_mlflow(model, tmp_path):
    import mlflow.pyfunc

    export_pyfunc(model, tmp_path / "first")
    moved = (tmp_path / "first").rename(tmp_path / "moved")
    assert {path.suffix for path in moved.rglob("*") if path.is_file()} == {
        "",
        ".py",
        ".txt",
        ".yaml",
        ".json",
    }
    loaded = mlflow.pyfunc.load_model(str(moved))
    assert loaded.metadata.signature.inputs.input_names() == list(model.input_names)
    assert loaded.metadata.signature.outputs.input_names() == list(expected(model).columns)
    assert_same(loaded.predict(new_frame().astype({"cylinders": int})), model)
    assert len(loaded.predict(loaded.input_example)) == 1


def test_an_unknown_format_gets_the_nearest(tmp_path):
    with pytest.raises(InputError, match="Did you mean onnx"):
        MODELS["plain"]().save(tmp_path / "model", "onxx")
    assert not list(tmp_path.iterdir())
