import numpy as np
import pytest

from tests.analysis.tables import chosen, contests, near, runs_of, study_of
from workbench.analysis import axes
from workbench.analysis.criterion import Criterion
from workbench.analysis.pairs import depth_pairs, left_out_inputs
from workbench.run import names

FITTING = {"split": "none", "val_rows": np.nan, "val_mse": np.nan}


def ranked(*frames):
    (contest,) = contests(study_of(*frames))
    return [entry.label for entry in contest.entries]


def test_test_errors_change_neither_order_nor_choice():
    def study(first, second):
        return runs_of("4", [2, 1, 3], test_mse=first), runs_of("8", [2, 1, 3], test_mse=second)

    for frames in (study([1, 9, 1], 0.1), study([0.1, 0.2, 0.01], 9.0)):
        assert ranked(*frames) == ["2-4-1 lm", "2-8-1 lm"]
        assert chosen(study_of(*frames)) == frames[0]["run_id"][1]


def test_the_flattery_of_the_best_epoch_is_taken_back():
    stopped = runs_of("4", near(1.0), val_optimism=0.2)
    assert ranked(stopped, runs_of("4", near(1.1), trainer="br", val_optimism=0.0)) == [
        "2-4-1 br",
        "2-4-1 lm",
    ]


def test_a_diverged_run_counts_as_worst_even_with_a_fine_best_epoch():
    wild = runs_of("8", near(0.1), stop=["diverged"] * 4 + ["epochs"] * 6)
    assert ranked(wild, runs_of("4", near(1.0))) == ["2-4-1 lm", "2-8-1 lm"]
    assert chosen(study_of(runs_of("8", near(0.1), stop="diverged"))) is None


def test_other_data_or_targets_are_never_ranked_together():
    old = runs_of("4", near(0.1), digest="old")
    new = runs_of("4", near(1.0), digest="new").assign(started=2)
    other = runs_of("4", near(0.5), digest="new", data__target='["z"]').assign(started=1)
    study = study_of(old, new, other)
    assert [len(contest.runs) for contest in contests(study)] == [10, 10, 10]
    assert chosen(study) in set(new["run_id"])


def test_a_run_in_two_studies_counts_once():
    first, second = study_of(runs_of("4", near(1, 5))), study_of(runs_of("4", near(1, 8)), name="b")
    assert len(contests(first, second)[0].runs) == 8


@pytest.mark.parametrize(
    ("columns", "rank_by", "expected"),
    [
        ({}, "auto", Criterion("val", "mse")),
        ({}, "train_error", Criterion("train", "mse")),
        ({}, "epochs", Criterion("val", "mse")),
        ({"stop__goal": "0.1", "stop": "goal"}, "auto", Criterion("val", "mse")),
        ({"stop__goal": "0.1", "stop": "goal"}, "epochs", Criterion("train", "mse", "epochs")),
        (FITTING, "auto", Criterion("train", "mse")),
        (FITTING | {"stop__goal": "0.1"}, "auto", Criterion("train", "mse")),
        (
            FITTING | {"stop__goal": "0.1", "stop": "goal"},
            "auto",
            Criterion("train", "mse", "epochs"),
        ),
        ({"network__output": "softmax"}, "auto", Criterion("val", "cross_entropy")),
    ],
)
def test_what_is_ranked(columns, rank_by, expected):
    (contest,) = contests(study_of(runs_of("4", near(1), **columns)), rank_by=rank_by)
    assert contest.criterion == expected


def test_each_goal_is_its_own_contest_unless_validation_judges_it():
    goals = ("1e-06", "0.0001")
    fitting = [runs_of("4", near(1), stop__goal=goal, stop="goal", **FITTING) for goal in goals]
    assert [contest.goal for contest in contests(study_of(*fitting))] == [1e-4, 1e-6]
    assert len(ranked(*(runs_of("4", near(1), stop__goal=goal) for goal in goals))) == 2


def test_the_chosen_run_is_the_best_seed_of_a_middling_fold():
    folds = [runs_of("4", [2 * level, level], fold=fold) for fold, level in enumerate([9, 1, 4])]
    assert chosen(study_of(*folds)) == folds[2]["run_id"][1]


def test_running_only_the_easy_folds_does_not_win():
    complete = [runs_of("4", near(level, 3), fold=fold) for fold, level in enumerate([1, 10, 10])]
    assert ranked(*complete, runs_of("8", near(1.5, 3), fold=0)) == ["2-4-1 lm", "2-8-1 lm"]


