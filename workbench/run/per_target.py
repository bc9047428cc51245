"""One network for each target, joined side by side into a single network."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from workbench.arrays import FloatArray
from workbench.engine.problem import Layer, Problem, Trained


def single_target(problem: Problem, target: int) -> Problem:
    one = slice(target, target + 1)
    units = problem.units
    return dataclasses.replace(
        problem,
        targets=np.ascontiguousarray(problem.targets[:, one]),
        units=dataclasses.replace(
            units,
            scale=units.scale[one],
            offset=units.offset[one],
            error_weight=units.error_weight[one],
        ),
    )


def _side_by_side(layers: Sequence[Layer], *, shared_inputs: bool) -> Layer:
    from scipy.linalg import block_diag

    blocks = [layer.weights for layer in layers]
    weights = np.vstack(blocks) if shared_inputs else block_diag(*blocks)
    return Layer(weights, np.concatenate([layer.biases for layer in layers]))


def joined(parts: Sequence[Trained]) -> Trained:
    """A network that stopped early holds its last errors while the others go on."""
    longest = max(parts, key=lambda part: (part.stop_reason == "diverged", part.epochs))
    epochs = np.arange(max(part.epochs for part in parts) + 1)

    def history(key: str) -> FloatArray:
        values = np.array([part.history[key].take(epochs, mode="clip") for part in parts])
        if key == "gradient":
            return np.asarray(np.linalg.norm(values, axis=0))
        return values.sum(axis=0) if key in ("seconds", "effective_parameters") else values.mean(0)

    depths = enumerate(zip(*(part.layers for part in parts), strict=True))
    return Trained(
        layers=[_side_by_side(layers, shared_inputs=depth == 0) for depth, layers in depths],
        outputs=np.hstack([part.outputs for part in parts]),
        history={key: history(key) for key in longest.history},
        stop_reason=longest.stop_reason,
        best_epoch=max(part.best_epoch for part in parts),
        val_optimism=float(np.mean([part.val_optimism for part in parts])),
        threads=max(part.threads for part in parts),
    )
