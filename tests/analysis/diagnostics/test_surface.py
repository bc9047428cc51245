import copy

import numpy as np
import pytest

from tests.analysis.diagnostics.networks import chosen_for, hill
from workbench.analysis.diagnostics.surface import error_surface
from workbench.model.ensemble import Member
from workbench.model.model import Model


def error_with(chosen, surface, weight, bias):
    network = chosen.model.members[0]
    layers = copy.deepcopy(network.layers)
    layers[0].weights[surface.neuron, surface.feature] = weight
    layers[0].biases[surface.neuron] = bias
    columns = chosen.columns(chosen.split.train)
    outputs = Model((Member(network.encoder, network.activations, layers),)).values(columns)
    return np.mean((outputs[:, 0] - columns["y"]) ** 2)


@pytest.mark.parametrize("hidden", [(), (4,), (4, 3)])
def test_heights_are_the_errors_of_the_edited_network_and_the_path_descends(hidden):
    chosen = chosen_for(hill(100), hidden)
    surface = error_surface(chosen)
    for up, across in (0, 0), (3, 37), (20, 20):
        expected = error_with(chosen, surface, surface.weights[across], surface.biases[up])
        assert surface.errors[up, across] == pytest.approx(expected)
    heights = [error_with(chosen, surface, *point) for point in surface.path]
    assert len(heights) > 3
    assert (np.diff(heights) < 1e-12).all()


def test_on_a_linear_model_the_path_ends_at_least_squares():
    chosen = chosen_for(hill(100))
    surface = error_surface(chosen)
    (layer,) = chosen.model.members[0].layers
    trained = [layer.weights[0, surface.feature], layer.biases[0]]
    assert surface.path[-1] == pytest.approx(trained, abs=0.01)
