"""The record that each training command leaves in its study, and which one speaks for it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from workbench.errors import InputError
from workbench.notes import Note
from workbench.run import names

CommandKind = Literal["run", "sweep", "fit"]


@dataclass(frozen=True)
class ReportSettings:
    question: str = ""
    rank_by: str = "auto"
    hold: tuple[str, ...] = ()


@dataclass(frozen=True)
class Command:
    """Stored when the command starts, and again when it has finished."""

    id: str  # grows with time
    kind: CommandKind
    tables: dict[str, str]  # each table's key and its file or name; the last is the main one
    report: ReportSettings = ReportSettings()
    repeat: list[str] = field(default_factory=list)  # command lines that repeat it in any folder
    versions: str = ""
    cautions: dict[str, list[Note]] = field(default_factory=dict)  # by table
    finished_ms: int = 0
    chosen: dict[str, str] = field(default_factory=dict)  # the run with the model, by table

    @property
    def table(self) -> str:
        return list(self.tables)[-1]


def concluding(study: str, commands: Sequence[Command]) -> Command:
    """The latest finished sweep or fit on the table last used, or else the latest run on it."""
    if not commands:
        raise InputError(
            f"The study {study!r} has no record of a finished command, or has lost its files. "
            "Repeat the command that trained it; runs that are whole are not trained again."
        )
    last = commands[-1]
    on_table = [command for command in reversed(commands) if last.table in command.tables]
    finished = (command for command in on_table if command.finished_ms and command.kind != "run")
    command = next(finished, None) or next((c for c in on_table if c.kind == "run"), last)
    if not command.finished_ms:
        raise InputError(
            f"The study {study!r} has no model of {last.tables[last.table]} yet: its "
            f"{command.kind} did not finish. Repeat that command; it resumes where it stopped."
        )
    return command


def behind(commands: Sequence[Command], conclusion: Command) -> list[Command]:
    """Those whose runs a conclusion rests on, but for any whose file has been edited since."""
    if conclusion.kind == "fit":
        return [conclusion]
    earlier = [c for c in commands if c.kind != "fit" and c.id <= conclusion.id]
    latest = {file: key.split()[0] for c in earlier for key, file in c.tables.items() if key}
    return [
        command
        for command in earlier
        if command is conclusion
        or all(latest[file] == key.split()[0] for key, file in command.tables.items() if key)
    ]


def table_keys(runs: pd.DataFrame) -> pd.Series:
    return names.table_key(runs[names.DATA_DIGEST], runs["data.target"], runs["data.task"])


# Format 1 kept no records. What they would have held is read from its tags.
FORMAT_1 = "0"
_NOTES_1 = {
    name: f"workbench.{name}"
    for name in ("question", "rank_by", "hold", "versions", "fit_run", "fit_verdict")
}


def is_format_1(notes: Mapping[str, str]) -> bool:
    return _NOTES_1["versions"] in notes


def in_current_format(runs: pd.DataFrame) -> pd.DataFrame:
    """Adds the tags that runs of format 1 lack."""
    if runs.empty:
        return runs
    tags = runs.reindex(columns=[names.ORIGIN, names.HOLDS_FOR, names.COMMAND]).astype("str")
    by_fit = tags[names.COMMAND].str.match(r"workbench fit\b|Auto(Regressor|Classifier)\(")
    origins = tags[names.ORIGIN].fillna(by_fit.map({True: "fit", False: "sweep"}))
    return runs.assign(
        **{names.ORIGIN: origins, names.HOLDS_FOR: tags[names.HOLDS_FOR].fillna("new rows")}
    )


def _runs_1(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[runs[names.FORMAT] == "1"]


def of_format_1(notes: Mapping[str, str], runs: pd.DataFrame) -> Command:
    note = {name: notes.get(key, "") for name, key in _NOTES_1.items()}
    runs = _runs_1(runs)
    fitted = runs[runs["run_id"] == note["fit_run"]]
    latest = fitted if len(fitted) else runs
    tables = dict(zip(table_keys(latest)[::-1], latest["data"][::-1], strict=True))
    tables = dict(reversed(tables.items())) or {"": ""}
    table = list(tables)[-1]
    verdict = Note("earlier_verdict", f"When it was fitted, the verdict was: {note['fit_verdict']}")
    return Command(
        FORMAT_1,
        "fit" if note["fit_run"] else "sweep",
        tables,
        ReportSettings(
            note["question"], note["rank_by"] or "auto", tuple(json.loads(note["hold"] or "[]"))
        ),
        [line for line in runs[names.COMMAND].dropna().unique() if line] if len(runs) else [],
        note["versions"],
        {table: [verdict]} if note["fit_run"] else {},
        int(runs["started"].max().timestamp() * 1000) if len(runs) else 0,
        {table: note["fit_run"]} if note["fit_run"] else {},
    )


def ranked_in_format_1(runs: pd.DataFrame) -> pd.DataFrame:
    """Without the final networks of a fit, which nothing can judge."""
    runs = _runs_1(runs)
    validated = runs.get(names.result("rows", "val"), 0) > 0
    trained = runs[names.ROLE] == names.TRAINING
    return runs[trained & (validated | (runs[names.ORIGIN] != "fit")) & ~runs["deleted"]]
