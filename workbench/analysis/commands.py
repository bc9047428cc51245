"""The record that each training command leaves in its study, and which one speaks for it."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import pandas as pd

from workbench.documents import Reading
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

    id: str  # grows with time, and ends in the kind
    kind: CommandKind
    tables: dict[str, str]  # each table's key and its file or name, in the order of their use
    report: ReportSettings = ReportSettings()
    repeat: list[str] = field(default_factory=list)  # shell lines that repeat it in any folder
    versions: str = ""
    cautions: dict[str, list[Note]] = field(default_factory=dict)  # by table
    finished_ms: int = 0
    chosen: dict[str, str] = field(default_factory=dict)  # the run with the model, by table
    files: dict[str, str] = field(default_factory=dict)  # the digest of each file that it read
    needs: list[str] = field(default_factory=list)  # what else `repeat` takes, in sentences
    singled_out: bool = False  # the last table has been used alone since
    readings: dict[str, Reading] = field(default_factory=dict)  # by table

    @property
    def table(self) -> str:
        return list(self.tables)[-1]

    @property
    def model_table(self) -> str:
        """The table whose model is the study's; empty where several have an equal claim."""
        return self.table if len(self.tables) == 1 or self.singled_out else ""


def file_digest(path: str) -> str:
    """Empty if there is no such file."""
    try:
        if not Path(path).is_file():
            return ""
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def concluding(study: str, commands: Sequence[Command]) -> Command:
    """The latest finished sweep or fit on the table last used, or else the latest run on it."""
    if not commands:
        raise InputError(
            f"The study {study!r} has no record of a finished command, or has lost its files. "
            "Repeat the command that trained it; runs that are whole are not trained again."
        )
    last = commands[-1]
    on_table = [command for command in reversed(commands) if last.table in command.tables]
    searches = [command for command in on_table if command.finished_ms and command.kind != "run"]
    # Of two that ran at once, the one that ended last has seen the runs of both.
    command = max(searches, key=lambda command: command.finished_ms, default=None)
    command = command or next((c for c in on_table if c.kind == "run"), last)
    if not command.finished_ms:
        raise InputError(
            f"The study {study!r} has no model of {last.tables[last.table]} yet: its "
            f"{command.kind} did not finish. Repeat that command; it resumes where it stopped."
        )
    tables = sorted(command.tables.items(), key=lambda item: item[0] == last.table)
    return replace(command, tables=dict(tables), singled_out=bool(last.model_table))


def behind(commands: Sequence[Command], conclusion: Command) -> list[Command]:
    """Those whose runs a conclusion rests on, and last the one that makes it the study's."""
    if conclusion.kind == "fit":
        return [conclusion]
    (own,) = (command for command in commands if command.id == conclusion.id)
    earlier = [
        command
        for command in commands
        if command is not own
        and (command.kind != "fit" or command.id == FORMAT_1)
        and (own.kind == "run" or command.id < own.id or 0 < command.finished_ms < own.finished_ms)
    ]
    return [*earlier, own, *([commands[-1]] if own.model_table != conclusion.model_table else [])]


def cautions_on(table: str, commands: Sequence[Command]) -> list[Note]:
    """Each once. An earlier command's still hold, as its runs are still ranked.

    With no `table`, those on all the tables of the last command, each under its table's name.
    """
    if not table:
        named = (
            replace(note, text=f"{Path(file).name}: {note.text}")
            for key, file in commands[-1].tables.items()
            for note in cautions_on(key, commands)
        )
        return list(dict.fromkeys(named))
    notes = (note for c in commands if c.kind != "fit" for note in c.cautions.get(table, ()))
    return list({(note.kind, note.columns, note.rows): note for note in notes}.values())


def without_cells(cautions: Iterable[Note]) -> list[Note]:
    """As they may go to a store that the table is kept out of."""

    def unquoted(note: Note) -> Note:
        advice = re.search(r"\d\.( \D*)$", note.text)
        text = f"Row {note.rows[0]} looks mistyped in {note.columns[0]}."
        return replace(note, text=text + (advice[1] if advice else ""))

    return [unquoted(note) if note.kind == "mistyped" else note for note in cautions]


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
    tags = runs.reindex(columns=[names.ORIGIN, names.HOLDS_FOR, names.COMMAND])
    tags = tags.astype("string")
    by_fit = tags[names.COMMAND].str.match(
        r"workbench fit\b|Auto(Regressor|Classifier)\(", na=False
    )
    usual = {names.ORIGIN: by_fit.map({True: "fit", False: "sweep"}), names.HOLDS_FOR: "new rows"}
    return runs.assign(**{key: tags[key].fillna(usual[key]).astype("str") for key in usual})


def _runs_1(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[runs[names.FORMAT] == "1"]


def of_format_1(notes: Mapping[str, str], runs: pd.DataFrame) -> list[Command]:
    """One for all that it stored, or none if none of that is left."""
    if runs.empty or (runs := _runs_1(runs)).empty:
        return []
    note = {name: notes.get(key, "") for name, key in _NOTES_1.items()}
    fitted = runs[runs["run_id"] == note["fit_run"]]
    latest = fitted.iloc[0] if len(fitted) else runs.iloc[-1]
    table = names.table_key(latest[names.DATA_DIGEST], latest["data.target"], latest["data.task"])
    files = runs.get("data.path", runs["data"]).fillna(runs["data"])
    tables = dict(zip(table_keys(runs), files, strict=True))
    verdict = Note("earlier_verdict", f"When it was fitted, the verdict was: {note['fit_verdict']}")
    command = Command(
        FORMAT_1,
        "fit" if note["fit_run"] else "sweep",
        dict(sorted(tables.items(), key=lambda item: item[0] == table)),
        ReportSettings(
            note["question"], note["rank_by"] or "auto", tuple(json.loads(note["hold"] or "[]"))
        ),
        [line for line in runs[names.COMMAND].dropna().unique() if line],
        note["versions"],
        {table: [verdict]} if note["fit_run"] else {},
        int(runs["started"].max().timestamp() * 1000),
        {table: note["fit_run"]} if note["fit_run"] else {},
        needs=["As typed for an earlier version, with the files and defaults of that time."],
        singled_out=True,
    )
    return [command]


def ranked_in_format_1(runs: pd.DataFrame) -> pd.DataFrame:
    """Without the final networks of a fit, which nothing can judge."""
    runs = _runs_1(runs)
    validated = runs.get(names.result("rows", "val"), 0) > 0
    return runs[(runs[names.ROLE] == names.TRAINING) & (validated | (runs[names.ORIGIN] != "fit"))]
