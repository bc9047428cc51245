import shutil
import subprocess
import sys

import pytest

from tests.model.examples import VERSION_1, version_1_value

WITHOUT_WORKBENCH = """
import sys
sys.modules["workbench"] = None
import mlflow.pyfunc, pandas
rows = pandas.DataFrame({"water": ["river"], "dose": [4], "age": [9]})
print(mlflow.pyfunc.load_model("packed").predict(rows)["predicted_removal"][0])
"""


@pytest.mark.parametrize(
    ("arguments", "written", "sign"),
    [
        (["-o", "m.json"], ["m.json"], b'{"format"'),
        (["-o", "m.py"], ["m.py"], b"def predict"),
        (["--format", "onnx", "-o", "m.bin"], ["m.bin"], b"LabelEncoder"),
        (["-o", "m.mat"], ["m.mat", "workbench_predict.m"], b"MATLAB 5.0"),
        (["--format", "equation", "-o", "m"], ["m"], b"y1 = 70 + 20*(0.1 + "),
        (["--format", "equation", "-o", "m.TEX"], ["m.TEX"], rb"\tanh("),
    ],
)
def test_files(workbench, folder, arguments, written, sign):
    workbench("export", VERSION_1, *arguments)
    assert sorted(path.name for path in folder.iterdir()) == written
    assert sign in (folder / written[0]).read_bytes()


def test_mlflow_loads_without_the_workbench(workbench, folder):
    done = workbench("export", VERSION_1, "--format", "mlflow", "-o", "packed", process=True)
    assert done.stderr.count("\n") == 1
    assert [path.name for path in folder.iterdir()] == ["packed"]
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT_WORKBENCH], text=True)
    assert float(printed) == pytest.approx(version_1_value(4, 9, 1))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "out.bin"], "add --format"),
        (["--format", "pickle", "-o", "out"], "onnx"),
        (["--format", "python", "-o", "model.json"], "overwrite an input"),
        (["--format", "json", "-o", "."], "not a file"),
        (["--format", "json", "-o", "model.json/inner"], "Cannot write"),
    ],
)
def test_bad_input_changes_nothing(workbench, folder, arguments, message):
    shutil.copy(VERSION_1, "model.json")
    assert message in workbench("export", "model.json", *arguments, status=2).stderr
    assert [path.read_bytes() for path in folder.iterdir()] == [VERSION_1.read_bytes()]


@pytest.mark.parametrize("name", ["m.json", "m.py", "m.onnx", "m.mat", "m.txt", "m.tex", "m.xlsx"])
def test_only_an_earlier_export_is_replaced(workbench, folder, name):
    for _ in range(2):
        workbench("export", VERSION_1, "-o", name)
    (folder / name).write_text("my own work")
    workbench("export", VERSION_1, "-o", name, status=2)
    assert (folder / name).read_text() == "my own work"
