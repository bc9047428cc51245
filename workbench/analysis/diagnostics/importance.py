"""Permutation importance (Breiman, 2001): how much worse a network gets without each input."""

import numpy as np
import pandas as pd

from workbench import standalone
from workbench.analysis.diagnostics.chosen import Chosen, Peer, evenly
from workbench.analysis.diagnostics.first_layer import first_sums, neuron_count, squared_errors
from workbench.arrays import FloatArray
from workbench.data.encoder import features_of
from workbench.model.ensemble import Member

_FEWEST_ROWS, _MOST_ROWS = 40, 1_000
_MOST_ACTIVATIONS = 600_000  # per network; bounds time and memory on wide tables


def importances(chosen: Chosen) -> pd.DataFrame:
    """The rise in MSE over the target's variance, by peer (rows) and input, largest first.

    Each peer is scored on its own training and validation rows.
    """
    frame = pd.DataFrame([_rises(chosen, peer) for peer in chosen.peers]).fillna(0.0)
    return frame[frame.median().sort_values(ascending=False, kind="stable").index]


def _rises(chosen: Chosen, peer: Peer) -> dict[str, float]:
    network, encoder = peer.network, peer.network.encoder
    per_row = len(encoder.input_names) * neuron_count(network)
    count = int(np.clip(_MOST_ACTIVATIONS // per_row, _FEWEST_ROWS, _MOST_ROWS))
    known = evenly(np.concatenate([peer.split.train, peer.split.val]), count)
    # Repeating a small table averages over many shuffles.
    columns = chosen.columns(np.tile(known, count // len(known)))
    actual = encoder.actual(columns)
    sums = first_sums(network, encoder.encode(columns))
    features = standalone.input_features(encoder.document["inputs"], columns)
    change = np.random.default_rng(0).permutation(features) - features
    is_curved = encoder.document.keys() & {"terms", "pieces"}
    weights = None if is_curved else _weights_before_pca(network)

    def shuffled_sums(own: slice) -> FloatArray:
        if weights is not None:
            return sums + change[:, own] @ weights[own]
        # Squares, products and pieces are not linear in an input, so they are computed again.
        shuffled = features.copy()
        shuffled[:, own] += change[:, own]
        return first_sums(network, standalone.derived_features(encoder.document, shuffled))

    variances = actual.var(axis=0)
    shares = np.divide(1, variances, out=np.zeros_like(variances), where=variances > 0)
    base = squared_errors(network, sums[None], actual)[0]
    rises, start = {}, 0
    for entry in encoder.document["inputs"]:
        own = slice(start, start + len(features_of(entry)))
        rise = squared_errors(network, shuffled_sums(own)[None], actual)[0] - base
        rises[entry["name"]], start = float(rise @ shares) / len(shares), own.stop
    return rises


def _weights_before_pca(network: Member) -> FloatArray:
    """(features before any PCA, first-layer neurons)"""
    weights = network.layers[0].weights.T
    if pca := network.encoder.document["pca"]:
        return (np.asarray(pca["components"]).T / pca["scale"]) @ weights
    return weights
