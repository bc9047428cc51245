import matplotlib
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.report.labels import plain, text_width
from workbench.report.style import log_axis, new_figure, report_style, series


@given(st.floats(-30, 30), st.floats(0.001, 250))
def test_a_log_axis_has_a_few_distinct_labels_over_any_range(low, decades):
    with report_style():
        _, (axes,) = new_figure()
        log_axis(axes)
        axes.set_ylim(10**low, 10 ** (low + decades))
        labels = [label.get_text() for label in axes.get_yticklabels()]
    assert 2 <= len(set(labels)) == len(labels) <= 8


@given(st.text())
def test_a_label_is_one_short_line_that_legends_keep(text):
    label = plain(text, 20)
    assert label.removeprefix("\u200b").isprintable()
    assert not label.startswith("_")
    assert text_width(label) <= 21


@pytest.mark.parametrize("text", ["UV254去除率(%)", "cost in $ and $", "4-4 lm"])
def test_a_short_label_is_unchanged(text):
    assert plain(text) == text


def test_thirty_two_lines_all_differ():
    assert len({tuple(series(index).values()) for index in range(32)}) == 32


def test_the_style_neither_reads_nor_changes_a_notebooks_settings():
    with matplotlib.rc_context({"text.usetex": True}):
        with report_style():
            assert not matplotlib.rcParams["text.usetex"]
        assert matplotlib.rcParams["text.usetex"]
