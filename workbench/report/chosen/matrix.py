"""A matrix as shaded cells, drawn as shapes so that it stays sharp in print."""

import math

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.path import Path

from workbench.arrays import FloatArray

_SHADES = 41  # odd, so that the middle of the range has a shade of its own
_MOST_CELLS = 5_000
_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])


def draw_matrix(axes: Axes, matrix: FloatArray, colours: str, low: float, high: float) -> bool:
    """Cell (i, j) is centred on x = j and y = i, from the top down.

    Returns whether neighbours had to share a cell, which then shows the largest of them.
    """
    rows, columns = matrix.shape
    across = math.ceil(columns / max(math.isqrt(_MOST_CELLS), _MOST_CELLS // rows))
    down = math.ceil(rows / (_MOST_CELLS // math.ceil(columns / across)))
    padded = np.pad(np.nan_to_num(matrix), ((0, -rows % down), (0, -columns % across)))
    blocks = padded.reshape(len(padded) // down, down, -1, across)
    least, most = blocks.min(axis=(1, 3)), blocks.max(axis=(1, 3))
    shares = (np.where(most >= -least, most, least) - low) / (high - low)
    shades = np.rint(np.clip(shares, 0, 1) * (_SHADES - 1))
    used = np.unique(shades)
    # One path for each shade is much smaller and quicker than one for each cell.
    paths = []
    for shade in used:
        cells = (np.argwhere(shades == shade)[:, None, ::-1] + _CORNERS) * (across, down) - 0.5
        codes = np.tile([Path.MOVETO, *[Path.LINETO] * 3, Path.CLOSEPOLY], len(cells))
        paths.append(Path(cells.reshape(-1, 2), codes))
    faces = matplotlib.colormaps[colours](used / (_SHADES - 1))
    axes.add_collection(PathCollection(paths, facecolors=faces, linewidths=0), autolim=False)
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return down * across > 1
