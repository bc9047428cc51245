"""Dates as people write them, as days since 1970-01-01."""

import re
from datetime import datetime, timedelta

import numpy as np

from workbench.arrays import FloatArray
from workbench.documents import DateOrder
from workbench.standalone_calendar import EPOCH, MONTH_NAMES, full_year, moment_of

_MONTHS = {
    spelling: number
    for number, name in enumerate(MONTH_NAMES, 1)
    for spelling in (name, name[:3], name[:4])
}
_MONTH = rf"(?P<m>{'|'.join(_MONTHS)})\.?"
_YEAR = r"(?P<y>\d{4}|\d\d)"
_TIME = (
    r"(?:(?:t|,? )(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|(?P<zone>[-+]\d\d):?(?P<zone_minute>\d\d)?)?)?"
)
_FORMS = [
    re.compile(form + _TIME)
    for form in (
        r"(?P<y>\d{4})[-/.年](?P<m>\d\d?)[-/.月](?P<d>\d\d?)日?",
        r"(?P<y>(?:19|20)\d\d)[-/年](?P<m>\d\d?)月?",
        rf"(?P<first>\d\d?)(?P<between>[-/.])(?P<middle>\d\d?)(?P=between){_YEAR}",
        rf"(?P<d>\d\d?)\.?[- /]?{_MONTH}[- /,]*{_YEAR}",
        rf"{_MONTH}[- ](?P<d>\d\d?),?[- ]{_YEAR}",
        rf"{_MONTH}[- ](?P<y>\d{{4}})",
    )
]
# ISO 8601 without separators. Eight digits alone may be any number, so the time is needed.
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)[t ](\d\d):?(\d\d)(?::?(\d\d(?:\.\d+)?))?(.*)")
SERIAL_OF_EPOCH = 25_569  # 1970-01-01 in a spreadsheet's calendar
_SERIALS = (10_000, 73_050)  # from 1927 to 2099


def read_date(cell: str, order: DateOrder | None) -> float | None:
    """`order` is needed only for dates like 01/02/2024; with dots they default to day first."""
    text = cell.lower()
    if compact := _COMPACT.fullmatch(text):
        text = "{}-{}-{}t{}:{}:{}".format(*compact.groups("00")[:6]) + compact[7]
    match = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if match is None:
        return None
    parts = match.groupdict()
    if "first" in parts:
        order = order or ("dmy" if parts["between"] == "." else None)
        if order is None:
            return None
        parts |= dict(zip(order, (parts["first"], parts["middle"], parts["y"]), strict=True))
    year = full_year(parts["y"])
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    month = _MONTHS.get(parts["m"]) or int(parts["m"])
    try:
        moment = datetime(year, month, int(parts.get("d", 1)), hour, int(parts["minute"] or 0))
    except ValueError:
        return None
    zone = parts["zone"] or "+0"
    offset = timedelta(hours=int(zone), minutes=int(zone[0] + (parts["zone_minute"] or "0")))
    return (moment - EPOCH - offset + timedelta(seconds=float(parts["second"] or 0))) / timedelta(1)


def days_of_numbers(numbers: FloatArray) -> FloatArray | None:
    """Dates from a spreadsheet's serial numbers (45294) or from 20240103, if they all are such."""
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    if low >= _SERIALS[0] and high <= _SERIALS[1]:
        return numbers - SERIAL_OF_EPOCH
    if not (low >= 1900_01_01 and high <= 2099_12_31):
        return None
    distinct, codes = np.unique(numbers, return_inverse=True)
    spelt = (f"{n // 10_000:g}-{n // 100 % 100:g}-{n % 100:g}" for n in distinct)
    days = np.array([read_date(text, None) for text in spelt], dtype=float)
    return days[codes] if (np.isnan(days) == np.isnan(distinct)).all() else None


def is_date(cell: str) -> bool:
    return read_date(cell, "dmy") is not None or read_date(cell, "mdy") is not None


def spell_date(moment: datetime) -> str:
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def spell_days(days: float) -> str:
    return spell_date(moment_of(days))
