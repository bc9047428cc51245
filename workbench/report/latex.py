"""A table as LaTeX, for a paper that loads booktabs and graphicx."""

import re

from workbench.report.cells import Cell, CellGrid
from workbench.typesetting import escape, tex_file


def _entry(cell: Cell) -> str:
    if cell.number is None:
        return escape(cell.text)
    digits = cell.text.replace(",", "{,}").replace("∞", r"\infty")
    return "$" + re.sub(r"e(-?\d+)$", r"\\times10^{\1}", digits) + "$"


def latex_table(name: str, caption: str, grid: CellGrid) -> str:
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escape(f'{caption} {grid.note}')}}}",
        rf"\label{{tab:{name}}}",
        # Shrinks only a table that is wider than the text.
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join('r' if numeric else 'l' for numeric in grid.numeric)}}}",
        r"\toprule",
        " & ".join(map(escape, grid.headers)) + r" \\",
        r"\midrule",
        *(" & ".join(map(_entry, row)) + r" \\" for row in grid.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return tex_file(lines, ("booktabs", "graphicx"))
