"""Times as files really have them. pandas says which dates come next."""

import numpy as np
import pandas as pd
import pytest

from tests.forecast.made_up import asked, seasonal, shops, trained
from workbench.data.forecast.clock import calendar_seasons, step_name
from workbench.errors import InputError

OPENING_HOURS = pd.offsets.BusinessHour(start="08:00", end="17:00")
SUNDAY_TO_THURSDAY = pd.offsets.CustomBusinessDay(weekmask="Sun Mon Tue Wed Thu")


def next_times(frame, horizon=5, settings=None):
    return trained(frame, horizon, settings)[0].predict(frame)["time"].tolist()


@pytest.mark.parametrize(
    ("step", "name", "season"),
    [
        ("15min", "15 minutes", 96),
        ("h", "hour", 24),
        (OPENING_HOURS, "working hour", 9),
        ("D", "day", 7),
        ("B", "working day", 5),
        (SUNDAY_TO_THURSDAY, "working day", 5),
        ("W-FRI", "week", 52.1775),
        ("28D", "4 weeks", 13.044375),
        ("MS", "month", 12),
        ("ME", "month", 12),
        (pd.DateOffset(months=1), "month", 12),
        ("QE", "quarter", 4),
        ("YE", "year", None),
    ],
)
def test_the_step_is_found_and_the_dates_go_on(step, name, season):
    whole = seasonal(155, step=step, start="1980-01-15 08:00" if "hour" in name else "1980-01-15")
    frame = whole[:150].drop(index=[20, 21, 77])
    clock = asked(frame, 5)[1].framing["clock"]
    assert step_name(clock) == name
    assert calendar_seasons(clock)[:1] == pytest.approx([season] if season else [])
    assert next_times(frame) == whole.time[150:].tolist()


def test_the_last_working_day_of_each_month_is_monthly():
    assert step_name(asked(seasonal(step="BME"), 3)[1].framing["clock"]) == "month"


def test_a_wavering_logger_is_regular():
    frame = seasonal(100, step="10min")
    frame["time"] += pd.to_timedelta(np.random.default_rng(0).integers(-20, 20, 100), "s")
    dataset = asked(frame, 3)[1]
    assert (len(dataset.table), step_name(dataset.framing["clock"])) == (100, "10 minutes")


@pytest.mark.parametrize(
    ("times", "following"),
    [(np.arange(1900, 1996), 1996), (np.round(1949 + np.arange(96) / 12, 3), 1957)],
)
def test_numbers_can_tell_the_time(times, following):
    assert next_times(seasonal().assign(time=times))[0] == pytest.approx(following, abs=0.002)


def test_the_values_may_come_before_the_dates():
    assert asked(seasonal()[["y", "time"]], 3)[1].targets == ("y",)


def test_a_measured_or_falling_column_is_not_taken_for_the_time():
    frame = seasonal()[["y"]]
    frame.insert(0, "T", np.random.default_rng(0).normal(size=96))
    frame.insert(0, "dose", np.linspace(9, 1, 96))
    dataset = asked(frame, 3)[1]
    assert (dataset.framing["time"], dataset.inputs) == (None, ("dose", "T"))


def test_rows_that_may_run_backward_are_refused_or_cautioned():
    frame = seasonal()[::-1]
    in_parts = pd.DataFrame({"Year": frame.time.dt.year, "Week": frame.time.dt.month, "y": frame.y})
    with pytest.raises(InputError, match="'Year' falls from 2017 to 2010"):
        asked(in_parts, 3)
    unread = frame.assign(time=frame.time.dt.strftime("week %V of %Y"))
    assert asked(unread, 3)[1].notes[-1].kind == "unread_times"


def test_the_order_of_rows_and_the_form_of_a_gap_change_nothing():
    frame = shops()
    blank, absent = frame.assign(y=frame.y.drop(index=[7, 70])), frame.drop(index=[7, 70])
    forms = (blank, absent, absent[::-1], absent.sample(frac=1, random_state=0))
    datasets = [asked(own, 3, {"forecast.series": "shop"})[1] for own in forms]
    assert len({dataset.table.digest for dataset in datasets}) == 1
    assert "no value at 2 times" in datasets[1].notes[-1].text


@pytest.mark.parametrize("start", ["2023-03-22", "2023-10-25"])
def test_the_hour_that_clocks_skip_or_repeat(start):
    frame = seasonal(200, 24, "h")
    frame["time"] = pd.date_range(start, periods=200, freq="h", tz="Europe/Berlin")
    local = frame.assign(time=frame.time.dt.tz_localize(None))
    dataset = asked(local, 3)[1]
    expected = local.groupby("time").y.mean().asfreq("h")
    assert dataset.table.columns["y"] == pytest.approx(expected.to_numpy(), nan_ok=True)
    assert dataset.notes[-1].kind == ("gaps" if len(expected) > 200 else "repeated_hour")
    assert next_times(local)[0] == local.time.iloc[-1] + pd.Timedelta(hours=1)
    assert next_times(frame)[0] == frame.time.iloc[-1] + pd.Timedelta(hours=1)
    written = frame.assign(time=frame.time.astype(str))
    assert next_times(written)[0] == str(frame.time.iloc[-1] + pd.Timedelta(hours=1))


@pytest.mark.parametrize(
    ("row", "time", "message"),
    [
        (9, "2010-01-01 08:00", r"same time is in rows 9, 10 of 'time'"),
        (9, "2010-01-01 09:25", r"times of row 10 in 'time' are irregular"),
        (95, "2100-01-04 23:00", r"widest gap, of [\d,]+ steps, lies between rows 95, 96"),
        (9, None, r"a value but no 'time' in row 10"),
    ],
)
def test_a_bad_time_is_named_by_its_row(row, time, message):
    frame = seasonal(step="h")
    frame.loc[row, "time"] = pd.Timestamp(time)
    with pytest.raises(InputError, match=message):
        asked(frame, 3)


def test_repeated_dates_point_to_the_column_that_names_the_series():
    with pytest.raises(InputError, match=r"rows 1, 61 .* If 'shop' names several series"):
        asked(shops(), 3)


def test_a_series_too_short_for_its_horizon_gets_the_longest_that_it_allows():
    with pytest.raises(InputError, match=r"too short .* takes 34 values.* has 30.* up to 10\.$"):
        asked(seasonal(30), 12)
    assert trained(seasonal(30), 10)[0].forecast["horizon"] == 10
