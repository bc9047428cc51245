"""The layer sizes of the networks that a run trains."""

from workbench.engine.problem import Problem
from workbench.engine.spec import NetworkSpec


def layer_sizes(network: NetworkSpec, problem: Problem) -> tuple[int, ...]:
    """Inputs, hidden nodes and outputs of one network."""
    outputs = 1 if network.per_target else problem.targets.shape[1]
    return (problem.inputs.shape[1], *network.hidden, outputs)
