"""Writes a report's folder: the page, its Markdown copy, and each figure and table as a file."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from pathlib import Path

import jinja2
from markupsafe import Markup

from workbench import __version__
from workbench.report.blocks import Block, Chart, Code, Listing, Report
from workbench.report.cells import CellGrid, make_grid
from workbench.report.latex import latex_table
from workbench.report.markdown import markdown_address, markdown_code, markdown_text
from workbench.report.svg import render_svg
from workbench.report.verdict import Verdict
from workbench.spreadsheet import csv_file

PAGE = "index.html"
MARKDOWN = "report.md"
_WIDEST_PAIRED = 350  # points; two such figures fit side by side


@dataclass(frozen=True)
class _Item:
    """A block as the templates need it."""

    kind: str  # paragraph, code, figure or table
    text: str
    name: str = ""
    number: int = 0
    svg: str = ""
    width: float = 0
    grid: CellGrid | None = None
    links: tuple[str, ...] = ()

    @property
    def paired(self) -> bool:
        return self.kind == "figure" and self.width <= _WIDEST_PAIRED


def named_blocks(report: Report) -> list[tuple[str, Chart | Listing]]:
    """Each figure and table with the stem of its files, which is numbered where it repeats."""
    uses: Counter[tuple[type, str]] = Counter()
    named = []
    for block in (block for section in report.sections for block in section.blocks):
        if isinstance(block, Chart | Listing):
            uses[key := (type(block), block.name)] += 1
            named.append((f"{block.name}-{uses[key]}" if uses[key] > 1 else block.name, block))
    return named


class _Renderer:
    """Numbers the figures and tables, and collects their files."""

    def __init__(self, report: Report) -> None:
        self._names = {block: name for name, block in named_blocks(report)}
        self.files: dict[str, str] = {}
        self._counts: Counter[str] = Counter()

    def item(self, block: Block) -> _Item:
        if not isinstance(block, Chart | Listing):
            return _Item("code" if isinstance(block, Code) else "paragraph", block.text)
        kind = "figure" if isinstance(block, Chart) else "table"
        name = self._names[block]
        stem = f"{kind}s/{name}"
        self._counts[kind] += 1
        heading = (kind, block.caption, name, self._counts[kind])
        if isinstance(block, Chart):
            svg, width = render_svg(block.figure, name)
            self.files[f"{stem}.svg"] = svg
            return _Item(*heading, svg=svg, width=width)
        grid = make_grid(block)
        self.files[f"{stem}.csv"] = csv_file(block.frame)
        self.files[f"{stem}.tex"] = latex_table(name, block.caption, grid)
        return _Item(*heading, grid=grid, links=block.links)


def _unbroken(text: str) -> Markup:
    """Escaped text in which no line ends inside 1-4-4-1, 1e-6 or p < 0.001."""
    pieces = re.split(r"(\d[\d.]*e?(?:-\d+){1,6}|\bp [<=] [\d.]+|--hold)", text)
    whole = Markup('<span class="whole">{}</span>')
    return Markup().join(whole.format(p) if k % 2 else p for k, p in enumerate(pieces))


def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("workbench.report"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(text=markdown_text, address=markdown_address, code=markdown_code)
    templates.filters["unbroken"] = _unbroken
    templates.filters["runs_of_pairs"] = lambda items: groupby(items, lambda item: item.paired)
    return templates


def verdict_html(name: str, verdict: Verdict) -> str:
    """For a notebook."""
    return _templates().get_template("notebook.html").render(name=name, verdict=verdict)


def write_files(report: Report, folder: Path, others: Mapping[str, str] = {}) -> Path:
    """Into a new folder. Returns the page's path."""
    renderer = _Renderer(report)
    sections = [
        (section.title, [renderer.item(block) for block in section.blocks])
        for section in report.sections
        if section.blocks
    ]
    templates = _templates()
    files = (
        renderer.files
        | dict(others)
        | {
            name: templates.get_template(name).render(
                report=report, sections=sections, version=__version__, today=date.today()
            )
            for name in (MARKDOWN, PAGE)
        }
    )
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8", errors="replace", newline="")
    return folder / PAGE
