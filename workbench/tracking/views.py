"""Addresses and saved views of the MLflow UI. The views' format is MLflow's own, undocumented."""

import base64
import json
import re
import zlib
from collections.abc import Collection
from typing import Any

from workbench.run import names

LEADERBOARD = "leaderboard"
CURVES = "curves"

_TRAINING_RUNS = f"tags.`{names.ROLE}` = '{names.TRAINING}'"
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


def view_tags(results: Collection[str], now_ms: int) -> dict[str, str]:
    """The experiment tags that save both views, for a study whose runs have these results."""
    states = {LEADERBOARD: _leaderboard(results), CURVES: _curves(results)}
    return {
        f"mlflow.sharedViewState.{key}": json.dumps(
            {"name": key.title(), "createdAt": now_ms, "updatedAt": now_ms, "state": _pack(state)}
        )
        for key, state in states.items()
    }


def as_markdown(text: str) -> str:
    """The UI renders a description as Markdown, and users' names in it must stay text."""
    return re.sub(r"[\\`*_\[\]<>&#|~]", lambda match: f"&#{ord(match[0])};", text)


def _leaderboard(results: Collection[str]) -> dict[str, Any]:
    ranking = "final/val_mse" if "final/val_mse" in results else "final/train_mse"
    columns = [
        f"params.`{names.LABEL}`",
        "params.`seed`",
        *(f"metrics.`{key}`" for key in _RESULTS if key in results),
        f"tags.`{names.STOP_REASON}`",
    ]
    return {
        "searchFilter": _TRAINING_RUNS,
        "orderByKey": f"metrics.`{ranking}`",
        "orderByAsc": True,
        "selectedColumns": columns,
        "columnOrder": columns,
    }


def _curves(results: Collection[str]) -> dict[str, Any]:
    keys = [
        f"{measure}/{part}"
        for measure in ("mse", "cross_entropy")
        for part in _PARTS
        if f"final/{part}_{measure}" in results
    ]
    return {
        "searchFilter": _TRAINING_RUNS,
        # The UI loads 100 runs at a time; in this order they cover the configurations evenly.
        "orderByKey": "params.`seed`",
        "orderByAsc": True,
        "groupBy": {
            "aggregateFunction": "average",
            "groupByKeys": [{"mode": "param", "groupByData": names.LABEL}],
        },
        "runsHiddenMode": "SHOW_ALL",
        "isAccordionReordered": True,
        "compareRunSections": [
            {"uuid": CURVES, "name": "Errors by epoch", "display": True, "isReordered": True}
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
