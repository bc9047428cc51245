"""Reads a table as a run's settings need it."""

from collections.abc import Collection

from workbench.data.forecast.series import as_series
from workbench.data.load import load_datasets
from workbench.data.roles import Reserved
from workbench.data.splitting.settle import named_columns
from workbench.data.table import Dataset
from workbench.run.spec import RunSpec


def reserved_columns(specs: Collection[RunSpec]) -> Reserved:
    """The columns that say which part a row is in, and so are not inputs."""
    named = {
        s.forecast.series: "forecast.series" for s in specs if s.forecast and s.forecast.series
    }
    return named | {
        name: key
        for split in {s.split for s in specs}
        for name, key in named_columns(split).items()
    }


def load_dataset(spec: RunSpec) -> Dataset:
    dataset = load_datasets([spec.data], reserved_columns([spec]), bool(spec.forecast))[spec.data]
    return as_series(dataset, spec.forecast, spec.split)
