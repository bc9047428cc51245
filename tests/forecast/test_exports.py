import ast
import runpy
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import workbench as api
from workbench.errors import InputError
from workbench.tracking.pyfunc import export_pyfunc

TABLES = {
    "lone": lambda values: pd.DataFrame({"y": values[:40]}),
    "driven": lambda values: pd.DataFrame(
        {
            "shop": ["a"] * 40 + ['b "2"'] * 40,
            "month": [*pd.date_range("2020-01-31", periods=40, freq="ME").astype(str)] * 2,
            "offer": np.where(values > 20, "yes", "no"),
            "y": np.where(np.arange(80) % 40 < 37, values, np.nan),
        }
    ),
}


@pytest.fixture(scope="module", params=TABLES)
def trained(request, tmp_path_factory, workbench):
    folder = tmp_path_factory.mktemp(request.param)
    table = TABLES[request.param](np.random.default_rng(0).normal(20, 2, 80).round(2))
    table.to_csv(folder / "t.csv", index=False)
    series = ["forecast.series=shop"] * ("shop" in table)
    settings = ("data.path=t.csv", "forecast.horizon=3", "network.hidden=2", "stop.epochs=5")
    workbench("run", *settings, *series, cwd=folder)
    workbench("export", "t", "-o", "model.json", cwd=folder)
    return api.load(folder / "model.json"), table


def assert_as_predict(result, model, table):
    """An export leaves out the inputs and the warnings."""
    right = model.predict(table).drop(columns=["offer", "y", "warning"], errors="ignore")
    assert len(right) == 3 * (1 + ("shop" in table)) and "lower_y" in right
    pd.testing.assert_frame_equal(pd.DataFrame(result), right, check_dtype=False)


def test_python(trained, tmp_path):
    model, table = trained
    model.save(tmp_path / "model.py")
    predict = runpy.run_path(str(tmp_path / "model.py"))["predict"]
    assert_as_predict(predict(table), model, table)
    assert_as_predict(predict(table.to_numpy().tolist()), model, table)
    with pytest.raises(ValueError, match=r"looks back|future values"):
        predict(table[:1])


def test_the_python_file_needs_only_numpy_and_defines_each_name_once(trained, tmp_path):
    trained[0].save(tmp_path / "model.py")
    tree = ast.parse((tmp_path / "model.py").read_text(encoding="utf-8"), feature_version=(3, 10))
    modules = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    modules |= {
        a.name for node in ast.walk(tree) if isinstance(node, ast.Import) for a in node.names
    }
    assert {name.split(".")[0] for name in modules} - sys.stdlib_module_names == {"numpy"}
    names = [node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    assigned = (node.targets[0] for node in tree.body if isinstance(node, ast.Assign))
    names += [n.id for target in assigned for n in ast.walk(target) if isinstance(n, ast.Name)]
    assert [name for name, count in Counter(names).items() if count > 1] == []


def test_mlflow(trained, tmp_path):
    import mlflow.pyfunc

    model, table = trained
    export_pyfunc(model, tmp_path / "packed")
    loaded = mlflow.pyfunc.load_model(str(tmp_path / "packed"))
    result = loaded.predict(table)
    assert_as_predict(result, model, table)
    assert loaded.metadata.signature.outputs.input_names() == list(result.columns)


@pytest.mark.parametrize("ending", ["onnx", "mat", "txt", "tex", "xlsx"])
def test_formats_for_single_rows_refuse(trained, tmp_path, ending):
    with pytest.raises(InputError, match=r"cannot be exported as .* Use python, mlflow or json"):
        trained[0].save(tmp_path / f"model.{ending}")
    assert not list(tmp_path.iterdir())
