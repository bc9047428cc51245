import pandas as pd
import pytest

from tests.latex import compile_latex
from workbench.report.blocks import Listing
from workbench.report.cells import make_grid
from workbench.report.latex import latex_table
from workbench.typesetting import escape


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("Gap σ (m)", r"Gap $\sigma$ (m)"),
        ("µ Ω Α", r"$\mu$ $\Omega$ A"),
        ("CO₂ m⁻¹", r"CO\textsubscript{2} m\textsuperscript{$-$}\textsuperscript{1}"),
        ("25 ℃ ± 1", r"25 $^\circ$C $\pm$ 1"),
        ("Größe Å e\u0301", r"Gr\"{o}\ss{}e \r{A} \'{e}"),
        ("a--b\n\nc", "a-{}-b c"),
        ("\\input{x}%", r"\textbackslash{}input\{x\}\%"),
        ("臭氧", r"\ifdefined\Umathcode{}臭氧\else{\footnotesize[U+81ED U+6C27]}\fi{}"),
        ("\x00", r"{\footnotesize[U+0000]}"),
    ],
)
def test_spelling(text, latex):
    assert escape(text) == latex


def test_all_greek_letters_are_set():
    assert "U+" not in escape("αβγδεζηθικλμνξοπρςστυφχψω ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ άέώ ϑϕϵ")


def test_a_table_with_every_kind_of_character_compiles_alone(tmp_path):
    spelt = [each for each in map(chr, range(0x10000)) if "U+" not in escape(each)]
    names = ["".join(spelt[k : k + 80]) for k in range(0, len(spelt), 80)]
    names += ["[臭氧]", "*Доза", "🍏\u200d\x00\x7f\ud800", "\u0301x\u0304 Q\u0307 %\u0301 \\\u0301"]
    frame = pd.DataFrame({"Gap σ (m) 臭氧": pd.Series(names, dtype=object), "R²": -2e-7})
    caption = 'Of Δp, 去除率 & "é" `x` #1 m³ x\u0304'
    grid = make_grid(Listing("names", caption, frame, most_rows=len(names)))
    (tmp_path / "names.tex").write_text(latex_table("names", caption, grid), encoding="utf-8")
    compile_latex(tmp_path / "names.tex")
