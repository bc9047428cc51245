"""The errors of predictions for a file whose target is filled in."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from workbench import metrics, standalone
from workbench.data.reading.values import Kind, Values
from workbench.model.ensemble import Ensemble
from workbench.report.numbers import counted, format_number, format_share


def target_kinds(model: Ensemble) -> dict[str, Kind]:
    return dict.fromkeys(model.target_names, "word" if model.classes else "number")


def error_lines(
    model: Ensemble, answers: Mapping[str, Values], predictions: pd.DataFrame
) -> Iterator[str]:
    """A line for each target, over the rows that have it."""
    for target, answer in answers.items():
        known = ~standalone.is_missing(answer.column)
        if answer.fault:
            yield f"No errors can be given for {target}. {answer.fault}"
        elif known.any():
            scores = _of_classes if model.classes else _of_numbers
            text = scores(model, target, answer.column[known], predictions[known])
            yield f"On the {counted(int(known.sum()), 'row')} with {target} filled in: {text}."


def _of_classes(model: Ensemble, target: str, labels: np.ndarray, rows: pd.DataFrame) -> str:
    actual = model.members[0].encoder.actual({target: labels})
    shares = rows[[f"probability_{name}" for name in model.classes]].to_numpy()
    text = ", ".join(
        f"{metrics.METRICS[name].title} {format_share(metrics.measure(name, actual, shares))}"
        for name in ("accuracy", "balanced_accuracy")
    )
    if unknown := int((~actual.any(axis=1)).sum()):
        text += f" ({counted(unknown, 'row')} of a class that the model does not know)"
    return text


@np.errstate(over="ignore", invalid="ignore")
def _of_numbers(model: Ensemble, target: str, actual: np.ndarray, rows: pd.DataFrame) -> str:
    predicted = rows[[f"predicted_{target}"]].to_numpy()
    text = ", ".join(
        f"{metrics.METRICS[name].title} {format_number(value)}"
        for name in ("rmse", "mae", "largest_error", "r2")
        if not np.isnan(value := metrics.measure(name, actual[:, None], predicted)[0])
    )
    if model.interval:
        inside = (rows[f"lower_{target}"] <= actual) & (actual <= rows[f"upper_{target}"])
        promised = format_share(model.interval.coverage)
        text += f"; the {promised} interval holds {format_share(inside.mean())} of them"
    return text
