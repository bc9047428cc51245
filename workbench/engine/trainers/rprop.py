"""Resilient back-propagation."""

from typing import NamedTuple

import numpy as np

from workbench.arrays import FloatArray
from workbench.bounds import Positive
from workbench.engine.native.structs import Struct, copy_of, zeros
from workbench.engine.network import Network
from workbench.engine.objective import update_gradient
from workbench.engine.spec import Growth, Shrinkage
from workbench.engine.stop_reasons import GOING


class StepSizes(Struct):
    sizes: FloatArray
    last_signs: FloatArray


class Rprop(NamedTuple):
    """Each weight moves downhill by a size of its own, which grows while its slope keeps its sign.

    Riedmiller and Braun (1993), but no step is undone.
    """

    delta: Positive
    delta_increase: Growth
    delta_decrease: Shrinkage
    delta_max: Positive

    def start(self, net: Network) -> StepSizes:
        update_gradient(net)
        return StepSizes(
            sizes=copy_of(np.full(net.n_weights, self.delta)), last_signs=zeros(net.n_weights)
        )

    def step(self, state: StepSizes, net: Network) -> int:
        for i in range(net.n_weights):
            sign, size = np.sign(net.gradient[i]), state.sizes[i]
            agreement = sign * state.last_signs[i]
            size *= self.delta_increase if agreement > 0 else 1.0
            size *= self.delta_decrease if agreement < 0 else 1.0
            state.sizes[i], state.last_signs[i] = min(size, self.delta_max), sign
            net.weights[i] -= state.sizes[i] * sign
        update_gradient(net)
        return GOING


TRAINERS = {"rprop": Rprop}
