"""How well a classifier tells the classes apart."""

import math
from typing import Any

import numpy as np
import pandas as pd

from workbench.analysis.diagnostics.chosen import Chosen, Part
from workbench.analysis.diagnostics.classes import confusion
from workbench.arrays import IntArray
from workbench.data.splitting.split import PARTS
from workbench.metrics import (
    CROSS_ENTROPY,
    ClassCurves,
    class_curves,
    hits,
    measure,
    precisions,
    recalls,
)
from workbench.report import style
from workbench.report.blocks import Block, Chart, Listing
from workbench.report.chosen.matrix import draw_matrix
from workbench.report.chosen.parts import all_rows_note, rows_listing, titled_parts
from workbench.report.labels import shortened
from workbench.report.style import add_legend, new_figure
from workbench.report.ticks import name_ticks

_MOST_NAMED = 12
MOST_CURVES = 6


def classification_blocks(chosen: Chosen) -> list[Block]:
    part, classes = chosen.parts[chosen.judged_part], chosen.model.classes
    rows = f"{len(part.rows):,} {PARTS[chosen.judged_part]} rows"
    counts = confusion(part)
    # A flat model's rounding errors can order the rows perfectly.
    curves = [
        None if chosen.is_flat else class_curves(part.actual, part.outputs, k)
        for k in range(len(classes))
    ]
    by_class = pd.DataFrame(
        {
            "Class": classes,
            "Training rows": chosen.parts["train"].actual.sum(axis=0).astype(int),
            f"{PARTS[chosen.judged_part].capitalize()} rows": counts.sum(axis=1),
            "Recall (%)": 100 * recalls(part.actual, part.outputs),
            "Precision (%)": 100 * precisions(part.actual, part.outputs),
            "Area under ROC": [curve.roc_area if curve else np.nan for curve in curves],
            "Average precision": [curve.average_precision if curve else np.nan for curve in curves],
        }
    )
    caption = f"Each class, judged on the {rows}, of which {counts.trace():,} are classed right."
    caption += " Recall is how often it is found; precision, how often naming it is right."
    if unknown := len(part.rows) - counts.sum():
        caption += f" Rows of a class that training never saw, all wrong: {unknown:,}."
    labels = class_labels(chosen)
    drawn = {labels[k]: curve for k in drawn_classes(chosen) if (curve := curves[k])}
    # Unlike ROC, precision differs between two classes, and the rarer one's matters most.
    both = {label: curve for label, curve in zip(labels, curves, strict=True) if curve}
    which = (
        f"the {MOST_CURVES} commonest classes, each"
        if len(classes) > MOST_CURVES
        else "each class drawn"
    )
    subject = f"on the {rows}: {which} against the rest."
    blocks: list[Block] = [_summary(chosen), Listing("model-classes", caption, by_class)]
    blocks.append(_confusion_chart(counts, classes, rows))
    if drawn:
        blocks.append(_roc_chart(drawn, subject))
        blocks.append(_precision_chart(both if len(classes) == 2 else drawn, subject))
    return [*blocks, _row_classes(chosen)]


def class_labels(chosen: Chosen) -> list[str]:
    """For a legend."""
    return list(shortened(chosen.model.classes, 36).values())


def _summary(chosen: Chosen) -> Listing:
    rows = [
        {
            "Part": name,
            "Rows": len(part.rows),
            "Accuracy (%)": 100 * measure("accuracy", part.actual, part.outputs),
            "Balanced accuracy (%)": 100 * measure("balanced_accuracy", part.actual, part.outputs),
            "Cross-entropy": measure(CROSS_ENTROPY, part.actual, part.outputs),
        }
        for name, part in titled_parts(chosen).items()
    ]
    caption = (
        "The model’s scores. Balanced accuracy is the mean of the classes’ recalls, so a rare "
        f"class counts as much as a common one.{all_rows_note(chosen)}"
    )
    return Listing("model-errors", caption, pd.DataFrame(rows))


def _row_classes(chosen: Chosen) -> Listing:
    classes, (target,) = np.array(chosen.model.classes, dtype=object), chosen.model.target_names

    def columns(part: Part) -> dict[str, Any]:
        known = part.actual.any(axis=1)
        as_read = chosen.table.columns[target][part.rows]
        return {
            "True class": np.where(known, classes[part.actual.argmax(axis=1)], as_read),
            "Predicted class": classes[part.outputs.argmax(axis=1)],
            "Right": hits(part.actual, part.outputs) == 1,
            "Probability of predicted": part.outputs.max(axis=1),
            "Probability of true": (part.actual * part.outputs).sum(axis=1),
        }

    return rows_listing(chosen, "The class of each row", columns)


def drawn_classes(chosen: Chosen) -> list[int]:
    """The commonest few. Of two classes, one says it all."""
    sizes = chosen.parts["train"].actual.sum(axis=0)
    return [1] if len(sizes) == 2 else sorted(np.argsort(-sizes, kind="stable")[:MOST_CURVES])


def _confusion_chart(counts: IntArray, classes: tuple[str, ...], rows: str) -> Chart:
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    figure, (axes,) = new_figure(width=2.7)
    merged = draw_matrix(axes, shares, "Blues", 0, 1)
    named = range(0, len(classes), math.ceil(len(classes) / _MOST_NAMED))
    labels = list(shortened(classes, 20).values())[:: named.step]
    axes.set_yticks(named, labels)
    name_ticks(axes, named, labels)
    axes.set(xlabel="Predicted class", ylabel="True class")
    if len(classes) <= _MOST_NAMED:
        size = min(10, 270 / len(classes) / len(str(counts.max())))
        for (row, column), count in np.ndenumerate(counts):
            if count or len(classes) <= 5:
                colour = "white" if shares[row, column] > 0.6 else style.INK
                axes.text(column, row, str(count), ha="center", va="center", c=colour, size=size)
    caption = f"Confusion on the {rows}. Shading is the share of the true class."
    if merged:
        caption += " A cell shows the largest of a few neighbouring shares."
    return Chart("model-confusion", caption, figure)


def _roc_chart(curves: dict[str, ClassCurves], subject: str) -> Chart:
    figure, (axes,) = new_figure()
    for place, (label, curve) in enumerate(curves.items()):
        axes.plot(curve.false_alarms, curve.recall, label=label, **style.series(place))
    axes.plot([0, 1], [0, 1], color=style.MUTED, linewidth=0.8)
    axes.set(xlabel="False positive rate", ylabel="True positive rate")
    add_legend(figure)
    return Chart("model-roc", f"ROC {subject} The diagonal is guessing.", figure)


def _precision_chart(curves: dict[str, ClassCurves], subject: str) -> Chart:
    figure, (axes,) = new_figure()
    for place, (label, curve) in enumerate(curves.items()):
        look = style.series(place)
        axes.step(curve.recall, curve.precision, where="pre", label=label, **look)
        axes.plot(1, curve.precision[-1], "o", color=look["color"])
    axes.set(xlabel="Recall", ylabel="Precision", ylim=(-0.05, 1.05))
    add_legend(figure)
    caption = f"Precision–recall {subject} A dot marks the precision of guessing."
    return Chart("model-precision-recall", caption, figure)
