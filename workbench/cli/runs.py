"""`workbench runs`: the studies in a store, or the runs of one."""

import sys
from typing import TYPE_CHECKING

from rich.cells import cell_len

from workbench.cli.arguments import CommandParser
from workbench.report.numbers import MISSING, format_number
from workbench.run import names

if TYPE_CHECKING:
    import pandas as pd

_RESULTS = {
    names.EPOCHS: "epochs",
    **{names.result("mse", part): f"{part} mse" for part in ("train", "val", "test")},
    names.result("accuracy", "test"): "test accuracy",
}


def main(arguments: list[str]) -> int:
    parser = CommandParser("runs")
    parser.add_argument("study", nargs="?", help="without it, the studies are listed")
    parser.add_argument("--csv", action="store_true", help="every column, as CSV")
    options = parser.parse_with_store(arguments)

    from workbench.spreadsheet import csv_text
    from workbench.tracking.store import open_store

    with open_store(options.tracking_uri) as store:
        frame = store.runs(options.study) if options.study else store.studies()
    if options.csv:
        sys.stdout.buffer.write(csv_text(frame).encode())
    elif frame.empty:
        print("No runs are stored there yet.", file=sys.stderr)
    else:
        print(_table(_run_columns(frame) if options.study else _study_columns(frame)))
    return 0


def _study_columns(studies: "pd.DataFrame") -> list[list[str]]:
    times = [f"{time.to_pydatetime().astimezone():%Y-%m-%d %H:%M}" for time in studies["updated"]]
    return [
        _words("study", studies["study"]),
        _numbers("runs", studies["runs"]),
        ["updated", *times],
    ]


def _run_columns(runs: "pd.DataFrame") -> list[list[str]]:
    """Each configuration's runs stand together, by seed. No result affects the order."""
    keys = [key for key in names.REPLICATE_KEYS if key in runs]
    shown = [key for key in keys if key == "seed" or runs[key].nunique() > 1]
    labels = runs[names.LABEL].fillna(runs["name"]) if names.LABEL in runs else runs["name"]
    order = runs[shown].astype("float64").assign(label=labels.factorize()[0])
    runs = runs.assign(label=labels).loc[order.sort_values(["label", *shown]).index]
    return [
        _words("run id", runs["run_id"]),
        _words("config", _shortened(runs["label"])),
        *(_words(key, runs[key]) for key in shown),
        _words("stopped", runs[names.STOP_REASON].mask(runs["status"] == "FAILED", "failed")),
        *(_numbers(title, runs[key]) for key, title in _RESULTS.items() if key in runs),
    ]


def _shortened(labels: "pd.Series") -> "pd.Series":
    """Each label without the settings that all share, but for its network and trainer."""
    words = {label: label.split(" ") for label in labels.unique()}
    shared = set.intersection(*map(set, words.values())) if len(words) > 1 else set()
    return labels.map(
        {
            label: " ".join(parts[:2] + [word for word in parts[2:] if word not in shared])
            for label, parts in words.items()
        }
    )


def _words(title: str, cells: "pd.Series") -> list[str]:
    """Control characters are blanked, since a terminal would obey them."""
    return [title, *cells.fillna(MISSING).str.replace(r"[\x00-\x1f\x7f-\x9f]", " ", regex=True)]


def _numbers(title: str, cells: "pd.Series") -> list[str]:
    texts = [title, *map(format_number, cells)]
    width = max(map(len, texts))
    return [text.rjust(width) for text in texts]


def _table(columns: list[list[str]]) -> str:
    padded = []
    for cells in columns:
        widths = [cell_len(cell) for cell in cells]
        widest = max(widths)
        padded.append([c + " " * (widest - width) for c, width in zip(cells, widths, strict=True)])
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))
