"""A model reads later cells as its training table was read, or refuses them."""

import io
import json
import re
import subprocess
from contextlib import chdir
from dataclasses import replace

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import workbench as api
from tests.model.examples import VERSION_1, version_1_value
from workbench.analysis.diagnostics.hold import parse_hold
from workbench.data.load import load_datasets
from workbench.data.prepare import prepare
from workbench.data.spec import DataSpec, ScaleSpec, SplitSpec, TransformSpec
from workbench.data.splitting.settle import lay_out
from workbench.data.table import make_table
from workbench.engine.problem import Layer
from workbench.errors import InputError
from workbench.model.ensemble import Member, model_to_json
from workbench.model.evaluation import evaluate
from workbench.model.exports.equation import equation_text
from workbench.model.exports.python import python_file
from workbench.model.file import load_model, model_from_json
from workbench.model.model import Model

MARCH_4, APRIL_3 = 19_786, 19_816  # of 2024, in days since 1970
TABLES = {
    "bare": "x,y\n10,1.5\n50,2.5\n90,4.5\n",
    "percent": "x,y\n10%,1.5\n50%,2.5\n90%,4.5\n",
    "percent row": "x,y\n%,kN\n10,1.5\n50,2.5\n90,4.5\n",
    "kg row": "x,y\n[kg],kN\n10,1.5\n50,2.5\n90,4.5\n",
    "kg cells": "x,y\n10 kg,1.5\n50 kg,2.5\n90 kg,4.5\n",
    "coded": "x,y\n10,1.5\n-999,2\n50,2.5\n90,4.5\n",
    "commas": "x;y\n10,5;1,5\n1.500,5;2,5\n90;4,5\n",
    "day first": "x,y\n25/02/2024,1.5\n01/03/2024,2.5\n20/04/2024,4.5\n",
    "month first": "x,y\n02/25/2024,1.5\n03/01/2024,2.5\n04/20/2024,4.5\n",
    "iso": "x,y\n2024-02-25,1.5\n2024-03-01,2.5\n2024-04-20,4.5\n",
}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """For each table, a model that predicts the very number that it has read from x."""
    path, made = tmp_path_factory.mktemp("tables") / "table.csv", {}
    for name, text in TABLES.items():
        path.write_text(text)
        missing = ("-999", "n.d.") if name == "coded" else ()
        spec = DataSpec(path=str(path), inputs=("x",), task="regression", missing=missing)
        data, whole = load_datasets([spec])[spec], SplitSpec("none")
        split = lay_out(data, whole).split(whole)
        encoder = prepare(data, split, ScaleSpec("none"), TransformSpec(), "purelin").encoder
        member = Member(encoder, ("purelin",), [Layer(np.eye(1), np.zeros(1))])
        made[name] = model_from_json(model_to_json(Model((member,), reading=data.reading)))
    return made


def in_file(model, cell, folder):
    (folder / "new.tsv").write_text(f"x\tname\n{cell}\tfirst\n", encoding="utf-8")
    return model.predict(folder / "new.tsv")["predicted_y"][0]


def in_sheet(model, cell, folder):
    pd.DataFrame({"x": [cell], "name": ["first"]}).to_excel(folder / "new.xlsx", index=False)
    return model.predict(folder / "new.xlsx")["predicted_y"][0]


def in_frame(model, cell, folder):
    return model.predict(pd.DataFrame({"x": [cell]}))["predicted_y"][0]


def in_python_export(model, cell, folder):
    exported = {}
    exec(python_file(model), exported)
    return exported["predict"](pd.DataFrame({"x": [cell]}))["predicted_y"][0]


WAYS = pytest.mark.parametrize("way", [in_file, in_sheet, in_frame, in_python_export])


@WAYS
@pytest.mark.parametrize(
    ("table", "cell", "value"),
    [
        ("percent", "50%", 0.5),
        ("percent", 0.5, 0.5),
        ("kg row", "20 kg", 20),
        ("kg cells", 20, 20),
        ("coded", -999, 50),
        ("coded", "-999.0", 50),
        ("coded", "n.d.", 50),
        ("commas", "1.200", 1200),
        ("commas", "1,200", 1.2),
        ("commas", "1.25", 1.25),
        ("bare", "1.200", 1.2),
        ("day first", "04/03/2024", MARCH_4),
        ("month first", "04/03/2024", APRIL_3),
        ("month first", "25/02/2024", MARCH_4 - 8),
        ("iso", 20240304, MARCH_4),
        ("iso", 45355, MARCH_4),
    ],
)
def test_a_cell_is_read_as_in_training(models, tmp_path, way, table, cell, value):
    assert way(models[table], cell, tmp_path) == pytest.approx(value)


