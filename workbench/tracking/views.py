"""Addresses and saved views of the MLflow UI. The views' format is MLflow's own, undocumented."""

import base64
import json
import re
import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from workbench.run import names
from workbench.run.record import RunRecord, now_ms
from workbench.tracking.backend import TRAINED

DESCRIPTION = "mlflow.note.content"
RANK = "rank"  # the metric that orders a Leaderboard

_SAVED_VIEW = "mlflow.sharedViewState."
_LEADERBOARD, _CURVES, _RUNS = "leaderboard", "curves", "runs"  # navigation.js knows "curves"
_OWN_VIEW = re.compile(rf"{re.escape(_SAVED_VIEW)}({_LEADERBOARD}|{_CURVES}|{_RUNS})(-\d+)?")
_OWN_LINE = re.compile(r"^.*\[Single runs\]\(.*\n*", re.MULTILINE)
_RUN_NAME = "attributes.`Run Name`"
_MOST_LINKED = 2  # with more rankings, links to all would push the headline out of sight
_LONGEST_HEADLINE = 400
_COLOURS = (  # MLflow's own are drawn at random, and neighbours often look alike
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00"),
    *("#56B4E9", "#7F3C8D", "#8C6D31", "#777777", "#A6B727"),
)
_RUN_COLUMNS = (
    *(f"params.`{key}`" for key in ("seed", "split.fold")),
    *(f"metrics.`{names.result('mse', part)}`" for part in ("train", "val", "test")),
    *(f"metrics.`{key}`" for key in (names.GAP_RATIO, names.result("accuracy", "test"))),
    *(f"metrics.`{key}`" for key in (names.EPOCHS, names.SECONDS)),
    f"tags.`{names.STOP_REASON}`",
)


class Leaderboard(NamedTuple):
    """One ranking."""

    title: str  # empty for a lone one
    rows: list[RunRecord]  # with `row_tags`
    columns: list[str]  # their params and results to show, in order
    charts: list[tuple[str, ...]]  # the curves in each: the first solid, the second dashed


def route(experiment_id: str, run_id: str | None = None, view: str | None = None) -> str:
    run = f"/{run_id}" if run_id else ""
    # Without the workflow type, the UI opens on its pages for language models.
    query = "workflowType=machine_learning"
    if view:
        query += f"&viewStateShareKey={view}"
        query += "&compareRunsMode=CHART" if view.startswith(_CURVES) else ""
    return f"/#/experiments/{experiment_id}/runs{run}?{query}"


def artifact_route(experiment_id: str, run_id: str, name: str) -> str:
    return route(experiment_id, f"{run_id}/artifacts/{name}")


def routes(experiment_id: str, tags: Mapping[str, str], report: str | None) -> dict[str, str]:
    """To those views that the experiment's tags hold, of the first ranking."""
    titles = {_LEADERBOARD: "Leaderboard", _CURVES: "Curves", _RUNS: "Single runs"}
    saved = {
        title: route(experiment_id, view=key)
        for key, title in titles.items()
        if _SAVED_VIEW + key in tags
    }
    return (saved or {"Runs": route(experiment_id)}) | ({"Report": report} if report else {})


def row_tags(board: int, rank: int, link: str = "") -> dict[str, str]:
    """For a row of a Leaderboard. `link` is the address of the run that stands for it."""
    best = f" [Open its best run](/#{link.partition('#')[2]})." if link else ""
    return {
        names.ROLE: names.STANDING,
        names.RANKING: str(board),
        "mlflow.runColor": _COLOURS[(rank - 1) % len(_COLOURS)],
        DESCRIPTION: f"A row of the Leaderboard.{best}",
    }


def own_views(tags: Mapping[str, str]) -> set[str]:
    """The keys of the experiment's tags that hold views, but for those that a user saved."""
    return set(filter(_OWN_VIEW.fullmatch, tags))


