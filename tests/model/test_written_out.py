"""The equation, evaluated from its text, and the recalculated workbook give `predict`'s values."""

import io
import json
import math
import re
import shutil
import subprocess
from dataclasses import replace
from functools import cache

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from python_calamine import CalamineWorkbook

from tests.latex import compile_paper
from tests.model.examples import DATED, MODELS, dataset, network, new_columns, prepared, reading
from workbench import standalone
from workbench.engine.problem import Layer
from workbench.errors import InputError
from workbench.model.ensemble import Member, PredictionInterval
from workbench.model.exports.equation import equation_latex, equation_text
from workbench.model.exports.workbook import workbook_file
from workbench.model.model import Model

WORDS = ["=cmd()", "a*", "ab", "a?", "~a", "A~*", 'say "x"', "it's", "c:\\d", "two\nlines", "$5 %"]
WORDS += ["σ", "臭氧", ">1", "#N/A", "_x0041_", "bell\x07", "§¶", "04", "4", "Ab"]
NAME = "=1+1\ny1 = 0\r\u2028\\end{document} $σ% 温度"


def linear(data, **transform):
    ready = prepared(data, **transform)
    outputs, fed = ready.problem.targets.shape[1], ready.problem.inputs.shape[1]
    random = np.random.default_rng(0)
    layer = Layer(random.normal(size=(outputs, fed)), random.normal(size=outputs))
    return Member(ready.encoder, ("purelin",), [layer])


def awkward():
    columns = {NAME: WORDS, "@Gap σ (m)": np.arange(len(WORDS)), "-y": WORDS[::-1]}
    return Model((linear(dataset(columns, ("-y",))),))


def other_words():
    """An ensemble whose networks know different categories."""
    tables = ({NAME: words, "y": range(len(words))} for words in (WORDS[:4], WORDS[2:7]))
    return Model(tuple(linear(dataset(table)) for table in tables))


def surface_with_factor():
    """The factor has seen other rows, so it fills gaps differently."""
    names = ("dose", "age", "颜色")
    member = network(("y",), ("purelin",), names=names, terms="quadratic")
    factor = network(("y",), ("tansig", "purelin"), seed=1, names=(*names, "y"), target="log")
    return Model((member,), PredictionInterval(0.9, (0.5,), (factor,)))


def single(*arguments, **options):
    return lambda: Model((network(*arguments, **options),))


CASES = {
    **MODELS,
    "awkward": awkward,
    "other words": other_words,
    "surface": single(("y", "z"), ("purelin",), names=("dose", "age", "颜色"), terms="quadratic"),
    "log surface": single(
        ("y",), ("purelin",), names=("dose", "age"), terms="quadratic", inputs="log", target="log"
    ),
    "dated surface": single(("y",), ("purelin",), names=DATED, terms="quadratic"),
    "surface with factor": surface_with_factor,
    "logistic": single(("kind",), ("softmax",)),
    "linear layers": single(("z",), ("purelin", "purelin"), target="sqrt", pca=3),
}


@cache
def case(name):
    """A model that is small enough to print, and rows for it."""
    model = CASES[name]()
    model = replace(model, members=model.members[:8:2] if len(model.members) > 8 else model.members)
    if NAME not in model.input_names:
        return model, new_columns()
    words = np.array([*WORDS, "a", "*", "??", None, " IT'S  "], dtype=object)
    return model, {NAME: words, "@Gap σ (m)": np.linspace(-1, 30, len(words))}


def predicted(model, columns):
    return standalone.named_values(model.document, columns)


QUOTED, NUMBER = r'("(?:[^"\\]|\\.)*")', r"([-+.\de]+)"


