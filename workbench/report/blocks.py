"""What a report is made of. All text is plain; each output format escapes it."""

from dataclasses import dataclass, field

import pandas as pd
from matplotlib.figure import Figure

from workbench.report.verdict import Verdict


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True, eq=False)
class Chart:
    name: str  # the file's stem; never a user's text
    caption: str
    figure: Figure


@dataclass(frozen=True, eq=False)
class Listing:
    name: str  # the file's stem; never a user's text
    caption: str
    frame: pd.DataFrame  # numbers stay numbers, so that they sort
    links: tuple[str, ...] = ()  # one address per row, for its first cell
    digits: int = 3  # significant digits shown; the CSV file keeps all
    most_rows: int = 200  # likewise


Block = Paragraph | Code | Chart | Listing


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)
    finding: str = ""  # a sentence for the verdict


@dataclass(frozen=True)
class Report:
    title: str
    question: str
    verdict: Verdict
    sections: list[Section]