@WAYS
@pytest.mark.parametrize(
    ("table", "cell", "message"),
    [
        ("bare", "50%", "% sign, but the model learnt it from bare numbers"),
        ("percent row", "50%", "% sign, but the model learnt it from bare numbers"),
        ("bare", "01:30", "time of day"),
        ("kg row", "20 g", "in g, but the model learnt it in kg"),
        ("kg cells", "20 g", "in g, but the model learnt it in kg"),
        ("iso", "04/03/2024", "day or the month first"),
        ("month first", "04.03.2024", "day or the month first"),
        ("iso", 12, "not a date"),
    ],
)
def test_a_cell_that_may_mean_something_else_is_refused(
    models, tmp_path, way, table, cell, message
):
    with pytest.raises((InputError, ValueError), match=message):
        way(models[table], cell, tmp_path)


@pytest.mark.filterwarnings("ignore:.*Left out row 2")
@pytest.mark.parametrize(
    ("table", "text", "outcome"),
    [
        ("kg row", "x,y\n(kg),kN\n20,1\n", 20),
        ("kg row", "x,y\n-,-\n20,1\n", 20),
        ("kg row", "x,y\ng,kN\n20,1\n", "in g, but the model learnt it in kg"),
        ("kg row", "x,y\nlb,lbf\n20,1\n", "in lb"),
        ("kg cells", "x,y\ng,kN\n20,1\n", "in g"),
        ("percent", "x,y\n%,kN\n20,1\n", "sign in each cell"),
        ("commas", "x;y\n1.200;1\n", 1200),
        ("commas", "x,y\n1.200,1\n", 1.2),
        ("commas", "x\ty\n1.200\t1.5\n", 1.2),
        ("bare", "x;y\n1.200;1\n", 1.2),
        ("bare", "x;y\n1,200;1\n", "decimal mark or a thousands mark"),
    ],
)
def test_what_a_file_shows_counts_too(models, tmp_path, table, text, outcome):
    (tmp_path / "new.csv").write_text(text)
    if isinstance(outcome, str):
        with pytest.raises(InputError, match=outcome):
            models[table].predict(tmp_path / "new.csv")
    else:
        assert models[table].predict(tmp_path / "new.csv")["predicted_y"][0] == outcome


def test_a_number_beside_text_is_never_taken_for_thousands(models):
    model, cells = models["commas"], [1.125, "n/a", "1.200"]
    for table in {"x": cells}, pd.DataFrame({"x": cells}):
        assert_allclose(model.predict(table)["predicted_y"], [1.125, 90, 1200])
        assert_allclose(evaluate(model.document, table)["predicted_y"], [1.125, 90, 1200])


NUMBERS = ["1.200", "1,200", "1,5", "2.5", "0", "5%", "7", "TRUE", "08:30", "1e3", "(3)", "12 kg"]
DATES = ["04/03/2024", "03/25/2024", "04.03.2024", "2024-03-04", "20240304", "45355", 20240304]
CELLS = st.sampled_from([*NUMBERS, *DATES, "-999", "n.d.", "NA", "?", "x", 1.125, -999, None, ""])


@given(st.lists(CELLS, min_size=1, max_size=3))
def test_the_export_never_gives_another_value_than_predict(models, cells):
    frame = pd.DataFrame({"x": cells})
    for model in models.values():
        try:
            exported = evaluate(model.document, frame)["predicted_y"]
        except ValueError:
            continue
        assert_allclose(exported, model.predict(frame)["predicted_y"])


def test_the_joined_modules_of_an_export_share_no_name(models):
    names = re.findall(r"^(?:def |class |(?=\w+ = ))(\w+)", python_file(models["bare"]), re.M)
    assert len(names) == len(set(names)) > 50


@pytest.mark.parametrize(
    ("table", "item", "outcome"),
    [
        ("percent", "x=50%", 0.5),
        ("commas", "x=1,5", 1.5),
        ("commas", "x=1.5", 1.5),
        ("commas", ("x", 1.125), 1.125),
        ("commas", "x=1.200", "thousands mark"),
        ("bare", "x=1,200", "thousands mark"),
        ("bare", "x=50%", "bare numbers"),
        ("kg row", "x=20 g", "learnt it in kg"),
        ("coded", "x=-999", "stands for no value"),
        ("day first", "x=04/03/2024", MARCH_4),
        ("iso", "x=20240304", MARCH_4),
        ("iso", ("x", pd.Timestamp("2024-03-04")), MARCH_4),
    ],
)
def test_held_values(models, table, item, outcome):
    model = models[table]
    dates = frozenset("x" if model.input_kinds["x"] == "date" else "")
    arguments = [item], make_table({"x": np.zeros(1)}, dates=dates), model.conventions
    if isinstance(outcome, str):
        with pytest.raises(InputError, match=outcome):
            parse_hold(*arguments)
    else:
        assert parse_hold(*arguments) == {"x": outcome}


