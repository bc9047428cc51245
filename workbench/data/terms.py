"""Chooses the squares and products that `transform.terms=quadratic` adds."""

from itertools import combinations

from workbench import standalone
from workbench.arrays import BoolArray, FloatArray
from workbench.data.encoder import features_of
from workbench.documents import Features
from workbench.errors import InputError

MOST_TERMS = 2_000


def quadratic_terms(network: Features, training: standalone.Columns) -> list[list[int]]:
    """Pairs of places among the features: the squares first, then the products."""
    places = _numeric_places(network)
    if (count := len(places) * (len(places) + 1) // 2) > MOST_TERMS:
        raise InputError(
            f"transform.terms=quadratic would add {count:,} squares and products of "
            f"{len(places):,} inputs; the limit is {MOST_TERMS:,}. Reduce them first, as with "
            "transform.pca=10."
        )
    # On two levels a square only repeats the line, and would bend it at random between them.
    curved = has_middle_values(standalone.encode(network, training))
    squares = [[place, place] for place in places if curved[place]]
    return squares + [list(pair) for pair in combinations(places, 2)]


def _numeric_places(network: Features) -> list[int]:
    if pca := network["pca"]:
        return list(range(len(pca["components"])))
    places, start = [], 0
    for entry in network["inputs"]:
        if entry["kind"] != "word" and entry.get("trend", True) and not entry["constant"]:
            places.append(start)
        start += len(features_of(entry))
    return places


def has_middle_values(features: FloatArray) -> BoolArray:
    """For each feature, whether it has more than two levels."""
    return ((features > features.min(axis=0)) & (features < features.max(axis=0))).any(axis=0)
