"""Which cycles a date column shows, and what the network then sees of it."""

import dataclasses
import datetime
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.model.examples import CALENDAR, dataset, prepared
from workbench.data.calendar import calendar_for, periods_for
from workbench.data.prepare import prepare
from workbench.data.spec import ScaleSpec, TransformSpec
from workbench.data.splitting.split import Split
from workbench.errors import InputError

YEAR = 365.2425
MONDAY = 19_723  # 2024-01-01


def every(step, count):
    return MONDAY + step * np.arange(count, dtype=float)


def months(count, step=1):
    firsts = np.datetime64("2020-01") + step * np.arange(count)
    return firsts.astype("datetime64[D]").astype(float)


def each_day_at(hours, days):
    return (days[:, None] + np.array(hours) / 24).ravel()


DAYS = every(1, 730)
WORKDAYS = DAYS[(DAYS - MONDAY) % 7 < 5]
COLUMNS = {
    "two days of hours": (every(1 / 24, 48), ()),
    "three days of hours": (every(1 / 24, 72), ("hour",)),
    "an hour of seconds": (every(1 / 86_400, 3600), ()),
    "a month of minutes": (every(1 / 1440, 43_200), ("hour", "weekday")),
    "two years of hours": (every(1 / 24, 17_520), ("hour", "weekday", "season")),
    "office hours": (each_day_at(range(9, 17), WORKDAYS[:20]), ("hour", "weekday")),
    "twice a day": (each_day_at([9, 17], DAYS[:10]), ("hour",)),
    "a burst each morning": (each_day_at([8.9, 9, 9.1], DAYS[:30]), ("weekday",)),
    "20 days": (DAYS[:20], ()),
    "21 days": (DAYS[:21], ("weekday",)),
    "a year and a half of days": (DAYS[:550], ("weekday",)),
    "two years of days": (DAYS, ("weekday", "season")),
    "two years of workdays": (WORKDAYS, ("weekday", "season")),
    "a year and a mistyped date": (np.append(DAYS[:365], 0), ("weekday",)),
    "weeks": (every(7, 105), ("season",)),
    "a year of months": (months(12), ()),
    "two years of months": (months(24), ("season",)),
    "a burst each month": (each_day_at([9, 9.1, 9.2], months(36)), ("season",)),
    "quarters": (months(12, 3), ("season",)),
    "years": (months(30, 12), ()),
    "one date": (every(0, 5), ()),
    "no date": (every(1, 0), ()),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_the_cycles_that_can_be_learnt(name):
    days, cycles = COLUMNS[name]
    untidy = np.random.default_rng(0).permutation([*days, *days, np.nan])
    assert calendar_for(days) == calendar_for(untidy) == cycles


@pytest.mark.parametrize(
    ("days", "periods"),
    [
        (every(1 / 24, 100), [1, 1 / 2, 1 / 3, 7, 7 / 2, 7 / 3, YEAR, YEAR / 2]),
        (every(1 / 4, 100), [1, 1 / 2, 7, 7 / 2, 7 / 3, YEAR, YEAR / 2]),
        (WORKDAYS, [7, 7 / 2, 7 / 3, YEAR, YEAR / 2]),
        (months(24), [YEAR, YEAR / 2]),
        (months(10, 12), []),
    ],
)
def test_periods_too_short_for_the_spacing_are_left_out(days, periods):
    assert periods_for(days, CALENDAR) == periods


def dated(days, **others):
    return dataset({"when": days, **others, "y": np.arange(len(days))}, dates=["when", "born"])


def test_the_features_by_hand():
    encoder = prepared(dated(every(1 / 24, 241)), calendar=CALENDAR).encoder
    moments = [datetime.datetime(2031, 7, 19, 15, 20), datetime.datetime(1961, 2, 3, 4, 5)]
    moments.append(datetime.datetime(2024, 1, 6))  # the median, for the missing date
    days = [(each - datetime.datetime(1970, 1, 1)) / datetime.timedelta(1) for each in moments]
    features = encoder.encode({"when": np.array([*days[:2], np.nan])})
    for moment, day, found in zip(moments, days, features, strict=True):
        of_day = (moment.hour + moment.minute / 60) / 24
        of_week = ((moment.weekday() - 3) + of_day) / 7  # 1970 began on a Thursday
        turns = [k * share for share in (of_day, of_week) for k in (1, 2, 3)]
        turns += [day / YEAR, 2 * day / YEAR]
        waves = [wave(math.tau * turn) for turn in turns for wave in (math.sin, math.cos)]
        assert_allclose(found, [(day - MONDAY - 5) / 5, *waves], atol=1e-9)
    names = encoder.feature_names
    assert names[:4] == ("when", "sin 24h: when", "cos 24h: when", "sin 12h: when")
    assert (names[7], names[-1], len(set(names))) == ("sin 7d: when", "cos 183d: when", 17)


def test_each_weekday_can_have_its_own_level():
    features = prepared(dated(DAYS[:28]), calendar=("weekday",)).problem.inputs
    assert np.linalg.matrix_rank(np.column_stack([features, np.ones(28)]), tol=1e-6) == 7
    assert_allclose(features[:7], features[21:], atol=1e-9)


@pytest.mark.parametrize("calendar", [(), ("auto",)])
def test_without_a_calendar_the_date_is_one_feature(calendar):
    [entry] = prepared(dated(DAYS), calendar=calendar).encoder.document["inputs"]
    assert not {"periods", "trend"} & set(entry)


@pytest.mark.parametrize(
    ("time", "cyclic"), [(None, ["when", "born"]), ("born", ["born"]), ("x", [])]
)
def test_it_applies_to_the_time_column_or_else_to_every_date(time, cyclic):
    data = dataclasses.replace(dated(DAYS, born=DAYS - 9000, x=DAYS), time=time)
    entries = prepared(data, calendar=("season",)).encoder.document["inputs"]
    assert [entry["name"] for entry in entries if "periods" in entry] == cyclic


def test_a_transform_reaches_only_the_trend():
    def features(days, *calendar, **transform):
        return prepared(dated(days), scale="none", calendar=calendar, **transform).problem.inputs

    log = {"inputs": "log", "columns": ("when",)}
    found = features(DAYS, "trend", "season", **log)
    assert_allclose(found, np.column_stack([np.log(DAYS), features(DAYS, "season")]))
    before_1970 = DAYS - 30_000
    assert_allclose(features(before_1970, "season", **log), features(before_1970, "season"))


def test_only_training_rows_set_the_periods():
    days = np.concatenate([months(24), every(1, 200)])
    split = Split(np.arange(24), np.arange(24, 100), np.arange(100, 224))
    [entry] = prepared(dated(days), split, calendar=CALENDAR).encoder.document["inputs"]
    assert entry["periods"] == [YEAR, YEAR / 2]


def test_a_date_that_shows_no_cycle_is_said_to_have_no_effect():
    ready = prepared(dated(months(24), x=DAYS[:24]), calendar=("hour",))
    assert ready.encoder.feature_names == ("x",)
    assert any("too far apart" in str(note) for note in ready.notes)
    with pytest.raises(InputError, match=r"too far apart to show hour.*add trend"):
        prepared(dated(months(24)), calendar=("hour",))


def test_a_stored_encoder_keeps_its_cycles():
    first = prepared(dated(DAYS), calendar=("weekday",))
    split = Split(np.arange(20), np.arange(0), np.arange(0))
    later = dated(DAYS[:20] + 700)
    again = prepare(later, split, ScaleSpec(), TransformSpec(), "purelin", encoder=first.encoder)
    assert_allclose(again.problem.inputs, first.problem.inputs[:20], atol=1e-9)
