import numpy as np
import pytest

from tests.engine.plain_network import flatten
from tests.engine.problems import problem, surface
from workbench.engine.initial import initial_layers
from workbench.engine.spec import InitSpec

NAMES = ["nguyen_widrow", "uniform", "balanced", "glorot"]


def draw(name, task=None, hidden=(40,), activation="tansig", seed=0, **options):
    task = task or surface()
    sizes, activations = (
        (task.inputs.shape[1], *hidden, 1),
        (*[activation] * len(hidden), "purelin"),
    )
    return initial_layers(InitSpec(name, **options), sizes, activations, task, seed)


@pytest.mark.parametrize("name", NAMES)
def test_the_seed_decides_the_weights(name):
    first, again, other = (flatten(draw(name, hidden=(5, 4), seed=seed)) for seed in (0, 0, 1))
    assert len(first) == 15 + 24 + 5
    assert (first == again).all()
    assert (first != other).any()


@pytest.mark.parametrize(
    ("activation", "half_width"), [("tansig", 2), ("logsig", 4), ("bipolar", 4)]
)
def test_nguyen_widrow_spreads_the_neurons_over_the_training_rows(activation, half_width):
    task = problem([[0, 7, -30], [4, 7, 10], [999, 999, 999]], [0, 1, 2], n_test=1)
    (weights, biases), _ = draw("nguyen_widrow", task, (9,), activation)
    length = 0.7 * half_width * 9 ** (1 / 2)
    assert not weights[:, 1].any()
    assert np.linalg.norm(weights * [2, 0, 20], axis=1) == pytest.approx(length)
    at_centre = weights @ [2, 7, -10] + biases
    assert at_centre == pytest.approx(length * np.linspace(-1, 1, 9) * np.sign(weights[:, 0]))


def test_a_later_layer_spans_the_previous_activations_range():
    _, (weights, biases), _ = draw("nguyen_widrow", hidden=(3, 1), activation="logsig")
    assert np.linalg.norm(weights / 2) == pytest.approx(0.7 * 4)
    assert weights.sum() / 2 + biases.item() == pytest.approx(0)


def test_uniform_fills_its_range():
    assert 0.28 < np.abs(flatten(draw("uniform", range=0.3))).max() <= 0.3


def test_glorot_scales_by_the_layers_size():
    (weights, biases), _ = draw("glorot")
    assert 0.9 < np.abs(weights).max() / np.sqrt(6 / 42) <= 1
    assert not biases.any()


def test_balanced_has_small_hidden_weights_and_equally_many_of_each_sign_above():
    hidden, output = draw("balanced")
    assert np.abs(hidden.weights).max() <= 0.1
    assert sorted(output.weights[0]) == [-1] * 20 + [1] * 20
