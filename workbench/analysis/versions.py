"""Which of a study's runs still stand once a plug-in has been edited."""

import json
from collections.abc import Collection, Sequence

import pandas as pd

from workbench.analysis.contests import Contest
from workbench.data.columns import counted
from workbench.metrics import RANKINGS
from workbench.notes import Note
from workbench.run import names


def of_current_plugins(
    runs: pd.DataFrame, preferred: Sequence[Collection[str]], rank_by: str
) -> tuple[pd.DataFrame, list[Note]]:
    """The runs to rank, and a note on earlier ones that drop out with none in their place.

    A plug-in's current version is the one in the first `preferred` identities that use it, or
    else in its latest run.
    """
    if names.PLUGINS not in runs:
        return runs, []
    keys = pd.DataFrame({k: runs[names.IDENTITY].isin(own) for k, own in enumerate(preferred)})
    keys["started"] = runs["started"]
    in_order = runs.loc[keys.sort_values(list(keys), ascending=False, kind="stable").index]
    tags = in_order[names.PLUGINS].fillna("{}")
    versions = {tag: json.loads(tag) for tag in tags.unique()}
    current = {title: own for each in reversed(versions.values()) for title, own in each.items()}
    # Only the metric that ranks makes a run unfit, and then also by its absence.
    deciding = [title for title in current if not title.startswith("metric ")]
    ranking = f"metric {rank_by}"
    needed = versions[tags.iloc[0]].get(ranking)

    def stands(tag: str) -> bool:
        own = versions[tag]
        same = all(own.get(title, current[title]) == current[title] for title in deciding)
        return same and needed in (None, own.get(ranking))

    kept = in_order[tags.isin(list(filter(stands, versions)))].drop_duplicates(names.SAME_TRAINING)
    settings = [key for key in names.setting_columns(runs) if not key.endswith(".version")]
    first = pd.concat([kept, runs.drop(kept.index)]).drop_duplicates(settings)
    left_out = len(first.index.difference(kept.index))
    text = (
        f"Not ranked, since a plug-in has changed: {counted(left_out, 'earlier run')}. "
        "Repeat the commands that trained them."
    )
    return runs[runs.index.isin(kept.index)], [Note("changed_plugin", text)] if left_out else []


def on_unused_metric(contests: Sequence[Contest], rank_by: str) -> list[Note]:
    unused = [each.criterion for each in contests if each.criterion.metric != rank_by]
    if rank_by in RANKINGS or not unused:
        return []
    text = (
        f"Ranked by {unused[0].measure}, not by {rank_by}: that needs a value of 0 or more from "
        "every run, and so the plug-in in every command."
    )
    return [Note("unused_metric", text)]
