"""Chooses the squares and products that `transform.terms=quadratic` adds."""

from itertools import combinations

from workbench import standalone
from workbench.arrays import FloatArray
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
    features = standalone.encode(network, training)
    squares = [[place, place] for place in places if _shows_a_curve(features[:, place])]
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


def _shows_a_curve(values: FloatArray) -> bool:
    """On two levels a square only repeats the line, and would bend it at random between them."""
    return bool(((values > values.min()) & (values < values.max())).any())
