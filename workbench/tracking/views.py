"""Addresses and saved views of the MLflow UI. The views' format is MLflow's own, undocumented."""

import base64
import json
import re
import zlib
from collections.abc import Collection, Sequence
from typing import Any

from workbench.run import names
from workbench.run.record import now_ms
from workbench.tracking.backend import StoredRun

LEADERBOARD = "leaderboard"
CURVES = "curves"
REPORT = "report"

_TRAINING_RUNS = f"tags.`{names.ROLE}` = '{names.TRAINING}'"
_MOST_SETTINGS = 3
_NUMBER_WIDTH = 175  # the UI prints every digit, and less room would hide the exponent
_MOST_GROUPS = 300  # a view must fit in a tag
_PARTS = ("train", "val", "test")
_RESULTS = (
    "final/val_mse",
    "final/train_mse",
    "final/test_mse",
    "final/val_accuracy",
    "final/test_accuracy",
    "final/epochs",
    "final/seconds",
)


def route(experiment_id: str, run_id: str | None = None, view: str | None = None) -> str:
    run = f"/{run_id}" if run_id else ""
    # Without the workflow type, the UI opens on its pages for language models.
    query = "workflowType=machine_learning"
    if view:
        query += f"&viewStateShareKey={view}"
    if view == CURVES:
        query += "&compareRunsMode=CHART"
    return f"/#/experiments/{experiment_id}/runs{run}?{query}"


def artifact_route(experiment_id: str, run_id: str, name: str) -> str:
    return route(experiment_id, f"{run_id}/artifacts/{name}")


def view_tags(runs: Sequence[StoredRun]) -> dict[str, str]:
    """The experiment tags that save both views, fitted to the results that the runs have."""
    training = [run for run in runs if run.tags.get(names.ROLE) == names.TRAINING]
    results = {key for run in training for key in run.results}
    by_label = {run.params.get(names.LABEL, ""): run.params for run in training}
    states = {
        LEADERBOARD: _leaderboard(results, _swept(by_label.values())),
        CURVES: _curves(results, list(by_label)),
    }
    now = now_ms()
    return {
        f"mlflow.sharedViewState.{key}": json.dumps(
            {"name": key.title(), "createdAt": now, "updatedAt": now, "state": _pack(state)}
        )
        for key, state in states.items()
    }


def as_markdown(text: str) -> str:
    """The UI renders a description as Markdown, and users' names in it must stay text."""
    return re.sub(r"[\\`*_\[\]<>&#|~]", lambda match: f"&#{ord(match[0])};", text)


def _swept(configurations: Collection[dict[str, str]]) -> list[str]:
    """The settings in which the configurations differ."""
    keys = {key for params in configurations for key in params} - {*names.REPLICATE_KEYS}
    return [
        key
        for key in names.setting_columns(sorted(keys))
        if len({params.get(key) for params in configurations}) > 1
    ]


def _leaderboard(results: Collection[str], swept: Sequence[str]) -> dict[str, Any]:
    ranking = "final/val_mse" if "final/val_mse" in results else "final/train_mse"
    # The label is long, and what was swept often stands at its end.
    settings = dict.fromkeys(swept, 120) if 0 < len(swept) <= _MOST_SETTINGS else {names.LABEL: 260}
    widths = {
        f"metrics.`{ranking}`": _NUMBER_WIDTH,
        **{f"params.`{key}`": width for key, width in settings.items()},
        "params.`seed`": 70,
        **{f"metrics.`{key}`": _NUMBER_WIDTH for key in _RESULTS if key in results},
        f"tags.`{names.STOP_REASON}`": 170,
    }
    return {
        "searchFilter": _TRAINING_RUNS,
        "orderByKey": f"metrics.`{ranking}`",
        "orderByAsc": True,
        "selectedColumns": list(widths),
        "columnOrder": list(widths),
        "columnWidths": widths,
    }


def _curves(results: Collection[str], labels: Sequence[str]) -> dict[str, Any]:
    keys = [
        f"{measure}/{part}"
        for measure in ("mse", "cross_entropy")
        for part in _PARTS
        if f"final/{part}_{measure}" in results
    ]
    return {
        # One diverged run would blank its group's mean.
        "searchFilter": f"{_TRAINING_RUNS} and tags.`{names.STOP_REASON}` != 'diverged'",
        # The UI loads 100 runs at a time; in this order they cover the configurations evenly.
        "orderByKey": "params.`seed`",
        "orderByAsc": True,
        "groupBy": {
            "aggregateFunction": "average",
            "groupByKeys": [{"mode": "param", "groupByData": names.LABEL}],
        },
        "groupsExpanded": {
            f"param.{names.LABEL}.{label}": False for label in labels[:_MOST_GROUPS]
        },
        "runsHiddenMode": "SHOW_ALL",
        "isAccordionReordered": True,
        "compareRunSections": [
            {
                "uuid": CURVES,
                "name": "Errors by epoch",
                "display": True,
                "isReordered": True,
                "columns": 1,
                "cardHeight": 440,
            }
        ],
        "compareRunCharts": [_log_chart(key) for key in keys],
    }


def _log_chart(key: str) -> dict[str, Any]:
    return {
        "uuid": key,
        "metricSectionId": CURVES,
        "type": "LINE",
        "metricKey": key,
        "scaleType": "log",
        "xAxisKey": "step",
        "xAxisScaleType": "linear",
        "yAxisKey": "metric",
        "lineSmoothness": 0,
        "deleted": False,
        "isGenerated": False,
    }


def _pack(state: dict[str, Any]) -> str:
    return "deflate;" + base64.b64encode(zlib.compress(json.dumps(state).encode())).decode()
