import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu
from sklearn import metrics

from workbench.analysis.diagnostics.chosen import Part
from workbench.analysis.diagnostics.classes import confusion
from workbench.metrics import class_curves
from workbench.report.chosen.sample_size import sample_rules


@given(st.integers(0, 1000))
def test_confusion_and_roc_match_independent_answers(seed):
    generator = np.random.default_rng(seed)
    truth = generator.permutation(np.arange(30) % 3)
    outputs = generator.random((30, 3)).round(1)  # with ties
    part = Part(np.arange(30), np.eye(3)[truth], outputs)
    assert (confusion(part) == metrics.confusion_matrix(truth, outputs.argmax(axis=1))).all()
    wins = mannwhitneyu(outputs[truth == 1, 1], outputs[truth != 1, 1]).statistic
    assert class_curves(part.actual, outputs, 1).roc_area == pytest.approx(wins / (10 * 20))


def test_a_class_that_training_never_saw_is_no_hit_and_an_absent_one_has_no_curve():
    part = Part(np.arange(2), np.array([[1.0, 0], [0, 0]]), np.array([[0.9, 0.1], [0.8, 0.2]]))
    assert confusion(part).tolist() == [[1, 0], [0, 0]]
    assert class_curves(part.actual, part.outputs, 1) is None


def test_the_rows_that_the_classic_ozone_network_would_need():
    assert [rule.rows_needed for rule in sample_rules(2, 12, 121)] == [4, 14, 122, 242, 605, 1210]