def given_values(text, row):
    """The inputs' symbols, as a reader would set them from the legend alone."""
    values = {}
    for symbol, name, fill in re.findall(rf"(?m)^# (\w+) +{QUOTED}.*if missing, {NUMBER}$", text):
        cell = float(row[json.loads(name)])
        values[symbol] = float(fill) if math.isnan(cell) else cell
    for symbol, name in re.findall(rf"(?m)^# (\w+) +1 if {QUOTED} is missing", text):
        values[symbol] = float(math.isnan(row[json.loads(name)]))
    words = re.findall(rf"(?m)^# (\w+) +1 if {QUOTED} is {QUOTED}.*?{NUMBER}$", text)
    for symbol, name, word, unseen in words:
        known = [json.loads(each[2]) for each in words if each[1] == name]
        cell = row[json.loads(name)]
        cell = cell if cell is None or cell in known else cell.strip().lower()
        values[symbol] = float(cell == json.loads(word) if cell in known else unseen)
    return values


def result_symbols(text):
    pattern = rf"(?m)^# (\w+) +(predicted|lower|upper|probability)[a-z ]* {QUOTED}$"
    return {
        f"{kind}_{json.loads(name)}": symbol for symbol, kind, name in re.findall(pattern, text)
    }


def rows_of(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


@pytest.mark.parametrize("name", CASES)
def test_the_text_gives_the_predictions(name):
    model, columns = case(name)
    text, right = equation_text(model), predicted(model, columns)
    code, symbols = compile(text, name, "exec"), result_symbols(text)
    assert list(symbols) == list(right)[bool(model.classes) :]
    for k, row in enumerate(rows_of(columns)):
        known = vars(math) | given_values(text, row)
        exec(code, known)
        for column, symbol in symbols.items():
            assert known[symbol] == pytest.approx(right[column][k], rel=1e-9, abs=1e-9)


@pytest.mark.skipif(not shutil.which("octave-cli"), reason="Octave is not installed")
def test_octave_reads_the_same_text(tmp_path):
    script, right = ["cbrt = @(x) nthroot(x, 3);"], []
    for model, columns in map(case, CASES):
        text = equation_text(model)
        script += [f"{s} = {v!r}" for s, v in given_values(text, rows_of(columns)[0]).items()]
        script.append(text.replace("#", "%"))
        for column, symbol in result_symbols(text).items():
            script.append(f"printf('result %.17g\\n', {symbol})")
            right.append(predicted(model, columns)[column][0])
    (tmp_path / "all.m").write_text("\n".join(script), encoding="utf-8")
    printed = subprocess.check_output(["octave-cli", "--norc", "--no-history", tmp_path / "all.m"])
    assert_allclose(np.array(re.findall(rb"result (.+)", printed), float), right, 1e-9, 1e-9)


def formulas(text):
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def surface(start):
    """Fitted exactly to 3 + 2a - b + 0.5a² + 4ab, where a is x - start."""
    a, b = np.random.default_rng(0).uniform(1, 9, (2, 30))
    table = {"x": a + start, "b": b, "y": 3 + 2 * a - b + 0.5 * a * a + 4 * a * b}
    ready = prepared(dataset(table), terms="quadratic")
    design = np.column_stack([np.ones(30), ready.problem.inputs])
    solved = np.linalg.lstsq(design, ready.problem.targets)[0]
    return Model((Member(ready.encoder, ("purelin",), [Layer(solved[1:].T, solved[0])]),))


def test_a_response_surface_is_one_polynomial_in_the_raw_inputs():
    (line,) = formulas(equation_text(surface(0)))
    rounded = re.sub(r"\d+\.\d+(e-\d+)?", lambda hit: f"{round(float(hit[0]), 8):g}", line)
    assert rounded.replace("- 0*", "+ 0*") == "y1 = 3 + 2*x1 - 1*x2 + 0.5*x1*x1 + 0*x2*x2 + 4*x1*x2"
    assert r"$\displaystyle y_{1} = 3 + 2\,x_{1} - 1\,x_{2} + 0.5\,x_{1}^2" in equation_latex(
        surface(0)
    )


def test_inputs_far_from_zero_stay_scaled():
    known = {"x1": 1e6 + 2, "x2": 3}
    exec(equation_text(surface(1e6)), known)
    assert "u1" in known and known["y1"] == pytest.approx(30, abs=1e-7)


def test_the_legend_says_how_to_enter_units():
    data = dataset({"a": [0.01, 0.03], "b": [1, 2], "y": [1, 2]})
    text = equation_text(Model((linear(data),), reading=reading(a="%", b="kg")))
    assert '"a" as a fraction (0.03 for 3 percent), trained on 0.01 to 0.03' in text
    assert '"b" in "kg", trained on 1 to 2' in text


def python_from_latex(formula):
    for pattern, plain in (
        (r"_\{([\d,]+)\}", lambda hit: hit[1].replace(",", "_")),
        (r"\^\{\((\d+)\)\}", r"_n\1"),
        (r"\^\{\((f\d+)\)\}", r"_\1"),
        (r"\{\\times\}10\^\{(-?\d+)\}", r"e\1"),
        (r"\\mathrm\{logsig\}", "logsig"),
        (r"\\sqrt\[3\]\{([^{}]*)\}", r"cbrt(\1)"),
        (r"\|([^|]*)\|", r"abs(\1)"),
        (r"\\frac", ""),
        (r"\}\{", ")/("),
        (r"\\,|\\cdot", "*"),
        (r"\\left|\\right|\\", ""),
    ):
        formula = re.sub(pattern, plain, formula)
    return " ".join(formula.split()).replace("{", "(").replace("}", ")").replace("^", "**")


@pytest.mark.parametrize("name", CASES)
def test_the_rounded_latex_is_close(name):
    model, columns = case(name)
    text, right = equation_text(model), predicted(model, columns)
    lines = re.findall(r"(?s)\$\\displaystyle\s(.*?)\$", equation_latex(model))
    code = compile("\n".join(map(python_from_latex, lines)), name, "exec")
    functions = vars(math) | {"ln": math.log, "logsig": lambda s: 1 / (1 + math.exp(-s))}
    for k, row in list(enumerate(rows_of(columns)))[8:]:  # those before lie far outside
        known = functions | given_values(text, row)
        exec(code, known)
        for column, symbol in result_symbols(text).items():
            assert known[symbol] == pytest.approx(
                right[column][k], abs=1e-3 * np.ptp(right[column])
            )


def test_every_equation_compiles_in_a_paper(tmp_path):
    for place, name in enumerate(CASES):
        case(name)[0].save(tmp_path / f"{place}.tex")
    assert "Overfull" not in compile_paper(tmp_path, sorted(tmp_path.glob("*.tex")))


def typed_in(model, columns):
    book = openpyxl.load_workbook(io.BytesIO(workbook_file(model, rows=len(rows_of(columns)) + 2)))
    for place, (name, kind) in enumerate(model.input_kinds.items(), start=1):
        for row, value in enumerate(columns[name], start=3):
            cell = book["Predict"].cell(row, place)
            if kind == "word" and value:
                cell.value = value.replace("_x", "_x005F_x").replace("\x07", "_x0007_")
                cell.data_type = "s"
            elif not pd.isna(value):
                cell.value = value + (25_569 if kind == "date" else 0)
    return book


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory):
    """The sheet Predict of each workbook, with rows typed in under the example."""
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    folder = tmp_path_factory.mktemp("workbooks")
    for name in CASES:
        typed_in(*case(name)).save(folder / f"{name}.xlsx")
    (folder / "untouched.xlsx").write_bytes(workbook_file(awkward(), rows=2))
    model, columns = case("log")
    slips = typed_in(replace(model, reading=reading(missing=[-999])), columns)
    slips["Predict"]["A6"], slips["Predict"]["H7"] = -999, 2_024_031
    slips["Predict"]["A3"], slips["Predict"]["A4"] = "high", -1
    slips["Predict"]["F5"] = int(slips["Predict"]["F5"].value)
    slips.save(folder / "slips.xlsx")
    files = sorted(folder.glob("*.xlsx"))
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "out"]
    subprocess.run([*command, *files], check=True, capture_output=True, timeout=250)
    return lambda name: folder / "out" / f"{name}.xlsx"


