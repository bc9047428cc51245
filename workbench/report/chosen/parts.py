"""What the tables of a regression and of a classifier share."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from workbench.analysis.diagnostics.chosen import Chosen, Part
from workbench.data.splitting.split import PARTS
from workbench.report.blocks import Listing

_MOST_LISTED = 10_000
_MOST_SHOWN, _FEW = 25, 40  # a table of a few more is shown whole, so that it can be sorted


def titled_parts(chosen: Chosen) -> dict[str, Part]:
    parts = {PARTS[name]: part for name, part in chosen.parts.items()}
    return parts | {"all": chosen.all_rows} if len(parts) > 1 else parts


def all_rows_note(chosen: Chosen) -> str:
    note = " “All” includes the training rows, so it is no estimate for new ones."
    return note if len(chosen.parts) > 1 else ""


def rows_listing(
    chosen: Chosen, subject: str, columns: Callable[[Part], dict[str, Any]]
) -> Listing:
    """A line for each row and target."""
    targets, frames = len(chosen.model.target_names), []
    most = max(_MOST_LISTED // targets, 1)
    for name, whole in reversed(chosen.parts.items()):
        part = whole.head(most)
        numbers = np.repeat(chosen.table.row_numbers[part.rows], targets)
        frames.append(pd.DataFrame({"Row": numbers, "Part": PARTS[name]} | columns(part)))
    caption = subject + (", held-out rows first." if len(frames) > 1 else ".")
    if any(len(part.rows) > most for part in chosen.parts.values()):
        caption += f" It covers up to {most:,} rows of each part."
    frame = pd.concat(frames)
    shown = _FEW if len(frame) <= _FEW else _MOST_SHOWN
    return Listing("model-rows", caption, frame, digits=4, most_rows=shown)
