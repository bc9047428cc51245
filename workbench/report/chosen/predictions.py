"""Predictions for the rows that have no target."""

from typing import Any

import numpy as np
import pandas as pd

from workbench import standalone
from workbench.analysis.diagnostics.chosen import Chosen
from workbench.arrays import FloatArray, IntArray
from workbench.data.encoder import naming_rows
from workbench.errors import InputError
from workbench.model.flags import OUTSIDE, count_flags, find_flags, warning_texts
from workbench.report.blocks import Listing, Paragraph, Section
from workbench.report.chosen.inputs import peers_noun, shown
from workbench.report.numbers import counted, format_value

_TITLE = "Predictions"
_MOST_ROWS = 2_000
_MOST_ECHOED = 5


def prediction_section(chosen: Chosen) -> Section:
    model, rows = chosen.model, chosen.unanswered[:_MOST_ROWS]
    if not len(rows):
        return Section(_TITLE)
    columns, numbers = chosen.columns(rows), chosen.table.row_numbers[rows]
    try:
        with naming_rows(numbers):
            values = standalone.values(model.document, columns)
    except InputError as error:
        return Section(_TITLE, [Paragraph(f"The rows with no target cannot be predicted. {error}")])

    # A list, since an input may have the same name as an added column.
    table: list[tuple[str, Any]] = [("Row", numbers)]
    if len(model.input_names) <= _MOST_ECHOED:
        table += [(n, [shown(chosen, n, v) for v in columns[n]]) for n in model.input_names]
    table += standalone.named_values(model.document, columns).items()
    caption = f"Predictions for {counted(len(rows), 'row')} with no target."
    if len(chosen.unanswered) > len(rows):
        caption += f" workbench predict gives all {len(chosen.unanswered):,}."
    flags = find_flags(model.document, columns)
    finding = f"The chosen model predicts {counted(len(rows), 'row')} with no target"
    outside = count_flags(flags).get(OUTSIDE)
    finding += f" ({outside:,} {OUTSIDE})." if outside else "."
    if model.interval:
        caption += f" Lower and upper bound a {model.interval.coverage:.0%} interval."
    elif len(chosen.peers) > 1:
        peers = chosen.peer_values(columns)
        table += _spread(chosen, values, peers)
        finding += "" if model.classes else _widest_spread(chosen, numbers, peers[:, :, 0])
        caption += (
            f" The spread is over {peers_noun(chosen)}. Where they disagree, the data do not "
            "settle the answer; where they agree, they can still all be wrong."
        )
    table.append(("Warning", warning_texts(flags, len(rows))))
    frame = pd.concat([pd.Series(cells, name=name) for name, cells in table], axis=1)
    listing = Listing("model-predictions", caption, frame, digits=4, most_rows=40)
    return Section(_TITLE, [listing], finding)


def _widest_spread(chosen: Chosen, numbers: IntArray, peers: FloatArray) -> str:
    row = np.ptp(peers, axis=0).argmax()
    low, high = (format_value(end(peers[:, row])) for end in (np.min, np.max))
    where = f"row {numbers[row]}" + (", where they differ most" if len(numbers) > 1 else "")
    target = chosen.model.target_names[0]
    return f" The {peers_noun(chosen)} put {target} between {low} and {high} for {where}."


def _spread(chosen: Chosen, values: FloatArray, peers: FloatArray) -> list[tuple[str, Any]]:
    if chosen.model.classes:
        return [("Runs agreeing", (peers.argmax(axis=2) == values.argmax(axis=1)).sum(axis=0))]
    targets = chosen.model.target_names
    return [
        (f"Runs: {word} {target if len(targets) > 1 else ''}".strip(), of(peers[:, :, k], axis=0))
        for k, target in enumerate(targets)
        for word, of in (("lowest", np.min), ("median", np.median), ("highest", np.max))
    ]
