import csv
import warnings
from datetime import date
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from tests.browser import chromium, visit
from tests.report.pages import figure_faults
from workbench.report.blocks import Chart, Code, Listing, Paragraph, Report, Section
from workbench.report.labels import plain
from workbench.report.style import (
    COLOURS,
    FULL,
    add_legend,
    log_axis,
    new_figure,
    report_style,
)
from workbench.report.verdict import Verdict
from workbench.report.write import write_files

MARKUP = "<script>document.title='ran'</script>"
AWKWARD = [MARKUP, "=cmd()", "_a_ *b* `c` $x^2$ | \\d", "[a](b) & 5% #1 {{ 2 }}", "臭氧 去除率(%)"]


def chart(name, labels=AWKWARD, **size):
    with report_style():
        figure, (axes,) = new_figure(**size)
        for place, label in enumerate(labels):
            axes.plot([0, 1], [10.0**-place, 1e-7], label=plain(label))
        axes.set(xlabel=plain(labels[0]), ylabel=plain(labels[-1]))
        log_axis(axes)
        add_legend(figure)
    return Chart(name, labels[0], figure)


def report_of(*blocks):
    rows = [("Model", text) for text in AWKWARD]
    verdict = Verdict(AWKWARD[0], rows, AWKWARD[1:], rows, AWKWARD)
    return Report(MARKUP, AWKWARD[2], verdict, [Section(AWKWARD[3], list(blocks))])


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    frame = pd.DataFrame(
        {
            "name": AWKWARD,
            "error": [0.0009, np.nan, 12.0, 2e-7, np.inf],
            "nodes": ["10", "4", "4-4", "100", "9"],
            MARKUP: [True, False, True, True, False],
        }
    )
    links = tuple(f"http://127.0.0.1:5000/#/runs/{n}?a=(1)" for n in range(5))
    with warnings.catch_warnings(action="error"):
        report = report_of(
            Paragraph(MARKUP),
            Code(f"```\n{MARKUP}"),
            chart("left"),
            chart("right", ["温度" * 12, "压力" * 30]),
            chart("wide", width=FULL),
            Listing("results", AWKWARD[3], frame, links),
        )
        return write_files(report, tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


def test_the_page_is_self_contained_and_keeps_text_as_text(browser, written):
    with visit(browser, written.as_uri()) as seen:
        assert seen.page.title() == seen.page.inner_text("h1") == MARKUP
        assert seen.page.locator("#verdict p").all_inner_texts() == AWKWARD
        assert seen.page.locator("#verdict dd").all_inner_texts() == AWKWARD * 2
        assert seen.page.locator("#statistics p").all_inner_texts() == AWKWARD
        assert seen.page.locator("td a").all_inner_texts() == AWKWARD
        assert seen.page.locator("script").count() == 1
        drawn = seen.page.locator("#figure-left text").all_text_contents()
        assert {plain(text) for text in AWKWARD} <= set(drawn)
        assert (seen.errors, seen.requests) == ([], [])


def test_no_label_is_cut_off_or_covered(browser, written):
    with visit(browser, written.as_uri()) as seen:
        assert figure_faults(seen.page) == []


def test_columns_sort_by_value_with_gaps_last(browser, written):
    with visit(browser, written.as_uri()) as seen:

        def sort(column):
            seen.page.click(f"th:nth-child({column})")
            return seen.page.locator(f"td:nth-child({column})").all_inner_texts()

        assert sort(2) == ["2e-7", "0.000900", "12", "∞", "–"]
        assert sort(2) == ["∞", "12", "0.000900", "2e-7", "–"]
        assert sort(3) == ["4", "4-4", "9", "10", "100"]


@pytest.mark.parametrize(("media", "width"), [("screen", 360), ("print", 680)])
def test_the_page_fits_a_phone_and_paper(browser, written, media, width):
    with visit(browser, written.as_uri(), width=width) as seen:
        seen.page.emulate_media(media=media)
        assert seen.page.evaluate("document.documentElement.scrollWidth") == width
        label = seen.page.locator("#figure-wide text").first.bounding_box()
        assert label["height"] >= 9


def test_markdown_shows_the_same_text(browser, written):
    source = (written.parent / "report.md").read_text(encoding="utf-8")
    copy = written.with_name("from-markdown.html")
    rendered = MarkdownIt().enable("table").render(source)
    copy.write_text(f'<meta charset="utf-8">{rendered}', encoding="utf-8")
    with visit(browser, copy.as_uri()) as seen:
        assert seen.page.locator("strong").first.inner_text() == AWKWARD[0]
        steps = [f"Model: {text}" for text in AWKWARD]
        assert seen.page.locator("li").all_inner_texts() == [*AWKWARD[1:], *steps, *AWKWARD]
        assert seen.page.locator("td a").all_inner_texts() == AWKWARD
        assert seen.page.inner_text("pre").strip() == f"```\n{MARKUP}"
        assert seen.page.locator("script").count() == 0
        assert seen.page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 3


def test_csv_keeps_every_digit_and_no_formula(written):
    with (written.parent / "tables/results.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert float(rows[3]["error"]) == 2e-7
    assert rows[1]["name"].endswith("cmd()") and not rows[1]["name"].startswith("=")


def test_latex_escapes_text_and_sets_powers(written):
    latex = (written.parent / "tables/results.tex").read_text(encoding="utf-8")
    assert r"{[}a{]}(b) \& 5\% \#1 \{\{ 2 \}\} & $2\times10^{-7}$ & 100 & yes \\" in latex
    assert r"\$x\textasciicircum{}2\$ \textbar{} \textbackslash{}d" in latex


def test_each_figure_is_a_file_of_its_own(written):
    texts = list(ElementTree.parse(written.parent / "figures/left.svg").getroot().itertext())
    assert "臭氧 去除率(%)" in texts


def test_a_legend_above_the_panel_keeps_its_lines(written):
    svg = (written.parent / "figures/left.svg").read_text(encoding="utf-8")
    drawn = [path for path in ElementTree.fromstring(svg).findall(".//{*}path") if path.get("d")]
    assert sum(f"stroke: {COLOURS[0]}" in path.get("style", "") for path in drawn) == 2


def test_a_long_table_is_cut_on_the_page_alone(tmp_path):
    page = write_files(report_of(Listing("long", "", pd.DataFrame({"n": range(5000)}))), tmp_path)
    assert "The first 200 of 5,000 rows are shown" in page.read_text(encoding="utf-8")
    assert len(pd.read_csv(tmp_path / "tables/long.csv")) == 5000


def test_a_cut_table_offers_no_sort(browser, tmp_path):
    listing = Listing("long", "", pd.DataFrame({"n": [2, 3, 1]}), most_rows=2)
    with visit(browser, write_files(report_of(listing), tmp_path).as_uri()) as seen:
        seen.page.dblclick("th")
        assert seen.page.locator("td").all_inner_texts() == ["2", "3"]
        assert seen.page.locator("th button, th[aria-sort]").count() == 0


def test_the_page_has_a_date_and_links_every_file_except_in_mlflows_pane(browser, written):
    folder = written.parent
    with visit(browser, written.as_uri()) as seen:
        day = date.fromisoformat(seen.page.inner_text("footer time"))
        assert abs(day - date.fromtimestamp(written.stat().st_mtime)).days <= 1
        linked = {
            folder / link.get_attribute("href") for link in seen.page.locator(".files a").all()
        }
        assert linked == set(folder.glob("*/*"))
        as_blob = "html => URL.createObjectURL(new Blob([html], {type: 'text/html'}))"
        address = seen.page.evaluate(as_blob, written.read_text(encoding="utf-8"))
        seen.page.goto(address)
        assert seen.page.locator("figure").count() == 4
        assert seen.page.locator("figcaption a").count() == 0


def test_the_same_report_gives_the_same_bytes(tmp_path):
    first, second = (write_files(report_of(chart("a")), tmp_path / name) for name in "12")
    assert first.read_bytes() == second.read_bytes()
