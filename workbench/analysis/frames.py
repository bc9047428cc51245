"""A study's rankings and curves as tidy DataFrames, for a user's own analysis."""

import numpy as np
import pandas as pd

from workbench.analysis.findings import Findings
from workbench.analysis.study import Study
from workbench.data.splitting.split import PARTS
from workbench.run import names
from workbench.run.settings import replicate_numbers


def ranking_frame(findings: Findings) -> pd.DataFrame:
    """A row for each configuration of each ranking, the best first."""
    return pd.DataFrame(
        {"ranking": ranking.title, "rank": rank, "label": entry.label, "measure": ranking.measure}
        | entry.estimate._asdict()
        | {"ratio": entry.over_best.ratio.value, "p_value": entry.over_best.p_value}
        | {"standing": entry.standing}
        | {part: entry.errors.get(part, np.nan) for part in PARTS}
        | {"weights": entry.weights, "runs": entry.runs, "run_id": entry.run_id}
        for ranking in findings.rankings
        for rank, entry in enumerate(ranking.entries, 1)
    )


def labelled(runs: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    """With each run's label as in the ranking, which a run outside it must never share."""
    labels = {e.configuration: e.label for ranking in findings.rankings for e in ranking.entries}
    others = runs[names.LABEL] + " (not ranked)"  # such as a plug-in's earlier version
    return runs.assign(label=runs[names.CONFIGURATION].map(labels).fillna(others))


def curves_frame(study: Study, runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each run, epoch and part. `runs` are `labelled`; failed ones have no curves."""
    runs = runs[(runs[names.ROLE] == names.TRAINING) & (runs["status"] != "FAILED")]
    numbers = replicate_numbers(runs)
    varied = [key for key in numbers if key == "seed" or numbers[key].nunique() > 1]
    about = runs[["run_id", "data", "label"]].astype("category").join(numbers[varied])
    if runs.empty:
        return about.assign(epoch=0, part="")
    history = pd.concat(study.histories(runs["run_id"].tolist()), keys=runs.index, names=["run"])
    by_part = {
        part: {c: c.partition("/")[0] for c in history if c.endswith(names.curve("", part))}
        for part in PARTS
    }
    shared = history.drop(columns=[column for own in by_part.values() for column in own])
    pieces = {
        part: history[list(own)].rename(columns=own).dropna(how="all")
        for part, own in by_part.items()
        if own
    }
    curves = pd.concat(pieces, names=["part"]).reset_index("part").join(shared).reset_index("epoch")
    curves = curves.astype({"epoch": "int64", "part": pd.CategoricalDtype(list(pieces))})
    curves = curves.sort_values(["run", "part", "epoch"])
    return about.join(curves, how="inner").reset_index(drop=True)
