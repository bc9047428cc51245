import dataclasses

import numpy as np
import pytest

from tests.analysis.diagnostics.networks import chosen_for, plane
from workbench.analysis.diagnostics.importance import importances
from workbench.data.table import make_table


@pytest.mark.parametrize("pca", [None, 5])
def test_a_linear_model_loses_twice_each_terms_variance(pca):
    columns = plane()
    found = importances(chosen_for(columns, pca=pca)).iloc[0]
    variances = {"a": 9 / 12, "metal": 4 * 0.25 * 0.75, "b": 1 / 12, "c": 0}
    for name, variance in variances.items():
        assert found[name] == pytest.approx(2 * variance / columns["y"].var(), rel=0.12, abs=1e-9)
    assert list(found.index[2:]) == ["b", "c"]


@pytest.mark.parametrize(("pca", "terms"), [(3, None), (3, "quadratic"), (None, "quadratic")])
def test_it_equals_shuffling_the_column_and_predicting_again(pca, terms):
    chosen = chosen_for(plane(1100), hidden=(5, 3), pca=pca, terms=terms)
    columns = chosen.columns(np.concatenate([chosen.split.train, chosen.split.val]))
    order = np.random.default_rng(0).permutation(len(columns["y"]))

    def mse(rows):
        return np.mean((chosen.model.values(rows)[:, 0] - columns["y"]) ** 2)

    for name, found in importances(chosen).iloc[0].items():
        rise = mse(columns | {name: columns[name][order]}) - mse(columns)
        assert found == pytest.approx(rise / columns["y"].var())


def test_test_rows_play_no_part():
    chosen = chosen_for(plane(), hidden=(4,))
    spoilt = {name: column.copy() for name, column in chosen.table.columns.items()}
    spoilt["y"][chosen.split.test] = spoilt["a"][chosen.split.test] = 99
    other = dataclasses.replace(chosen, table=make_table(spoilt))
    assert importances(other).equals(importances(chosen))
