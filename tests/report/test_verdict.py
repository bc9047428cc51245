import numpy as np
import pytest

from tests.analysis.tables import chosen, contests, near, runs_of, study_of
from workbench.analysis.comparison import Comparison, compare
from workbench.analysis.estimate import against_best
from workbench.analysis.findings import ChosenModel, Findings, from_json, to_json
from workbench.analysis.ranking import rankings
from workbench.report.verdict import verdict
from workbench.report.wording import rounded
from workbench.run.labels import goal_text


def on_seeds(contest):
    """As if the rows added no luck, so that a test can set the whole of it."""
    contrasts = against_best([entry.estimate for entry in contest.entries])
    return Comparison(contest, dict(zip(contest.entries, contrasts, strict=True)), None, True)


def said_of(*studies, compare=on_seeds):
    found = rankings([compare(contest) for contest in contests(*studies)])
    run_id = chosen(studies[0])
    findings = Findings(run_id and ChosenModel(run_id, found[0].best.label), rankings=found)
    return "\n".join(verdict(from_json(Findings, to_json(findings))).lines)


def said(*frames):
    return said_of(study_of(*frames))


def test_without_row_losses_the_seeds_alone_name_no_winner():
    text = said_of(study_of(runs_of("8", near(1)), runs_of("4", near(2))), compare=compare)
    assert text.startswith("“2-8-1 lm” leads, but that may be chance.")
    assert "No winner can be named without the table" in text


def test_two_networks_that_both_diverged_are_not_called_alike():
    wild = [runs_of(hidden, near(1), stop="diverged") for hidden in ("9", "4-4")]
    assert "second hidden layer" not in said(*wild, runs_of("2", near(1)))


def test_a_clear_winner_comes_with_its_margin():
    text = said(runs_of("8", [1.0] * 10), runs_of("4", [2.0] * 10))
    assert text.startswith("“2-8-1 lm” wins.\n")
    assert "“2-8-1 lm” wins with a typical validation MSE of 1" in text
    assert "The runner-up, “2-4-1 lm”, has 2" in text
    assert "p < 0.001" in text
    assert "No smaller network is shown to be as good." in text


def test_two_seeds_are_too_few_however_large_the_gap():
    text = said(runs_of("8", near(1, 2)), runs_of("4", near(100, 2)))
    assert "Too few seeds to tell. “2-8-1 lm” leads" in text
    assert "wins" not in text
    assert "interval" not in text


def test_as_good_needs_evidence_and_not_just_doubt():
    best, scattered = runs_of("8", near(1)), runs_of("2", np.geomspace(0.2, 7, 10))
    text = said(best, runs_of("4", near(1.03)), scattered, runs_of("1", near(5)))
    assert "The smallest network that is as good (within 10%) is “2-4-1 lm”" in text
    assert "may be as good is “2-2-1 lm” (9 weights against 33), but the data cannot tell" in text
    assert "“2-1-1 lm” is clearly worse" in text


@pytest.mark.parametrize(
    ("level", "effect"), [(0.5, "helped"), (2, "did harm"), (1.001, "made no clear difference")]
)
def test_the_second_layer(level, effect):
    text = said(runs_of("9", near(1)), runs_of("4-4", near(level)))
    assert (
        f"a second hidden layer {effect}: “2-4-4-1 lm” (37 weights) against “2-9-1 lm” (37)" in text
    )


def test_failed_and_diverged_runs_are_counted():
    failed = runs_of("8", [np.nan] * 3).assign(status="FAILED")
    text = said(runs_of("4", near(1), stop=["diverged"] + ["epochs"] * 9), failed)
    assert "Of 13 runs, 1 diverged and 3 failed" in text
    assert "“2-8-1 lm”, too often diverges or fails" in text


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
    assert "“2-5-1 lm” and “2-6-1 lm” cannot be told apart from it. One more looks worse" in text


def test_a_configuration_that_two_studies_hold_is_credited_to_both():
    shared = runs_of("8", near(1))
    studies = [study_of(shared, name="a"), study_of(shared, runs_of("4", near(2)), name="b")]
    text = said_of(*studies)
    assert "“2-8-1 lm” in “a” (rank 1" in text
    assert "“2-8-1 lm” in “b” (rank 1" in text


def test_size_is_not_discussed_unless_it_was_swept():
    fewer = runs_of("4", near(3), data__inputs='["a"]', weights=13.0)
    assert "smaller" not in said(runs_of("4", near(1)), fewer)
