"""Cuts each feature's range at its quantiles, for `transform.pieces`.

This is the piecewise linear encoding of Gorishniy, Rubachev and Babenko (2022). It lets a network
follow steps and bends in one input as readily as a tree does.
"""

import numpy as np

from workbench.arrays import FloatArray
from workbench.documents import Pieces


def fit_pieces(features: FloatArray, count: int) -> Pieces:
    """`features` are the training rows'. One with few distinct values gets fewer pieces."""
    pieces = Pieces(places=[], starts=[], ends=[], means=[])
    for place, values in enumerate(features.T):
        cuts = np.unique(np.quantile(values, np.linspace(0, 1, count + 1), method="inverted_cdf"))
        starts, ends = cuts[:-1], cuts[1:]
        pieces["places"] += [place] * len(starts)
        pieces["starts"] += starts.tolist()
        pieces["ends"] += ends.tolist()
        pieces["means"] += (
            ((values[:, None] - starts) / (ends - starts)).clip(0, 1).mean(0).tolist()
        )
    return pieces
