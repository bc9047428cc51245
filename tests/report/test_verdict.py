import numpy as np
import pytest

from tests.analysis.tables import near, runs_of, study_of
from workbench.analysis.choice import choose
from workbench.analysis.comparison import compare
from workbench.analysis.contests import contests_of
from workbench.report.verdict import verdict
from workbench.report.wording import goal_text, rounded


def said(*frames):
    contests = contests_of([study_of(*frames)])
    return "\n".join(verdict([compare(contest) for contest in contests], choose(contests)))


def test_a_clear_winner_comes_with_its_margin():
    text = said(runs_of("8", [1.0] * 10), runs_of("4", [2.0] * 10))
    assert text.startswith("2-8-1 wins with a typical validation MSE of 1")
    assert "The runner-up, 2-4-1, has 2" in text
    assert "p < 0.001" in text
    assert "No smaller network is shown to be as good." in text


def test_two_seeds_are_too_few_however_large_the_gap():
    text = said(runs_of("8", near(1, 2)), runs_of("4", near(100, 2)))
    assert text.startswith("Too few seeds to tell. 2-8-1 leads")
    assert "wins" not in text
    assert "interval" not in text


def test_as_good_needs_evidence_and_not_just_doubt():
    best, scattered = runs_of("8", near(1)), runs_of("2", np.geomspace(0.2, 7, 10))
    text = said(best, runs_of("4", near(1.03)), scattered, runs_of("1", near(5)))
    assert "The smallest network that is as good (within 10%) is 2-4-1" in text
    assert "may be as good is 2-2-1 (9 weights against 33), but the data cannot tell" in text
    assert "2-1-1 is clearly worse" in text


@pytest.mark.parametrize(
    ("level", "effect"), [(0.5, "helped"), (2, "did harm"), (1.001, "made no clear difference")]
)
def test_the_second_layer(level, effect):
    text = said(runs_of("9", near(1)), runs_of("4-4", near(level)))
    assert f"a second hidden layer {effect}: 2-4-4-1 (37 weights) against 2-9-1 (37)" in text


@pytest.mark.parametrize(
    ("test_mse", "r2", "finding"),
    [
        (1.2, 0.9, "network generalises"),
        (5.0, 0.5, "more closely"),
        (1.2, -0.1, "does not generalise"),
    ],
)
def test_generalisation(test_mse, r2, finding):
    assert finding in said(runs_of("4", near(1), test_mse=test_mse, test_r2=r2))


def test_failed_and_diverged_runs_are_counted():
    failed = runs_of("8", [np.nan] * 3).assign(status="FAILED")
    text = said(runs_of("4", near(1), stop=["diverged"] + ["epochs"] * 9), failed)
    assert "Of 13 runs, 1 diverged and 3 failed" in text
    assert "2-8-1, too often diverges or fails" in text


def test_each_version_of_a_table_has_its_own_verdict():
    text = said(
        runs_of("4", near(1), digest="old"), runs_of("4", near(2), digest="new").assign(started=1)
    )
    assert "Data table (version old): " in text
    assert "The chosen model is a run of “2-4-1 lm” (data table (version new))." in text


def test_numbers_have_three_significant_digits():
    assert [rounded(x) for x in (3_734_547.0, 0.000912345, 12.345)] == [
        "3,730,000",
        "0.000912",
        "12.3",
    ]
    assert [goal_text(x) for x in (1e-4, 2.439e-4, 0.002)] == ["1e-4", "2.439e-4", "0.002"]


def test_a_gap_that_only_the_correction_doubts_is_said_to_look_worse():
    level, luck = np.ones(4), np.array([0.8, 1.25, 0.9, 1.11])
    rivals = {"5": 1.01 * luck, "6": 1.02 * luck, "7": 1.5 * luck}
    text = said(runs_of("4", level), *(runs_of(size, errors) for size, errors in rivals.items()))
    assert "2-5-1 and 2-6-1 cannot be told apart from it. One more looks worse" in text


def test_a_configuration_that_two_studies_hold_is_credited_to_both():
    shared = runs_of("8", near(1))
    studies = [study_of(shared, name="a"), study_of(shared, runs_of("4", near(2)), name="b")]
    text = " ".join(verdict([compare(contest) for contest in contests_of(studies)], None))
    assert "2-8-1 in “a” (rank 1" in text
    assert "2-8-1 in “b” (rank 1" in text


def test_size_is_not_discussed_unless_it_was_swept():
    fewer = runs_of("4", near(3), data__inputs='["a"]', weights=13.0)
    assert "smaller" not in said(runs_of("4", near(1)), fewer)