def table_in(path):
    book = CalamineWorkbook.from_path(path)
    header, *rows = book.get_sheet_by_name("Predict", load_merged_cells=False).to_python()
    shown = header.index("")
    return pd.DataFrame([row[:shown] for row in rows], columns=header[:shown])


@pytest.mark.parametrize("name", CASES)
def test_the_workbook_gives_the_predictions(recalculated, name):
    model, columns = case(name)
    table, right = table_in(recalculated(name)), predicted(model, columns)
    assert len(table.columns) == len(model.input_names) + len(right)
    filled = ~pd.DataFrame(columns)[list(model.input_names)].isna().all(axis=1).to_numpy()
    for column, values in right.items():
        assert table[column][0] != ""
        cells = table[column].to_numpy()[1 : len(values) + 1]
        assert set(cells[~filled]) | set(table[column][len(values) + 1 :]) <= {""}
        if values.dtype == object:
            assert list(cells[filled]) == list(values[filled])
        else:
            assert_allclose(cells[filled].astype(float), values[filled], 1e-9, 1e-9)


def test_names_stay_text_in_the_workbook(recalculated):
    table = table_in(recalculated("untouched"))
    assert list(table.columns[1:3]) == ["@Gap σ (m)", "predicted_-y"]
    assert table.columns[0].split() == NAME.split()
    assert list(table.columns[3:]) == [f"probability_{word}" for word in awkward().classes]
    assert table["predicted_-y"][0] in WORDS


