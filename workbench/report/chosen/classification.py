"""How well a classifier tells the classes apart."""

import numpy as np
import pandas as pd

from workbench.analysis.diagnostics.chosen import Chosen, evenly
from workbench.analysis.diagnostics.classes import Roc, confusion, roc
from workbench.arrays import IntArray
from workbench.data.splitting.split import PARTS
from workbench.metrics import recalls
from workbench.report import style
from workbench.report.blocks import Block, Chart, Listing
from workbench.report.style import add_legend, new_figure, plain

_MOST_NAMED = 12
MOST_CURVES = 6


def classification_blocks(chosen: Chosen) -> list[Block]:
    part, classes = chosen.parts[chosen.judged_part], chosen.model.classes
    rows = f"{len(part.rows):,} {PARTS[chosen.judged_part]} rows"
    counts = confusion(part)
    # A flat model's rounding errors can order the rows perfectly.
    curves = {n: None if chosen.is_flat else roc(part, k) for k, n in enumerate(classes)}
    by_class = pd.DataFrame(
        {
            "Class": classes,
            "Training rows": chosen.parts["train"].actual.sum(axis=0).astype(int),
            f"{PARTS[chosen.judged_part].capitalize()} rows": counts.sum(axis=1),
            "Recall (%)": 100 * recalls(part.actual, part.outputs),
            "Precision (%)": 100 * counts.diagonal() / counts.sum(axis=0),
            "Area under ROC": [curve.area if curve else np.nan for curve in curves.values()],
        }
    )
    caption = f"Each class, judged on the {rows}, of which {counts.trace():,} are classed right."
    caption += " Recall is how often it is found; precision, how often naming it is right."
    if unknown := len(part.rows) - counts.sum():
        caption += f" Rows of a class that training never saw, all wrong: {unknown:,}."
    drawn = {classes[k]: curve for k in drawn_classes(chosen) if (curve := curves[classes[k]])}
    return [
        Listing("model-classes", caption, by_class),
        _confusion_chart(counts, classes, rows),
        *([_roc_chart(drawn, len(classes), rows)] if drawn else []),
    ]


def drawn_classes(chosen: Chosen) -> list[int]:
    """The commonest few. Of two classes, one says it all."""
    sizes = chosen.parts["train"].actual.sum(axis=0)
    return [1] if len(sizes) == 2 else sorted(np.argsort(-sizes, kind="stable")[:MOST_CURVES])


def _confusion_chart(counts: IntArray, classes: tuple[str, ...], rows: str) -> Chart:
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    figure, (axes,) = new_figure(width=2.7)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    named = evenly(np.arange(len(classes)), _MOST_NAMED)
    labels = [plain(classes[k], 14) for k in named]
    axes.set_yticks(named, labels)
    style.name_ticks(axes, named, labels)
    axes.set(xlabel="Predicted class", ylabel="True class")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    if len(classes) <= _MOST_NAMED:
        size = min(10, 270 / len(classes) / len(str(counts.max())))
        for (row, column), count in np.ndenumerate(counts):
            if count or len(classes) <= 5:
                colour = "white" if shares[row, column] > 0.6 else style.INK
                axes.text(column, row, str(count), ha="center", va="center", c=colour, size=size)
    caption = f"Confusion on the {rows}. Shading is the share of the true class."
    return Chart("model-confusion", caption, figure)


def _roc_chart(curves: dict[str, Roc], n_classes: int, rows: str) -> Chart:
    figure, (axes,) = new_figure()
    for place, (name, curve) in enumerate(curves.items()):
        axes.plot(curve.false_alarms, curve.hits, label=plain(name, 22), **style.series(place))
    axes.plot([0, 1], [0, 1], color=style.MUTED, linewidth=0.8)
    axes.set(xlabel="False positive rate", ylabel="True positive rate")
    add_legend(figure)
    which = (
        f"the {MOST_CURVES} commonest classes, each"
        if n_classes > MOST_CURVES
        else "each class drawn"
    )
    caption = f"ROC on the {rows}: {which} against the rest. The diagonal is guessing."
    return Chart("model-roc", caption, figure)
