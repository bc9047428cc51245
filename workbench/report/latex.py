"""A table as LaTeX, for a paper that loads booktabs and graphicx."""

import re

from workbench.report.cells import Cell, CellGrid

_ESCAPES = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        # After \\, a bracket or a star would be read as its argument.
        **{sign: f"{{{sign}}}" for sign in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # Signs that the report itself uses and pdfLaTeX does not know.
        "−": "$-$",
        "≤": r"$\le$",
        "≥": r"$\ge$",
        "≈": r"$\approx$",
        "∞": r"$\infty$",
        "√": r"$\surd$",
        "₂": "$_2$",
        "μ": r"$\mu$",
        "γ": r"$\gamma$",
        "ε": r"$\varepsilon$",
    }
)


def _escape(text: str) -> str:
    return " ".join(text.split()).translate(_ESCAPES)


def _entry(cell: Cell) -> str:
    if cell.number is None:
        return _escape(cell.text)
    digits = cell.text.replace(",", "{,}").replace("∞", r"\infty")
    return "$" + re.sub(r"e(-?\d+)$", r"\\times10^{\1}", digits) + "$"


def latex_table(name: str, caption: str, grid: CellGrid) -> str:
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_escape(f'{caption} {grid.note}')}}}",
        rf"\label{{tab:{name}}}",
        # Shrinks only a table that is wider than the text.
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join('r' if numeric else 'l' for numeric in grid.numeric)}}}",
        r"\toprule",
        " & ".join(map(_escape, grid.headers)) + r" \\",
        r"\midrule",
        *(" & ".join(map(_entry, row)) + r" \\" for row in grid.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
