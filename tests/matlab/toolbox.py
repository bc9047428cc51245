"""Networks laid out as MATLAB's toolbox saves them, and evaluated step by step as it does.

Matrices have a column for each sample. `release` is 2006 (no processing), 2008, 2011 or 2016.
"""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import scipy.io

TRANSFER = {
    "tansig": np.tanh,
    "logsig": lambda n: 1 / (1 + np.exp(-n)),
    "purelin": lambda n: n,
    "poslin": lambda n: np.maximum(n, 0),
    "softmax": lambda n: np.exp(n) / np.exp(n).sum(axis=0),
    "radbas": lambda n: np.exp(-(n**2)),
    "satlin": lambda n: np.clip(n, 0, 1),
    "satlins": lambda n: np.clip(n, -1, 1),
    "elliotsig": lambda n: n / (1 + abs(n)),
}
EMPTY = np.zeros((0, 0))


def cell(rows):
    array = np.empty((len(rows), len(rows[0])), dtype=object)
    for place in np.ndindex(array.shape):
        array[place] = rows[place[0]][place[1]]
    return array


def minmax(x):
    return np.column_stack([x.min(axis=1), x.max(axis=1)])


@dataclass
class Process:
    settings: dict
    apply: object
    reverse: object = None


def _linear(settings, origin, spread, base, width, release):
    flat = spread == 0
    gain = width / np.where(flat, 1, spread)
    if release > 2010:
        gain, origin = np.where(flat, 1, gain), np.where(flat, base, origin)
        settings["no_change"] = False
    if release > 2012:
        settings |= {"gain": gain, "xoffset": origin}
    settings |= {"xrows": len(origin), "yrows": len(origin)}
    return Process(
        settings, lambda x: (x - origin) * gain + base, lambda y: (y - base) / gain + origin
    )


def mapminmax(x, release=2016, ymin=-1.0):
    low, high = x.min(axis=1, keepdims=True), x.max(axis=1, keepdims=True)
    settings = {"name": "mapminmax", "xmin": low, "xmax": high, "ymin": ymin, "ymax": 1.0}
    return _linear(settings, low, high - low, ymin, 1 - ymin, release)


def mapstd(x, release=2016):
    mean, std = x.mean(axis=1, keepdims=True), x.std(axis=1, ddof=1, keepdims=True)
    settings = {"name": "mapstd", "xmean": mean, "xstd": std, "ymean": 0.0, "ystd": 1.0}
    return _linear(settings, mean, std, 0, 1, release)


def removeconstantrows(x, release=2016):
    keep, remove = np.flatnonzero(np.ptp(x, axis=1)), np.flatnonzero(np.ptp(x, axis=1) == 0)

    def reverse(y):
        whole = np.repeat(x[:, :1], y.shape[1], axis=1)
        whole[keep] = y
        return whole

    settings = {"name": "removeconstantrows", "xrows": len(x), "yrows": len(keep)}
    settings |= {"keep": keep + 1.0, "remove": remove + 1.0, "value": x[remove, :1]}
    return Process(settings, lambda new: new[keep], reverse)


def fixunknowns(x, release=2016):
    unknown = np.flatnonzero(np.isnan(x).any(axis=1)) + 1.0
    return Process({"name": "fixunknowns", "xrows": len(x), "unknown": unknown}, np.nan_to_num)


def processpca(x, release=2016):
    turn = np.linalg.svd(x, full_matrices=False)[0].T[:-1]
    settings = {"name": "processpca", "xrows": len(x), "yrows": len(turn), "transform": turn}
    return Process(settings, lambda new: turn @ new)


@dataclass
class Network:
    x: np.ndarray
    t: np.ndarray
    hidden: tuple = (4,)
    transfer: tuple = ("tansig", "purelin")
    before: tuple = (removeconstantrows, mapminmax)
    after: tuple = (removeconstantrows, mapminmax)
    release: int = 2016
    fields: dict = field(init=False)

    def __post_init__(self):
        entrance, self._before, inputs = self._side(self.x, self.before)
        exit_, self._after, outputs = self._side(self.t, self.after)
        rng, count = np.random.default_rng(3), len(self.transfer)
        sizes = pairwise((inputs, *self.hidden, outputs))
        self._layers = [(rng.normal(size=(m, n)), rng.normal(size=(m, 1))) for n, m in sizes]
        if self.release < 2007:
            entrance, exit_ = {"range": entrance["range"]}, {"size": outputs}
        link, places = {"delays": 0.0, "weightFcn": "dotprod"}, range(count)

        def chain(value):
            return cell([[value(i) if i == j + 1 else EMPTY for j in places] for i in places])

        self.fields = {
            "inputConnect": np.eye(count, 1, dtype=bool),
            "layerConnect": np.eye(count, k=-1, dtype=bool),
            "outputConnect": np.eye(1, count, count - 1, dtype=bool),
            "inputs": cell([[entrance]]),
            "layers": cell([[{"netInputFcn": "netsum", "transferFcn": f}] for f in self.transfer]),
            "outputs": cell([[*[EMPTY] * (count - 1), exit_]]),
            "inputWeights": cell([[EMPTY if i else dict(link)] for i in places]),
            "layerWeights": chain(lambda i: dict(link)),
            "trainFcn": "trainlm",
            "IW": cell([[EMPTY if i else self._layers[0][0]] for i in places]),
            "LW": chain(lambda i: self._layers[i][0]),
            "b": cell([[biases] for _, biases in self._layers]),
        }

    def _side(self, values, functions):
        side, steps = {"range": minmax(values)}, []
        for function in functions:
            steps.append(function(values, self.release))
            values = steps[-1].apply(values)
        side["processFcns"] = cell([[step.settings["name"] for step in steps]])
        side["processSettings"] = cell([[step.settings for step in steps]])
        return side, steps, len(values)

    def __call__(self, x):
        for step in self._before:
            x = step.apply(x)
        for name, (weights, biases) in zip(self.transfer, self._layers, strict=True):
            x = TRANSFER[name](weights @ x + biases)
        for step in reversed(self._after):
            x = step.reverse(x)
        return x

    def saved(self):
        record = np.empty((1, 1), dtype=[(name, object) for name in self.fields])
        for name, value in self.fields.items():
            record[0, 0][name] = value
        return scipy.io.matlab.MatlabObject(record, "network")


def save(name="net.mat", **variables):
    kinds = {Network: Network.saved, Process: lambda process: process.settings}
    scipy.io.savemat(name, {k: kinds.get(type(v), lambda v: v)(v) for k, v in variables.items()})
    return name


def samples(count=24, seed=0):
    """Three inputs and two targets, of very different sizes."""
    u = np.random.default_rng(seed).random((3, count))
    x = u * [[500], [0.2], [4]] + [[180], [0.2], [-3]]
    return x, np.array([900 * u[0] * u[1] + 20, u[2] - u[1] ** 2 + 3])