def test_onnx_knows_the_codes_and_refuses_a_date_in_another_form(models, tmp_path):
    def run(table, cells):
        models[table].save(tmp_path / "model.onnx")
        session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
        return session.run(None, {"numbers": np.array(cells, float)[:, None]})[0].ravel()

    assert_allclose(run("coded", [-999, 20]), [50, 20])
    assert_allclose(run("iso", [MARCH_4, 20240304, 45355]), [MARCH_4, np.nan, np.nan])


def test_so_does_matlab(models, tmp_path):
    models["coded"].save(tmp_path / "coded.mat")
    models["iso"].save(tmp_path / "iso.mat")
    script = (
        "coded = load('coded.mat'); disp(workbench_predict(coded, [-999; 20])');"
        "disp(workbench_predict(coded, {-999; 20})'); workbench_predict(load('iso.mat'), 20240304)"
    )
    command = ["octave-cli", "--norc", "--no-history", "--eval", script]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split() == ["50", "20"] * 2
    assert "20240304 is not in days since 1970-01-01" in done.stderr


def test_an_equation_names_the_codes_and_units(models):
    assert "A value of -999 in the table counts as missing." in equation_text(models["coded"])
    assert '"x" in "%", trained on 10 to 90' in equation_text(models["percent row"])


def test_a_model_of_format_1_reads_as_it_did():
    model = load_model(VERSION_1)
    predicted = model.predict([["250%", 1, "tap"]])["predicted_removal"]
    assert_allclose(predicted, version_1_value(2.5, 1, 0))
    assert json.loads(model_to_json(model)) == json.loads(VERSION_1.read_bytes())
    document = json.loads(VERSION_1.read_bytes())
    document["inputs"][0]["unit"] = "mg"
    with pytest.raises(InputError, match="learnt it in mg"):
        model_from_json(json.dumps(document).encode()).predict([["2 g", 1, "tap"]])


def test_only_a_reading_that_changes_values_needs_format_2(models):
    versions = {name: json.loads(model_to_json(model))["version"] for name, model in models.items()}
    assert [name for name, version in versions.items() if version == 1] == ["bare", "iso"]


@pytest.mark.parametrize(
    "fault", [{"decimal": ","}, {"missing": "-999"}, {"missing_numbers": ["a"]}, {"units": [{}]}]
)
def test_a_damaged_reading_is_refused(models, fault):
    damaged = replace(models["bare"], reading=models["bare"].reading | fault)
    with pytest.raises(InputError, match="not a usable model"):
        model_from_json(model_to_json(damaged))


def write_line(path, unit):
    rows = "".join(f"{k * 37 % 20 * 100},5;{k * 37 % 20 * 100 + 10},5\n" for k in range(20))
    path.write_text(f"x;y\n{unit};kN\n{rows}")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    write_line(folder / "t.csv", "kg")
    with chdir(folder):
        api.sweep({"data.missing": -999, "network.hidden": 0}, data="t.csv", quiet=True)
    return folder


def test_the_commands_read_as_the_study_did(workbench, study):
    (study / "new.tsv").write_text("x\ty\nkg\tN\n1.200\t5\n-999\t5\n")
    done = workbench("predict", "t", "new.tsv", cwd=study)
    rows = pd.read_csv(io.StringIO(done.stdout))
    assert rows["predicted_y"][0] == pytest.approx(1210)
    assert rows["warning"][1] == "missing input: x"
    assert "No errors can be given for y. column y is in N" in done.stderr
    workbench("optimize", "t", "--minimize", "x", "--hold", "y=500,5", "-o", "best.csv", cwd=study)
    best = pd.read_csv(study / "best.csv", sep=";", decimal=",")
    assert best["x"][0] == pytest.approx(490.5, abs=1)


def test_training_cannot_go_on_in_another_unit(workbench, study):
    write_line(study / "grams.csv", "g")
    workbench("export", "t", "-o", "t.json", cwd=study)
    done = workbench(
        "run", "data.path=grams.csv", "init=file", "init.path=t.json", cwd=study, status=2
    )
    assert "column x is in g, but the model learnt it in kg" in done.stderr


def test_members_must_agree_on_an_inputs_kind(models):
    mixed = Model((*models["bare"].members, *models["iso"].members))
    with pytest.raises(InputError, match="differ on the kind"):
        model_from_json(model_to_json(mixed))


def test_a_repeated_sweep_keeps_its_runs_and_learns_a_corrected_unit(study):
    write_line(study / "t.csv", "g")
    with chdir(study):
        before = api.runs("t")["run_id"].tolist()
        again = api.sweep({"data.missing": -999, "network.hidden": 0}, data="t.csv", quiet=True)
        assert again["run_id"].tolist() == before
        assert api.load("t").predict(["100 g"])["predicted_y"][0] == pytest.approx(110)
        write_line(study / "t.csv", "kg")
        api.sweep({"data.missing": -999, "network.hidden": 0}, data="t.csv", quiet=True)
