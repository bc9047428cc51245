"""The built-in tables. In each the target is the last column."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from workbench.data.spec import DataSpec, Task
from workbench.data.table import Column
from workbench.errors import InputError
from workbench.spelling import suggest

_NOISE_SEED = 1994
_FEWEST_ROWS, _MOST_ROWS = 4, 5_000_000
_FEWEST_BITS, _MOST_BITS = 2, 20

Columns = dict[str, Column]


def _triangle(rows: int) -> Columns:
    x = _steps(0, 4, rows)
    return {"x": x, "y": np.interp(x, [0, 1, 3, 4], [0.5, 1, 0, 0.5])}


def _damped_sine() -> Columns:
    y = [0, 0.43, 0.69, 0.74, 0.61, 0.36, 0.08, -0.17, -0.34, -0.4]
    y += [-0.35, -0.23, -0.08, 0.06, 0.16, 0.21, 0.2, 0.15, 0.07, -0.01]
    return {"x": _steps(0, 10, 21), "y": np.array([*y, np.nan])}


def _wave() -> Columns:
    y = [-0.9602, -0.5770, -0.0729, 0.3771, 0.6405, 0.6600, 0.4609, 0.1336, -0.2013, -0.4344]
    y += [-0.5000, -0.3930, -0.1647, 0.0988, 0.3072, 0.3960, 0.3499, 0.1816, -0.0312, -0.2189]
    return {"x": _steps(-1, 1, 21), "y": np.array([*y, -0.3201])}


def _sawtooth(rows: int, noise: float) -> Columns:
    """Three teeth. The points lie at the middles of equal cells, which keeps them off the ends."""
    x = 3 * (2 * np.arange(rows) + 1) / (2 * rows)
    return {"x": x, "y": _with_noise(x % 1, noise)}


def _surface(rows: int, noise: float) -> Columns:
    x1, x2 = np.random.default_rng(0).uniform(-1, 1, (rows, 2)).T
    return {"x1": x1, "x2": x2, "y": _with_noise(np.sin(2 * x1) + x2**2 + x1 * x2 / 2, noise)}


def _parity(bits: int) -> Columns:
    patterns = np.arange(2**bits)
    columns = {f"b{place + 1}": (patterns >> (bits - 1 - place)) & 1 for place in range(bits)}
    return columns | {"parity": sum(columns.values(), np.zeros_like(patterns)) % 2}


def _ozone() -> Columns:
    dose = [1.16, 1.35, 1.72, 1.86, 1.97, 2.15, 2.23, 2.48, 2.79, 2.85]
    dose += [3.07, 3.45, 3.59, 3.80, 3.93, 4.14, 4.46, 4.55, 4.84, 5.03]
    inlet = [0.116, 0.104, 0.078, 0.107, 0.136, 0.082, 0.125, 0.076, 0.122, 0.092]
    inlet += [0.081, 0.068, 0.077, 0.108, 0.128, 0.063, 0.135, 0.070, 0.126, 0.087]
    removal = [50.2, 59.5, 58.8, 66.2, 65.5, 64.5, 73.6, 76.4, 78.5, 79.2]
    removal += [81.4, 90.3, 93.1, 98.2, 97.3, 98.1, 97.3, 98.8, 96.9, 98.6]
    # Five conditions to predict. The last one's 0.65, ten times the others, is as published.
    return {
        "ozone": np.array([*dose, 1.42, 2.51, 3.21, 4.29, 5.24]),
        "uv254": np.array([*inlet, 0.086, 0.071, 0.107, 0.096, 0.65]),
        "removal": np.array([*removal, *[np.nan] * 5]),
    }


def _demand() -> Columns:
    """Two years of a town's daily electricity, and two more weeks with only their temperature."""
    days = np.arange("2022-01-01", "2024-01-15", dtype="datetime64[D]")
    count, draws = np.arange(len(days)), np.random.default_rng(_NOISE_SEED)

    def spells(size: float, memory: float) -> Column:
        return np.convolve(draws.normal(0, size, len(days)), memory**count)[: len(days)]

    temperature = (13 - 10 * np.cos(2 * np.pi * (count - 20) / 365.25) + spells(2.5, 0.7)).round(1)
    heating, cooling = np.maximum(14 - temperature, 0), np.maximum(temperature - 19, 0)
    demand = (400 + 7 * heating + 11 * cooling) * np.where(np.is_busday(days), 1, 0.86)
    demand = (demand + spells(5, 0.6)).round(1)
    demand[-14:] = np.nan
    return {"date": days, "temperature": temperature, "demand": demand}


