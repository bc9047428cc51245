"""Random draws for compiled trainers: SplitMix64, started from the run's seed."""

import math

import numpy as np

from workbench.arrays import IntArray
from workbench.engine.native.compiler import inlined, kernel
from workbench.engine.network import Network


@kernel
def uniform(net: Network) -> float:
    """From 0 up to, but excluding, 1."""
    bits = np.uint64(net.random_state) + np.uint64(0x9E3779B97F4A7C15)
    net.random_state = np.int64(bits)  # type: ignore[assignment]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return float(bits >> np.uint64(11)) / 2.0**53


@kernel
def normal(net: Network) -> float:
    return math.sqrt(-2 * math.log(1 - uniform(net))) * math.cos(2 * math.pi * uniform(net))


@inlined
def below(net: Network, count: int) -> int:
    return int(uniform(net) * count)


@kernel
def shuffle(net: Network, order: IntArray, count: int) -> None:
    for i in range(count - 1, 0, -1):
        j = below(net, i + 1)
        order[i], order[j] = order[j], order[i]
