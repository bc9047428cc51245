"""Checks the parts of a model.json that only a forecast has. Each fault is a ValueError."""

import math
from collections.abc import Iterable, Sequence

from workbench.data.spec import MOST_LAG, MOST_STEPS
from workbench.documents import Bands, Clock, Encoding, Recipe
from workbench.standalone import TRANSFORMS
from workbench.standalone_steps import cycle_names
from workbench.standalone_times import PART_FORMS

_SHARED = ("target", "time", "time_parts", "series", "clock", "horizon", "known", "past_only")


def _require(holds: object, part: str) -> None:
    if not holds:
        raise ValueError(f"its forecast has unusable {part}")


def _finite(numbers: Iterable[float]) -> bool:
    return all(map(math.isfinite, numbers))


def _are_lags(lags: Sequence[int], weights: Sequence[float], lowest: int) -> bool:
    whole = all(type(lag) is int and lowest <= lag <= MOST_LAG for lag in lags)
    return whole and 0 < len(lags) == len(weights) and _finite(weights)


def _check_clock(clock: Clock) -> None:
    _require(clock["unit"] in ("rows", "numbers", "seconds", "months"), "times")
    _require(_finite([clock["start"], clock["step"], clock["day"]]) and clock["step"] > 0, "times")
    _require(all(type(slot) is int for slot in clock["slots"]), "times")


def _check_recipe(recipe: Recipe, inputs: set[str]) -> None:
    _check_clock(recipe["clock"])
    _require({"date", *PART_FORMS}.issuperset(recipe.get("time_parts", {}).values()), "times")
    _require(type(recipe["horizon"]) is int and 0 < recipe["horizon"] <= MOST_STEPS, "horizon")
    _require(type(recipe["history"]) is int, "lags")
    kinds = recipe["known"] | recipe["past_only"] | {recipe["target"]: "number"}
    _require(set(kinds.values()) <= {"number", "word"}, "inputs")
    numbers = [recipe["shift"], recipe["floor"], recipe["reach"], recipe["share"]]
    _require(recipe["transform"] in TRANSFORMS and _finite(numbers) and numbers[-1] > 0, "scaling")
    flags = (recipe["adjusted"], recipe["changes"], recipe["stops_at_zero"])
    _require(all(type(flag) is bool for flag in flags), "scaling")
    _require(all(0 < p < math.inf for p in (*recipe["seasons"], *recipe["cycles"])), "seasons")
    for scaling in recipe["usual"], *recipe["scalings"].values():
        _require(_finite([scaling["level"], scaling["scale"]]) and scaling["scale"], "scaling")
        _require(len(scaling["profiles"]) == len(recipe["seasons"]), "seasons")
        _require(all(own and _finite(own) for own in scaling["profiles"]), "seasons")
        for day in scaling["holidays"]:
            numbers = [day["month"], day["first"], day["last"], *day["weekdays"], day["effect"]]
            _require(_finite(numbers), "holidays")
    for name, effect in recipe["effects"].items():
        knots, values = effect["knots"], effect["values"]
        rising = 1 < len(knots) == len(values) and knots == sorted(set(knots))
        _require(
            rising and _finite(knots + values) and recipe["known"][name] == "number", "effects"
        )
    for feature in recipe["features"]:
        lowest = int(feature["column"] not in recipe["known"])
        _require(_are_lags(feature["lags"], feature["weights"] or feature["lags"], lowest), "lags")
    for own in recipe["continuations"].values():
        _require(_are_lags(own["lags"], own["weights"], 1) and len(own["range"]) == 2, "lags")
        _require(_finite([own["mean"], *own["range"]]), "lags")
    columns = {feature["column"] for feature in recipe["features"]}
    _require(recipe["target"] in columns and columns <= kinds.keys(), "lags")
    made = {feature["name"] for feature in recipe["features"]}
    _require(inputs == made.union(*map(cycle_names, recipe["cycles"])), "lags")


def check_forecast(networks: Sequence[Encoding], bands: Bands | None) -> None:
    if bands is None and not any("forecast" in network for network in networks):
        return
    first = networks[0]["forecast"]
    for network in networks:
        recipe = network["forecast"]
        _check_recipe(recipe, {entry["name"] for entry in network["inputs"]})
        _require(network["targets"] == [recipe["target"]] and not network["classes"], "targets")
        _require(all(recipe.get(key) == first.get(key) for key in _SHARED), "members")
    if bands is not None:
        numbers = [*bands["half_widths"], *bands["scales"].values(), bands["usual_scale"]]
        _require(len(bands["half_widths"]) == first["horizon"], "bands")
        _require(_finite([*numbers, bands["floor"]]) and 0 < bands["coverage"] < 1, "bands")
        _require(bands["transform"] in TRANSFORMS and type(bands["stops_at_zero"]) is bool, "bands")
