"""The pure error: how much the target varies among rows with the same inputs."""

import numpy as np

from workbench.analysis.findings import Score
from workbench.analysis.held_out import rmse_limits
from workbench.data.splitting.groups import count, equal_rows
from workbench.data.table import Dataset

_FEWEST_REPEATS = 3
_MOST_ROWS = 100_000


def pure_errors(dataset: Dataset) -> list[Score]:
    """No model of these inputs can expect a lower RMSE. A copy of a row is no replicate."""
    if dataset.task != "regression":
        return []
    columns, rows = dataset.table.columns, dataset.answered[:_MOST_ROWS]
    groups = equal_rows([columns[name][rows] for name in dataset.inputs])
    if len(rows) - count(groups) < _FEWEST_REPEATS:
        return []
    sizes, scores = np.bincount(groups), []
    for name in dataset.targets:
        target = columns[name][rows]
        varied = np.bincount(
            groups, target != target[np.unique(groups, return_index=True)[1]][groups]
        )
        freedom = int((sizes - 1)[varied > 0].sum())
        if freedom >= _FEWEST_REPEATS:
            misses = target - (np.bincount(groups, target) / sizes)[groups]
            scores.append(
                Score(name, "rmse", *rmse_limits(float(misses @ misses) / freedom, freedom))
            )
    return scores
