import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.model.examples import dataset, prepared
from workbench.data.splitting.split import Split


def test_each_piece_rises_across_its_own_stretch_and_is_flat_beyond():
    ready = prepared(dataset({"x": [0, 1, 2, 10], "y": [1, 2, 3, 4]}), pieces=2)
    assert ready.encoder.feature_names == ("piece 1: x", "piece 2: x")
    features = ready.encoder.encode({"x": np.array([-5, 0, 0.5, 1, 5.5, 10, 99])})
    expected = [[0, 0], [0, 0], [0.5, 0], [1, 0], [1, 0.5], [1, 1], [1, 1]]
    np.testing.assert_allclose(features - features[0], expected, atol=1e-12)
    np.testing.assert_allclose(ready.problem.inputs.mean(axis=0), 0, atol=1e-12)


def test_words_and_constant_inputs_get_no_more_pieces_than_they_have_values():
    columns = {"w": ["a", "b", "a", "b"], "c": [1, 1, 1, 1], "y": [1, 2, 3, 4]}
    names = prepared(dataset(columns), pieces=8).encoder.feature_names
    assert names == ("piece 1: w=a", "piece 1: w=b")


@given(st.integers(0, 1000), st.integers(2, 9))
def test_held_out_rows_move_no_cut(seed, count):
    x = np.random.default_rng(seed).normal(size=30)
    split = Split(np.arange(20), np.arange(20, 25), np.arange(25, 30))
    changed = np.concatenate([x[:20], 100 * x[20:]])
    first, second = (
        prepared(dataset({"x": own, "y": np.arange(30)}), split, pieces=count)
        for own in (x, changed)
    )
    assert first.encoder.document == second.encoder.document