def test_labels_name_only_what_varies_and_not_a_trainers_own_defaults():
    gdm = {"trainer": "gdm", "stop__epochs": "5000", "trainer__learning_rate": "0.1"}
    assert ranked(
        runs_of("4", near(1), stop__epochs="1000", trainer__mu="0.001"),
        runs_of("4", near(2), trainer__momentum="0.5", **gdm),
        runs_of("4", near(3), trainer__momentum="0.0", **gdm),
    ) == ["2-4-1 lm", "2-4-1 gdm, momentum 0.5", "2-4-1 gdm, momentum 0"]


def test_depth_is_compared_at_equal_weights_and_equal_settings():
    (contest,) = contests(
        *[
            study_of(
                *(runs_of(hidden, near(2 + k)) for k, hidden in enumerate(["4", "9", "40"])),
                runs_of("9", near(0.1), trainer="br"),
                runs_of("4-4", near(1)),
                runs_of("30-30", near(0.5)),
            )
        ]
    )
    (pair,) = depth_pairs(contest)
    assert (pair.changed.label, pair.reference.label) == ("2-4-4-1 lm", "2-9-1 lm")
    assert pair.better
    assert pair.ratio.low < 1 / 3 < pair.ratio.high


def test_each_left_out_input_is_set_against_all_inputs():
    levels = {'["a", "b", "c"]': 1.0, '["a", "b"]': 1.001, '["b", "c"]': 3.0, '["b"]': 4.0}
    frames = [runs_of("4", near(level), data__inputs=text) for text, level in levels.items()]
    pairs = left_out_inputs(contests(study_of(*frames))[0])
    assert {name: pair.worse for name, pair in pairs.items()} == {"a": True, "c": False}
    assert ranked(*frames)[2:] == ["2-4-1 lm, without a", "2-4-1 lm, only b"]


def test_only_crossed_settings_make_a_grid():
    def cells(pairs):
        frames = [
            runs_of("4", near(1 + k), trainer__mu=str(mu), trainer__weight_decay=str(decay))
            for k, (mu, decay) in enumerate(pairs)
        ]
        return axes.grid(*axes.setting_axes(contests(study_of(*frames))[0].entries))

    assert set(cells([(1, 1e-5), (1, 2), (3, 1e-5), (3, 2)])) == {
        (1, 1e-5),
        (1, 2),
        (3, 1e-5),
        (3, 2),
    }
    assert not cells([(1, 1), (2, 2), (3, 3), (4, 4)])


def test_a_choice_left_at_its_default_is_not_named():
    usual = runs_of("4", near(1), scale="minmax")
    other = runs_of("8", near(2), scale="max")
    assert ranked(usual, other) == ["2-4-1 lm", "2-8-1 lm, max scaling"]


def test_the_allowance_alone_never_makes_a_clear_difference():
    stopped = runs_of("4", near(1.0), val_optimism=4.0)
    (contest,) = contests(study_of(stopped, runs_of("8", near(1.01), val_optimism=0.0)))
    best, rival = contest.entries
    assert rival.estimate.value == pytest.approx(2, rel=0.02)
    assert rival.estimate.over(best.estimate).p_value > 0.05


def test_a_candidate_that_fit_dropped_comes_last():
    complete = [runs_of("4", near(2, 1), fold=fold) for fold in range(3)]
    frames = [*complete, runs_of("8", near(1, 1), fold=0)]
    assert ranked(*frames) == ["2-8-1 lm", "2-4-1 lm"]
    assert ranked(*(frame.assign(**{names.ORIGIN: "fit"}) for frame in frames)) == [
        "2-4-1 lm",
        "2-8-1 lm",
    ]


def test_crowded_labels_leave_out_the_usual_values():
    usual = {"scale": "standard", "stop__epochs": "9", "trainer__mu": "1", "init": "glorot"}
    odd = {"scale": "minmax", "stop__epochs": "5", "trainer__mu": "2", "init": "uniform"}
    frames = [runs_of("4", near(1), **usual), runs_of("5", near(2), **usual)]
    assert ranked(*frames, runs_of("6", near(3), **odd)) == [
        "2-4-1 lm",
        "2-5-1 lm",
        "2-6-1 lm, 5 epochs, mu 2, uniform initial weights, minmax scaling",
    ]
