"""The models worth trying on a series. Only the rows before the first backtest have a say."""

from workbench.arrays import IntArray
from workbench.data.table import Dataset
from workbench.fit.candidates import Candidate


def forecast_candidates(dataset: Dataset, train: IntArray, effort: float) -> list[Candidate]:
    values = dataset.table.columns[dataset.targets[0]][train]
    transform = "log" if values.min() > 0 else "none"
    return [
        Candidate(hidden, "br", 40, 0, (("transform.target", own), ("forecast.changes", changes)))
        for own in dict.fromkeys(("none", transform))
        for changes in (True, False)
        for hidden in ((), (4,))
    ]