def _bundled(loader: str, target: str, **options: bool) -> Columns:
    from sklearn import datasets

    bundle = getattr(datasets, loader)(**options)
    names = [
        name.removesuffix(" (cm)").removesuffix("_of_diluted_wines").replace(" ", "_")
        for name in map(str, bundle.feature_names)
    ]
    names = [name.replace("/", "_") for name in names]
    values = bundle.target
    if "target_names" in bundle:
        values = np.array(bundle.target_names.tolist(), dtype=object)[values]
    return dict(zip(names, bundle.data.T, strict=True)) | {target: values}


def _steps(first: int, last: int, rows: int) -> Column:
    # One division per point gives the very numbers that a person would type: 0.15, not 3 × 0.05.
    return (first * (rows - 1) + (last - first) * np.arange(rows)) / (rows - 1)


def _with_noise(values: Column, noise: float) -> Column:
    return values + noise * np.random.default_rng(_NOISE_SEED).standard_normal(len(values))


class BuiltIn(NamedTuple):
    columns: Callable[..., Columns]
    task: Task
    defaults: dict[str, float]  # of the settings that it takes


BUILT_IN = {
    "triangle": BuiltIn(_triangle, "regression", {"rows": 81}),
    "damped_sine": BuiltIn(_damped_sine, "regression", {}),
    "wave": BuiltIn(_wave, "regression", {}),
    "sawtooth": BuiltIn(_sawtooth, "regression", {"rows": 150, "noise": 0.0}),
    "surface": BuiltIn(_surface, "regression", {"rows": 400, "noise": 0.0}),
    "parity": BuiltIn(_parity, "classification", {"bits": 2}),
    "ozone": BuiltIn(_ozone, "regression", {}),
    "demand": BuiltIn(_demand, "regression", {}),
    "iris": BuiltIn(partial(_bundled, "load_iris", "species"), "classification", {}),
    "wine": BuiltIn(partial(_bundled, "load_wine", "cultivar"), "classification", {}),
    "breast_cancer": BuiltIn(
        partial(_bundled, "load_breast_cancer", "diagnosis"), "classification", {}
    ),
    "diabetes": BuiltIn(
        partial(_bundled, "load_diabetes", "progression", scaled=False), "regression", {}
    ),
}


def built_in_task(spec: DataSpec) -> Task | None:
    """None when the spec chooses a target of its own."""
    return None if spec.target else BUILT_IN[str(spec.name)].task


def built_in_columns(spec: DataSpec) -> Columns:
    if spec.name not in BUILT_IN:
        hint = suggest(spec.name or "", BUILT_IN)
        raise InputError(f"data: there is no built-in table named {spec.name}. {hint}")
    built_in = BUILT_IN[spec.name]
    given = {key: getattr(spec, key) for key in ("rows", "noise", "bits")}
    given = {key: value for key, value in given.items() if value is not None}
    for key in given.keys() - built_in.defaults.keys():
        raise InputError(f"data.{key} does not apply to the table {spec.name}.")
    for key, low, high in ("rows", _FEWEST_ROWS, _MOST_ROWS), ("bits", _FEWEST_BITS, _MOST_BITS):
        if not low <= given.get(key, low) <= high:
            raise InputError(
                f"data.{key} needs a value from {low} to {high:,}; found {given[key]}."
            )
    return built_in.columns(**built_in.defaults | given)
