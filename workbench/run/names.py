"""The names under which runs are stored. Changing one changes the stored format."""

from collections.abc import Iterable

FORMAT_VERSION = 1

# Tags of a run.
ROLE = "workbench.role"
IDENTITY = "workbench.identity"
CONFIGURATION = "workbench.configuration"  # the identity without the replicate keys
DATA_DIGEST = "workbench.data_digest"
SPLIT_DIGEST = "workbench.split_digest"  # equal for runs with the same rows in each part
STOP_REASON = "workbench.stop_reason"
FAILURE = "workbench.failure"
THREADS = "workbench.threads"
COMMAND = "workbench.command"
CODE_VERSION = "workbench.version"
FORMAT = "workbench.format_version"

# Values of ROLE.
TRAINING = "training"
SUMMARY = "summary"
ENSEMBLE = "ensemble"  # the two models that `fit` ends with
SINGLE = "single"

# Notes on a study.
QUESTION = "workbench.question"
RANK_BY = "workbench.rank_by"
HOLD = "workbench.hold"  # a JSON list of COLUMN=VALUE, for response curves
VERSIONS = "workbench.versions"
FIT_RUN = "workbench.fit_run"  # the ensemble of the latest `fit`, which is the chosen model
FIT_VERDICT = "workbench.fit_verdict"  # its verdict, a sentence or two a line
FIRST_DATA = "workbench.first_data"  # runs on any other data say so in their label

# Params.
LABEL = "config"
REPLICATE_KEYS = ("seed", "split.seed", "split.fold")

# Artifacts of a run.
MODEL_FILE = "model.json"
CONFIG_FILE = "config.yaml"
HISTORY_FILE = "history.csv"
START_FILE = "start.json"

# Columns of a table of runs that are not params, metrics or tags.
RUN_COLUMNS = ("run_id", "name", "status", "started")


def table_file(data_digest: str) -> str:
    return f"data/{data_digest}/table.parquet"


def split_file(data_digest: str, split_digest: str) -> str:
    return f"data/{data_digest}/split-{split_digest}.json"


def setting_columns(columns: Iterable[str]) -> list[str]:
    """The columns of a table of runs that hold settings."""
    return [
        column
        for column in columns
        if column not in (*RUN_COLUMNS, LABEL)
        and "/" not in column
        and not column.startswith(("workbench.", "mlflow."))
    ]
