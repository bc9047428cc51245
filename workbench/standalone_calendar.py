"""Facts of the calendar, for every reader and writer of dates. A date is days since 1970-01-01."""

import re
from datetime import datetime, timedelta, tzinfo
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.standalone import Floats

MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
EPOCH = datetime(1970, 1, 1)
_LAST_SHORT_YEAR = 68  # as in POSIX, 68 is 2068 and 69 is 1969
_OFFSET = re.compile(r":[\d.]+ ?([-+][01]\d):?([0-5]\d)?$")


def full_year(digits: str) -> int:
    year = int(digits)
    if len(digits) > 2:
        return year
    return year + (2000 if year <= _LAST_SHORT_YEAR else 1900)


def first_days(months: NDArray[np.int64]) -> Floats:
    """Of months that count from January 1970."""
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.float64)


def latest_offset(cells: Any, times: Floats) -> str:
    """Such as +01:00, if the latest time was written with one. Such times are held in UTC."""
    if np.isnan(times).all():
        return ""
    found = _OFFSET.search(str(cells[np.nanargmax(times)]).strip())
    return f"{found[1]}:{found[2] or '00'}" if found else ""


def zone_of(offset: str) -> tzinfo | None:
    return datetime.strptime(offset, "%z").tzinfo if offset else None


def moment_of(days: float, zone: tzinfo | None = None) -> datetime:
    """To the millisecond, which hides the noise of rounding."""
    start = datetime.fromtimestamp(0, zone) if zone else EPOCH
    return start + timedelta(milliseconds=round(days * 86_400_000))
