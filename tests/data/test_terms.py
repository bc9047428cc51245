import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.model.examples import dataset, prepared
from workbench.data.spec import TransformSpec
from workbench.errors import InputError


def test_only_numbers_that_vary_get_terms_and_two_levels_get_no_square():
    columns = {
        "metal": ["tin", "iron", "tin", "iron"],
        "A": [0, 1, 3, 4],
        "steady": [5, 5, 5, 5],
        "B": [10, 20, 20, 10],
        "y": [1, 2, 4, 3],
    }
    ready = prepared(dataset(columns), terms="quadratic")
    assert ready.encoder.feature_names[2:] == ("A", "steady", "B", "A²", "A × B")
    assert_allclose(ready.problem.inputs[:, 5:], [[1, 1], [0.25, -0.5], [0.25, 0.5], [1, -1]])


def test_hundreds_of_inputs_are_refused_unless_reduced():
    values = np.random.default_rng(0).normal(size=(301, 20))
    data = dataset({"y": values[0]} | {f"x{k}": row for k, row in enumerate(values[1:])})
    with pytest.raises(InputError, match="45,150 squares and products of 300 inputs"):
        prepared(data, terms="quadratic")
    names = prepared(data, terms="quadratic", pca=2).encoder.feature_names
    assert names == ("PC1", "PC2", "PC1²", "PC2²", "PC1 × PC2")


def test_none_is_the_same_as_unset():
    assert TransformSpec(terms="none") == TransformSpec()