def experiment_tags(
    experiment_id: str,
    boards: Sequence[Leaderboard],
    headline: str,
    report: str | None,
    old: Mapping[str, str],
) -> dict[str, str]:
    """The views, and a description that links them above whatever a user wrote there."""
    states: dict[str, tuple[str, dict[str, Any]]] = {}
    links = [f"**[Report]({report})**"] if report else []
    for number, board in enumerate(boards, 1):
        suffix, title = f"-{number}" * (number > 1), f": {board.title}" * bool(board.title)
        own = {_LEADERBOARD + suffix: (f"Leaderboard{title}", _leaderboard(board, number))}
        if board.charts:
            own[_CURVES + suffix] = (f"Curves{title}", _curves(board, number))
        states |= own
        if number == 1 or len(boards) <= _MOST_LINKED:
            links += [_link(name, experiment_id, key) for key, (name, _) in own.items()]
    states[_RUNS] = ("Single runs", _single_runs())
    links.append(_link("Single runs", experiment_id, _RUNS))
    line = f"{' · '.join(links)} — {as_markdown(' '.join(headline.split())[:_LONGEST_HEADLINE])}"
    now = now_ms()
    return {
        "mlflow.experimentKind": "custom_model_development",
        DESCRIPTION: f"{line}\n\n{_OWN_LINE.sub('', old.get(DESCRIPTION, ''))}".strip(),
    } | {
        # The menu lists the newest first.
        _SAVED_VIEW + key: json.dumps({"name": name, "createdAt": now - age, "state": _pack(state)})
        for age, (key, (name, state)) in enumerate(states.items())
    }


def as_markdown(text: str) -> str:
    """The UI renders a description as Markdown, and users' names in it must stay text."""
    return re.sub(r"[\\`*_\[\]<>&#|~]", lambda match: f"&#{ord(match[0])};", text)


def _link(name: str, experiment_id: str, view: str) -> str:
    return f"[{as_markdown(name[:60])}]({route(experiment_id, view=view)})"


def _table(condition: str, widths: Mapping[str, int]) -> dict[str, Any]:
    columns = [key for key in widths if key != _RUN_NAME]
    return {
        "searchFilter": condition,
        "selectedColumns": columns,
        "columnOrder": [_RUN_NAME, "runDateAndNestInfo", *columns],
        "columnWidths": widths,
    }


def _width(texts: Sequence[str], most: int) -> int:
    """In pixels."""
    return min(7 * max(map(len, texts)) + 30, most)


def _leaderboard(board: Leaderboard, number: int) -> dict[str, Any]:
    widths = {_RUN_NAME: _width([row.name for row in board.rows], 380) + 40}
    for key in board.columns:
        texts = [row.params[key] for row in board.rows if key in row.params]
        widths[f"{'params' if texts else 'metrics'}.`{key}`"] = _width(
            [key, "0.000123", *texts], 220
        )
    ranked = {"orderByKey": f"metrics.`{RANK}`", "orderByAsc": True}
    return _table(f"tags.`{names.RANKING}` = '{number}'", widths) | ranked


def _single_runs() -> dict[str, Any]:
    """The newest first: single folds, and runs on different tables, cannot be ranked."""
    # The UI prints every digit, and less room would hide the exponent.
    widths = {key: 90 if key.startswith("params.") else 175 for key in _RUN_COLUMNS}
    return _table(TRAINED, {_RUN_NAME: 320} | widths)


def _curves(board: Leaderboard, number: int) -> dict[str, Any]:
    legend = ", training dashed" * (len(board.charts[0]) > 1)
    section = {"uuid": _CURVES, "name": f"Typical errors by epoch{legend}", "display": True}
    return _leaderboard(board, number) | {
        "runsHiddenMode": "FIRST_10_RUNS",
        "isAccordionReordered": True,
        "compareRunSections": [section | {"isReordered": True, "columns": 1, "cardHeight": 450}],
        "compareRunCharts": list(map(_log_chart, board.charts)),
    }


def _log_chart(keys: tuple[str, ...]) -> dict[str, Any]:
    return {
        "uuid": keys[0],
        "metricSectionId": _CURVES,
        "type": "LINE",
        "metricKey": keys[0],
        "selectedMetricKeys": keys,
        "scaleType": "log",
        "xAxisKey": "step",
        "xAxisScaleType": "log",
        "yAxisKey": "metric",
        "displayPoints": False,
        "lineSmoothness": 0,
        "deleted": False,
        "isGenerated": False,
    }


def _pack(state: dict[str, Any]) -> str:
    return "deflate;" + base64.b64encode(zlib.compress(json.dumps(state).encode())).decode()
