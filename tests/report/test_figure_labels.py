"""Whole reports on long, similar and Chinese names, measured in a real browser."""

import contextlib
import re

import numpy as np
import pandas as pd
import pytest

from tests.browser import chromium, visit
from tests.report.pages import figure_faults
from workbench.api.sweep import sweep
from workbench.report.blocks import Chart, Report, Section
from workbench.report.study.drawing import fit_log_axis, row_figure
from workbench.report.style import add_legend, new_figure, report_style
from workbench.report.verdict import Verdict
from workbench.report.write import write_files

INLET, OUTLET = (f"Temperature at {place} sensor (°C)" for place in ("inlet", "outlet"))
UPPER, LOWER = (f"第二号反应釜连续运行期间{place}部压力传感器的平均读数(帕)" for place in "上下")
YIELDS = [f"Yield of the main product after the {n} washing stage (%)" for n in ("first", "second")]
SUPPLIERS = [f"Supplier {place} Trading Company Ltd" for place in ("North", "South", "East")]
FAULTS = [f"Bearing fault on the {race} race, drive end" for race in ("inner", "outer")]
FAULTS += [f"驱动端滚动轴承的{race}圈出现早期疲劳剥落故障" for race in "内外"]


def listed(names):
    return "[" + ",".join(f"'{name}'" for name in names) + "]"


NUMBERS = [INLET, OUTLET, UPPER, LOWER]
INPUTS = [*NUMBERS, "Supplier", "Line", "Year", "Sampled"]
LEFT_OUT = [NUMBERS, *([name for name in NUMBERS if name != out] for out in NUMBERS)]
CASES = {
    "several": (
        [f"data.target={listed(YIELDS)}", f"data.inputs={listed(INPUTS)}", "network.hidden=3"],
        "model-contour-2 model-response-surface-2 model-response-2 model-weights",
    ),
    "kinds": (
        ["data.target=Fault", f"data.inputs={listed(INPUTS)}", "network.hidden=3"],
        "model-confusion model-roc model-precision-recall model-response",
    ),
    "swept": (
        [
            f"data.target={listed(YIELDS[:1])}",
            f"data.inputs={','.join(map(listed, LEFT_OUT))}",
            "network.hidden=1,2,3",
        ],
        "ranking gaps width inputs-left-out curves-val-epoch model-contour-2",
    ),
}


def plant(rows=120):
    generator = np.random.default_rng(0)
    a, b, c, d = generator.uniform(0, 1, (4, rows))
    columns = {
        INLET: 20 + 60 * a,
        OUTLET: 1e-5 * b,
        UPPER: 120_000 + 360_000 * c,
        LOWER: 3e8 + 1e3 * d,
        "Supplier": generator.choice(SUPPLIERS, rows),
        "Line": generator.choice([f"华东工厂第{n}号自动化生产线" for n in range(12)], rows),
        "Year": generator.integers(1995, 2005, rows),
        "Sampled": pd.Timestamp("2024-01-01") + pd.to_timedelta(generator.permutation(rows), "D"),
        YIELDS[0]: 50 + 20 * a * b + 10 * c + d + generator.normal(size=rows),
        YIELDS[1]: 250_000 + 200_000 * c * d + 10_000 * generator.normal(size=rows),
        "Fault": np.array(FAULTS)[2 * (a > 0.5) + (c > 0.5)],
    }
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    with contextlib.chdir(folder := tmp_path_factory.mktemp("plant")):
        plant().to_csv("plant.csv", index=False)
        yield folder


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.mark.parametrize("name", CASES)
def test_no_two_labels_overlap_or_read_the_same(home, browser, name):
    settings, figures = CASES[name]
    common = ["data.path=plant.csv", "split=random", "stop.epochs=15", "seed=range(3)"]
    runs = sweep(*common, *settings, study=name, report=True, quiet=True, workers=1)
    page = runs.attrs["report"].resolve()
    assert set(figures.split()) <= {path.stem for path in page.parent.glob("figures/*.svg")}
    with visit(browser, page.as_uri()) as seen:
        assert figure_faults(seen.page) == []
        if name != "swept":
            response = " ".join(
                seen.page.locator("#figure-model-response text").all_text_contents()
            )
            assert all(
                word in response for word in ("inlet", "outlet", "North", "South", "上", "下")
            )
            assert not re.search(r"\b(199|200)\d\.", response)
            text = seen.page.inner_text("main")
            assert "Year = 199" in text or "Year = 200" in text


def page_of(figure, folder):
    report = Report("", "", Verdict(), [Section("", [Chart("chart", "", figure)])])
    return write_files(report, folder).as_uri()


def test_the_measure_finds_each_kind_of_fault(browser, tmp_path):
    with report_style():
        figure, (axes,) = new_figure()
        axes.set_xticks([0.5, 0.52, 0.9], ["slanted", "across", "slanted"], rotation=45)
        axes.imshow([[0, 1]], aspect="auto")
    with visit(browser, page_of(figure, tmp_path)) as seen:
        kinds = {fault.split()[0] for fault in figure_faults(seen.page)}
        assert kinds == {"overlap", "repeated", "bitmap"}
        seen.page.eval_on_selector("svg text", "text => text.setAttribute('dx', 900)")
        assert any(fault.startswith("clipped") for fault in figure_faults(seen.page))


@pytest.mark.parametrize("tiny", [[1e-23, 3e-22], [1e-23, 1e-9], [1e-60]])
def test_a_few_tiny_values_leave_most_of_a_log_axis_to_the_others(browser, tmp_path, tiny):
    values = [*tiny, *np.geomspace(0.01, 0.8, 13)]
    with report_style():
        figure, axes = row_figure([f"row {k}" for k in range(len(values))])
        axes.plot(values, range(len(values)), "o")
        fit_log_axis(axes, "x", values)
        add_legend(figure)
    places = axes.transData.transform([(value, 0) for value in values])[:, 0] / axes.bbox.width
    assert places[0] > 0 and places[-1] < 1 and (np.diff(places) > 0).all()
    assert np.ptp(places[len(tiny) :]) > 0.65
    with visit(browser, page_of(figure, tmp_path)) as seen:
        assert figure_faults(seen.page) == []
        assert {"change of scale", "0.1"} <= set(seen.page.locator("text").all_text_contents())
