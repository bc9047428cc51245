"""What split=auto sees in a table, and that every part and fold then respects it."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from workbench.config.compose import single_request
from workbench.data.load import dataset_from_frame, load_datasets
from workbench.data.spec import DataSpec, TransformSpec
from workbench.data.splitting.settle import lay_out, named_columns
from workbench.data.splitting.split import Split
from workbench.errors import InputError


def settled(frame, kind="auto", **settings):
    spec = single_request(
        {"split": kind} | {f"split.{k}": v for k, v in settings.items()}
    ).spec.split
    dataset = dataset_from_frame(frame.reset_index(drop=True), DataSpec(), "t", named_columns(spec))
    return lay_out(dataset, spec), spec


def every_split(layout, spec):
    trials, final = layout.folds(spec)
    return [layout.split(spec), final.split, *(fold.split for fold in trials)]


def parts(split):
    return [rows for rows in (split.train, split.val, split.test) if len(rows)]


def stay_whole(labels, split):
    seen = [set(np.asarray(labels)[rows]) for rows in parts(split)]
    return sum(map(len, seen)) == len(set().union(*seen))


def follow_time(times, split):
    spans = [
        (np.asarray(times)[rows].min(), np.asarray(times)[rows].max()) for rows in parts(split)
    ]
    return all(earlier[1] < later[0] for earlier, later in pairwise(spans))


def kinds(layout):
    return [note.kind for note in layout.notes]


def scattered(rows, seed=0):
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(-1, 1, (2, rows))
    return pd.DataFrame({"a": a, "b": b, "y": np.sin(3 * a) + b + rng.normal(0, 0.2, rows)})


def days(numbers):
    return pd.Timestamp("2023-01-01") + pd.to_timedelta(numbers, "D")


def with_column(frame, name, cells):
    return pd.concat([pd.DataFrame({name: cells}), frame.reset_index(drop=True)], axis=1)


@given(st.integers(20, 300), st.integers(0, 1000))
def test_independent_rows_keep_the_rows_of_a_plain_shuffle(rows, seed):
    layout, spec = settled(scattered(rows, seed), seed=seed)
    split, order = layout.split(spec), np.random.default_rng(seed).permutation(rows)
    held = int(0.15 * rows + 0.5)
    assert (set(split.test), set(split.val)) == (set(order[:held]), set(order[held : 2 * held]))
    assert (layout.settled(spec).name, layout.notes, split.groups) == ("random", (), None)


@pytest.mark.parametrize("name", ["triangle", "wave", "ozone", "iris", "wine", "breast_cancer"])
def test_sorted_and_classic_tables_are_new_rows(name):
    (dataset,) = load_datasets([DataSpec(name=name)]).values()
    layout = lay_out(dataset, single_request({}).spec.split)
    assert (layout.kind, layout.pool.holds_for) == ("random", "new rows")


def test_series_within_a_design_are_neither_replicates_nor_a_log():
    hulls = np.repeat(np.random.default_rng(0).uniform(size=(22, 5)), 14, axis=0)
    speed = np.tile(np.linspace(0.125, 0.45, 14), 22)
    frame = (
        pd.DataFrame(hulls).add_prefix("h").assign(speed=speed, y=np.exp(9 * speed) + hulls[:, 0])
    )
    assert settled(frame)[0].notes == ()


@given(st.sampled_from(["auto", "random", "kfold", "block", "rolling"]), st.integers(0, 99))
def test_equal_inputs_stay_in_one_part_of_every_fold(kind, seed):
    condition = np.random.default_rng(seed).integers(40, size=150)
    frame = scattered(40).iloc[condition].assign(y=np.random.default_rng(seed).normal(size=150))
    layout, spec = settled(frame, kind)
    assert all(stay_whole(condition, split) for split in every_split(layout, spec))
    assert "split.group=none" in layout.notes[0].text


@pytest.mark.parametrize("jitter", [1e-6, 0.003, 0.01])
def test_nearly_equal_inputs_stay_together(jitter):
    condition = np.random.default_rng(1).permutation(np.arange(160) % 40)
    frame = scattered(40).assign(c=np.random.default_rng(2).uniform(-1, 1, 40))[
        ["a", "b", "c", "y"]
    ]
    frame = frame.iloc[condition] + np.random.default_rng(3).normal(0, jitter, (160, 4))
    layout, spec = settled(frame)
    assert all(stay_whole(condition, split) for split in every_split(layout, spec))
    assert len(layout.pool.sizes) > 35


@given(st.sampled_from(["patient_id", "Subject"]), st.booleans(), st.integers(0, 99))
def test_an_identifier_stays_in_one_part_and_is_the_unit(name, classes, seed):
    patient = np.random.default_rng(seed).permutation(np.arange(120) % 24)
    frame = with_column(scattered(120), name, [f"P{number}" for number in patient])
    layout, spec = settled(
        frame.assign(y=np.where(patient % 3, "ill", "well")) if classes else frame
    )
    splits = every_split(layout, spec)
    assert all(stay_whole(patient, split) for split in splits)
    assert len(set(splits[0].units(splits[0].test))) == len(set(patient[splits[0].test]))
    assert sorted(np.concatenate([split.val for split in splits[2:]])) == splits[1].train.tolist()
    stored = Split.from_json(splits[0].to_json())
    assert (stored.holds_for, stored.digest) == ("new groups", splits[0].digest)


def test_of_several_identifiers_the_subject_counts():
    row = np.arange(240)
    frame = with_column(scattered(240), "visit_id", row % 6)
    frame = with_column(with_column(frame, "patient_id", row // 12), "sample_id", row // 2)
    assert settled(with_column(frame, "site_id", row // 80))[0].group == "patient_id"


def test_a_named_group_is_no_input_and_none_turns_grouping_off():
    frame = with_column(scattered(60), "oven", np.arange(60) % 4)
    layout, spec = settled(frame, group="OVEN")
    assert stay_whole(frame["oven"], layout.split(spec))
    assert layout.pool.dataset.inputs == ("a", "b")
    layout, spec = settled(pd.concat([scattered(30)] * 2), group="none")
    assert (layout.notes, layout.split(spec).groups) == ((), None)


@pytest.mark.parametrize(
    ("frame", "kind"),
    [
        (with_column(scattered(60), "rig_id", np.arange(60) % 3), "few_groups"),
        (scattered(4).iloc[np.arange(60) % 4].assign(y=np.sin(np.arange(60.0) ** 2)), "few_groups"),
        (with_column(scattered(60), "date", days(np.arange(60) % 3)), "few_dates"),
    ],
)
def test_too_few_to_hold_out_says_what_the_errors_hold_for(frame, kind):
    layout, _ = settled(frame)
    assert (kinds(layout), layout.pool.holds_for) == ([kind], "new rows")


@given(st.sampled_from(["auto", "block", "rolling"]), st.integers(0, 99), st.integers(1, 4))
def test_dated_rows_are_held_out_on_later_dates_in_any_file_order(kind, seed, per_day):
    dates = days(np.random.default_rng(seed).permutation(120) // per_day)
    layout, spec = settled(with_column(scattered(120), "date", dates), kind)
    splits = every_split(layout, spec)
    assert all(follow_time(dates, split) for split in splits)
    assert splits[0].holds_for == "later dates"
    for fold, following in pairwise(splits[2:]):
        assert set(following.train) == {*fold.train, *fold.val}


@pytest.mark.parametrize(
    ("step", "rows", "others", "calendar"),
    [
        (30, 15, True, None),
        (1, 100, True, ("weekday",)),
        (1, 730, True, ("weekday", "season")),
        (1 / 24, 200, True, ("hour",)),
        (30, 15, False, ("trend",)),
    ],
)
def test_cycles_take_the_place_of_the_date(step, rows, others, calendar):
    frame = with_column(scattered(rows), "date", days(step * np.arange(rows)))
    layout, _ = settled(frame if others else frame[["date", "y"]])
    dataset, transform = layout.in_time(layout.pool.dataset, TransformSpec())
    assert (transform.calendar if "date" in dataset.inputs else None) == calendar


def test_random_rows_of_a_dated_table_come_with_a_caution():
    frame = with_column(scattered(60), "date", days(np.arange(60)))
    assert kinds(settled(frame, "kfold")[0]) == ["mixed_dates"]
    assert kinds(settled(frame, time="none")[0]) == []
    assert settled(frame.rename(columns={"date": "birth date"}))[0].time is None


def test_groups_and_dates_together():
    row = np.arange(240)

    def both(group, day):
        frame = with_column(with_column(scattered(240), "date", days(day)), "unit_id", group)
        layout, spec = settled(frame)
        return stay_whole(group, layout.split(spec)), follow_time(day, layout.split(spec))

    assert both(row // 4, row // 2) == (True, True)  # one after another
    assert both(row % 6, row // 6) == (False, True)  # a few long series
    assert both(row % 60, row // 60 * 90 + row % 7) == (True, False)  # many, followed up together


def test_a_given_split_keeps_groups_in_its_folds_and_says_if_it_mixes_them():
    patient = np.arange(120) // 4
    frame = with_column(scattered(120), "patient_id", patient)
    apart = with_column(frame, "set", np.where(patient < 24, "train", "test"))
    layout, spec = settled(apart, "given", column="set")
    assert all(stay_whole(patient, split) for split in every_split(layout, spec))
    mixed = with_column(frame, "set", np.where(np.arange(120) % 4, "train", "test"))
    assert "mixed_groups" in kinds(settled(mixed, "given", column="set")[0])


def test_an_undated_log_is_tested_on_its_last_stretch():
    frame = scattered(200)
    frame["y"] += lfilter([0.15], [1, -0.95], np.random.default_rng(1).normal(size=200))
    layout, spec = settled(frame)
    assert (kinds(layout), layout.split(spec).test.tolist()) == (["log"], [*range(170, 200)])
    assert settled(frame, time="none")[0].kind == "random"
    assert settled(frame.sort_values("a"))[0].kind == "random"


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("auto", {"group": "patent"}, "split.group: there is no column named patent"),
        ("auto", {"time": "y"}, "split.time names the target"),
        ("auto", {"time": "shift"}, "split.time needs dates or numbers"),
        ("random", {"time": "a"}, "split=random does not follow split.time"),
        ("rolling", {"folds": 40}, "split.folds is 40, but only 24 rows"),
    ],
)
def test_messages(kind, settings, message):
    frame = with_column(scattered(30), "shift", ["day", "night"] * 15)
    with pytest.raises(InputError, match=message):
        layout, spec = settled(frame, kind, **settings)
        layout.split(spec)