def test_a_slip_in_the_workbook_is_an_error_in_its_own_row(recalculated):
    sheet = openpyxl.load_workbook(recalculated("slips"), data_only=True)["Predict"]
    model, columns = case("log")
    assert sheet["I3"].value == "#VALUE!" and sheet["I4"].data_type == "e"
    assert sheet["I5"].value == pytest.approx(model.values(columns)[2, 0])
    assert sheet["I7"].value == "#N/A"


def test_a_missing_code_in_the_workbook_is_an_empty_cell(recalculated):
    sheet = openpyxl.load_workbook(recalculated("slips"), data_only=True)["Predict"]
    model, columns = case("log")
    gaps = columns | {"dose": columns["dose"] * np.nan}
    assert sheet["I6"].value == pytest.approx(model.values(gaps)[3, 0])


def test_the_workbook_shows_a_few_digits_and_hides_the_steps():
    sheet = openpyxl.load_workbook(io.BytesIO(workbook_file(surface(0), rows=1)))["Predict"]
    assert [cell.number_format for cell in sheet[2][:3]] == ["General", "General", "0.00"]
    steps = sheet.column_dimensions["E"]
    assert steps.hidden and steps.max == sheet.max_column


def wide(hidden):
    member = network(("y",), ("tansig", "purelin"), names=("dose",))
    layers = [Layer(np.ones((hidden, 1)), np.ones(hidden)), Layer(np.ones((1, hidden)), np.ones(1))]
    return Model((replace(member, layers=layers),))


@pytest.mark.parametrize(
    ("hidden", "file", "reason"),
    [
        (700, "m.txt", "2,101 weights"),
        (700, "m.tex", "2,101 weights"),
        (20_000, "m.xlsx", "60,001 weights"),
        (16_400, "m.xlsx", "16,384 columns"),
    ],
)
def test_too_large_a_model_is_refused(tmp_path, hidden, file, reason):
    with pytest.raises(InputError, match=rf"{reason}.*fit\.max_weights.*single model"):
        wide(hidden).save(tmp_path / file)
    assert not list(tmp_path.iterdir())


def test_a_wide_layer_needs_no_long_formula():
    sheet = openpyxl.load_workbook(io.BytesIO(workbook_file(wide(1000), rows=1)))["Predict"]
    assert max(len(str(cell.value)) for cell in sheet[2]) < 200


def test_a_users_own_work_is_not_replaced(tmp_path):
    model = case("linear")[0]
    model.save(tmp_path / "m.xlsx")
    book = openpyxl.load_workbook(tmp_path / "m.xlsx")
    book["Predict"]["A3"] = 2.5
    book.save(tmp_path / "m.xlsx")
    (tmp_path / "paper.tex").write_text("% Our paper, with models from bp-workbench")
    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        with pytest.raises(InputError, match="Choose another name"):
            model.save(path)
        assert path.read_bytes() == before
