import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.report.labels import LETTER, axis_title, shortened, text_width
from workbench.report.style import FONT_SIZE, new_figure, report_style
from workbench.report.ticks import thin_ticks


@pytest.mark.parametrize(
    ("pattern", "differences"),
    [
        ("Temperature at {} sensor (°C)", ["inlet", "outlet"]),
        ("Supplier {} Limited Company", ["North", "South"]),
        ("Bearing fault on the {} race, drive end", ["inner", "outer"]),
        ("Absorbance measured at {} nanometres", ["1200", "1202", "1310"]),
        ("第二号反应釜运行期间{}部压力传感器的平均读数", ["上", "下"]),
    ],
)
def test_cut_names_keep_what_sets_them_apart(pattern, differences):
    labels = shortened([pattern.format(word) for word in differences], 18).values()
    assert all(word in label for word, label in zip(differences, labels, strict=True))


@given(st.sets(st.text("ab _\n温", max_size=40), max_size=12), st.integers(10, 30))
def test_different_names_never_get_the_same_label(names, most):
    labels = shortened(["x" * 30 + name + "y" * 30 for name in names], most).values()
    assert len(set(labels)) == len(names)
    assert all(text_width(label) <= most * LETTER + 1 for label in labels)


def test_an_axis_title_takes_two_lines_before_it_is_cut():
    name = "Temperature at inlet sensor (°C)"
    assert axis_title(name, [], 18) == "Temperature at\ninlet sensor (°C)"


@given(st.floats(-9, 12), st.floats(-5, 1), st.sampled_from([1, 3, 4]))
def test_ticks_stand_apart_and_need_no_offset(power, spread, panels):
    with report_style():
        figure, row = new_figure(panels, columns=4, gap=(0.25, 0))
        for axes in row:
            axes.set_xlim(10**power, 10**power * (1 + 10**spread))
        thin_ticks(figure)
        edges = []
        for axes in row:
            assert len(axes.get_xticks())
            for value, label in zip(axes.get_xticks(), axes.get_xticklabels(), strict=True):
                assert float(label.get_text().replace("−", "-")) == pytest.approx(value, rel=1e-9)
                middle = axes.transData.transform((value, 0))[0]
                half = text_width(label.get_text()) * FONT_SIZE / 2
                edges += [middle - half, middle + half]
    assert (np.diff(edges) > 0).all()
