"""Finding the rows that belong together. Only inputs and identifiers are looked at."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from workbench.arrays import FloatArray, IntArray
from workbench.data.screening import robust_scores
from workbench.data.table import Column, Dataset, holds_words

FEWEST_GROUPS = 5

_FEWEST_ROWS_FOR_NEAR = 16
_MOST_REPLICATES = 60
_MOST_DISTANCES = 20_000_000
_FEWEST_PROBES, _MOST_PROBES = 40, 400
# In interquartile ranges of each input: replicates lie closer together than this.
_FURTHEST_REPLICATE = 0.3
# The factor of a jump in distance, and the least share of the rows that must show it.
_JUMPS = {1.6: 0.8, 2: 0.7, 3: 0.5, 6: 0.4, 20: 0.2}
_MOST_DIMENSIONS = 4
_LEAST_CHANCE = 0.05
_FEWEST_CLUSTERS = 10
_WIDEST_CLUSTER = 0.6
_SURE = 4.0  # standard errors


def codes(column: Column) -> IntArray:
    """Equal for equal cells. An empty cell is like no other."""
    found, distinct = pd.factorize(column)
    return np.where(found < 0, len(distinct) + np.arange(len(found)), found)


def count(groups: IntArray) -> int:
    return len(pd.unique(groups))


def equal_rows(columns: Sequence[Column]) -> IntArray:
    groups = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        groups, distinct = pd.factorize(groups * (len(groups) + 1) + pd.factorize(column)[0] + 1)
        if len(distinct) == len(groups):
            break
    return groups


def joined(first: IntArray, second: IntArray) -> IntArray:
    """The finest groups that break up neither."""
    if count(second) == len(second):
        return first
    return _components(len(first), np.hstack([_links(first), _links(second)]))


def _links(groups: IntArray) -> IntArray:
    _, firsts, group = np.unique(groups, return_index=True, return_inverse=True)
    return np.array([np.arange(len(groups)), firsts[group]])


def _components(size: int, links: IntArray) -> IntArray:
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(links.shape[1], bool), tuple(links)), shape=(size, size))
    return csgraph.connected_components(graph, directed=False)[1].astype(np.int64)


def repeating_identifier(dataset: Dataset, rows: IntArray) -> str | None:
    """Of several, the finest, unless each of its groups lies within one of a coarser one."""
    groups = {name: codes(dataset.table.columns[name][rows]) for name in dataset.identifiers}
    sizes = {name: size for name in groups if 1 < (size := count(groups[name])) < len(rows)}
    chosen = ""
    for name in sorted(sizes, key=lambda name: -sizes[name]):
        nests = chosen and count(equal_rows([groups[chosen], groups[name]])) == sizes[chosen]
        # A stray repeat among row labels says less than any column that repeats throughout.
        stray = chosen and sizes[chosen] > 0.9 * len(rows)
        if not chosen or ((nests or stray) and sizes[name] >= FEWEST_GROUPS):
            chosen = name
    return chosen or None


def replicates(columns: Sequence[Column]) -> tuple[IntArray, bool]:
    """Groups of rows with equal inputs, and whether nearly equal ones had to be joined too."""
    groups = equal_rows(columns)
    firsts = np.unique(groups, return_index=True)[1]
    numbers = [column[firsts] for column in columns if not holds_words(column)]
    if not numbers or len(firsts) < _FEWEST_ROWS_FOR_NEAR:
        return groups, False
    points = np.column_stack([robust_scores(column) for column in numbers])
    points /= np.sqrt(points.shape[1])
    if words := [column[firsts] for column in columns if holds_words(column)]:
        points = np.column_stack([points, equal_rows(words)])
    radius = _replicate_radius(points)
    if radius is None:
        return groups, False
    from scipy.spatial import KDTree

    distances, nearest = KDTree(points).query(points, _MOST_REPLICATES, distance_upper_bound=radius)
    near = np.isfinite(distances)
    clusters = _components(len(points), np.array([np.nonzero(near)[0], nearest[near]]))
    # A series of small steps along one input, as a design has, is no set of replicates.
    frame = pd.DataFrame(points).groupby(clusters)
    extents = (frame.transform("max") - frame.transform("min")).max(axis=1) * np.sqrt(len(numbers))
    if count(clusters) < _FEWEST_CLUSTERS or extents[extents > 0].median() > _WIDEST_CLUSTER:
        return groups, False
    return clusters[groups], True


def _replicate_radius(points: FloatArray) -> float | None:
    """A distance that parts replicates from other rows, if the table has such replicates.

    A replicate has a few very near neighbours and then a jump to the next. Among independent
    rows that fill m dimensions, a jump by a factor J after j neighbours has the chance J^(−m·j).
    """
    probes = int(np.clip(_MOST_DISTANCES // points.size, _FEWEST_PROBES, _MOST_PROBES))
    chosen = np.random.default_rng(0).permutation(len(points))[:probes]
    most = min(_MOST_REPLICATES, len(points) // FEWEST_GROUPS)
    lengths = np.einsum("ij,ij->i", points, points)
    nearest = np.empty((len(chosen), most + 1))
    for own, row in zip(nearest, chosen, strict=True):
        squares = lengths - 2 * (points @ points[row]) + lengths[row]
        own[:] = np.sort(np.partition(squares, most + 1)[: most + 2])[1:]
    nearest = np.sqrt(np.maximum(nearest, 1e-14))
    ranks, ratios = np.arange(1, most + 1), nearest[:, 1:] / nearest[:, :-1]
    # Of the first three ranks, the replicates' own jump spoils at most one.
    usual = np.median(np.median(ranks[:3] * np.log(ratios[:, :3]), axis=0))
    dimensions = np.clip(
        0.8 * np.log(2) / max(usual, 1e-9), 1, min(points.shape[1], _MOST_DIMENSIONS)
    )
    jumps = np.where(nearest[:, :-1] < _FURTHEST_REPLICATE, ratios, 1)
    # Early jumps come easily by chance, so a later one counts for more.
    last = (np.log(jumps) * np.sqrt(ranks)).argmax(axis=1)
    within, beyond = (nearest[np.arange(len(chosen)), last + step] for step in (0, 1))
    for factor, least in _JUMPS.items():
        marked = jumps.max(axis=1) > factor
        chance = max(1 - np.prod(1 - factor ** (-dimensions * ranks)), _LEAST_CHANCE)
        # Neighbours jump together, which halves the number of independent probes.
        doubt = np.sqrt(2 * chance * (1 - chance) / len(chosen))
        if marked.mean() > max(least, chance + _SURE * doubt):
            typical = np.sqrt(np.median(within[marked]) * np.median(beyond[marked]))
            return float(min(typical, 3 * np.median(within[marked]), _FURTHEST_REPLICATE))
    return None
