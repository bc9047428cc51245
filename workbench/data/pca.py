"""Principal components of the scaled training features."""

import numpy as np

from workbench.arrays import FloatArray
from workbench.data.scaling import fit_scaling
from workbench.documents import Pca
from workbench.errors import InputError

# A direction with less spread than this, beside the first, holds only rounding error.
_NEGLIGIBLE = 1e-10


def fit_pca(features: FloatArray, wanted: float, scaling: str) -> Pca:
    """Keep `wanted` components, or below 1 that share of the variance, and scale their scores."""
    if wanted >= 1 and wanted != int(wanted):
        raise InputError(
            f"transform.pca needs a whole number of components or a share below 1; found {wanted}."
        )
    if wanted > features.shape[1]:
        raise InputError(
            f"transform.pca asks for {wanted:g} components of only {features.shape[1]} inputs."
        )
    if not np.ptp(features, axis=0).any():
        raise InputError("transform.pca needs inputs that vary on the training rows.")
    mean = features.mean(axis=0)
    centred = features - mean
    # The triangular factor has the same components, and at most as many rows as columns.
    _, spreads, directions = np.linalg.svd(np.linalg.qr(centred, mode="r"), full_matrices=False)
    variances = np.square(spreads / spreads[0])
    shares = np.cumsum(variances) / variances.sum()
    count = int(wanted) if wanted >= 1 else int(np.searchsorted(shares, wanted)) + 1
    rank = min(len(features) - 1, int(np.sum(spreads > _NEGLIGIBLE * spreads[0])))
    components = directions[: min(count, rank)]
    # Either sign is a solution. The first of the large loadings decides, as two may tie exactly.
    sizes = np.abs(components)
    leading = np.argmax(sizes > (1 - 1e-6) * sizes.max(axis=1, keepdims=True), axis=1)
    components = components * np.sign(np.take_along_axis(components, leading[:, None], axis=1))
    offsets, scales = zip(*(fit_scaling(s, scaling) for s in components @ centred.T), strict=True)
    return {
        "mean": mean.tolist(),
        "components": components.tolist(),
        "offset": list(offsets),
        "scale": list(scales),
        "variance_kept": float(shares[len(components) - 1]),
    }
