"""Looks at a table, and settles what a split's `auto` settings mean for it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from workbench.arrays import IntArray
from workbench.data.calendar import calendar_for
from workbench.data.columns import counted, find_column
from workbench.data.spec import SplitSpec, TransformSpec
from workbench.data.splitting import groups as grouping
from workbench.data.splitting import order
from workbench.data.splitting.groups import FEWEST_GROUPS, count
from workbench.data.splitting.kinds import KINDS, Fold, Folds, Pool, given_parts
from workbench.data.splitting.split import HoldsFor, Split
from workbench.data.table import Dataset, holds_words
from workbench.errors import InputError
from workbench.notes import Note

AUTO = "auto"
# What a settled `split.group` says where no column gives the groups.
EQUAL_INPUTS, STRETCHES = "equal inputs", "stretches"
_FEWEST_WHEN_ASKED = 3
_FEWEST_CONDITIONS = 8  # with fewer, one that is held out is a large hole in the design
_STRAY_REPEATS = 0.1  # as a share of the rows
_BRIEF = 1 / 3  # a group that spans less of the table's time can be placed in it


@dataclass(frozen=True, eq=False)
class Layout:
    """How a table's rows belong together and follow each other."""

    pool: Pool
    kind: str
    group: str | None
    time: str | None
    notes: tuple[Note, ...]

    def settled(self, spec: SplitSpec) -> SplitSpec:
        seed = None if KINDS[self.kind].in_time else spec.seed
        return replace(spec, name=self.kind, group=self.group, time=self.time, seed=seed)  # type: ignore[arg-type]

    def split(self, spec: SplitSpec) -> Split:
        return KINDS[self.kind].parts(self.pool, self.settled(spec))

    def final(self, spec: SplitSpec) -> Fold:
        return KINDS[self.kind].final(self.pool, self.settled(spec))

    def folds(self, spec: SplitSpec) -> Folds:
        return KINDS[self.kind].folds(self.pool, self.settled(spec))

    def in_time(self, dataset: Dataset, transform: TransformSpec) -> tuple[Dataset, TransformSpec]:
        """Later times lie beyond all that a network has seen, so only their cycles are inputs."""
        if self.time not in dataset.inputs:
            if transform.calendar and dataset.table.dates.isdisjoint(dataset.inputs):
                raise InputError("transform.calendar needs an input that holds dates.")
            return dataset, transform
        timed, alone = replace(dataset, time=self.time), len(dataset.inputs) == 1
        if transform.calendar:
            return timed, transform
        if self.time in dataset.table.dates:
            cycles = calendar_for(dataset.table.columns[self.time][self.pool.rows])
            if cycles or alone:
                return timed, replace(transform, calendar=("trend",) * alone + cycles)  # type: ignore[arg-type]
        inputs = tuple(name for name in dataset.inputs if name != self.time)
        return (dataset if alone else replace(dataset, inputs=inputs)), transform

    def on_time_input(self, asked: Dataset, used: Dataset, transform: TransformSpec) -> list[Note]:
        """Says what `in_time` did."""
        if self.time not in asked.inputs or "trend" in transform.calendar:
            return []
        if self.time in used.inputs and not transform.calendar:
            return []
        text = f"{self.time} is not an input, since later values lie beyond all training rows"
        if transform.calendar:
            text += f"; the network sees its {' and '.join(transform.calendar)} instead"
        return [
            Note("time_input", f"{text}. transform.calendar=trend keeps it.", (str(self.time),))
        ]


def lay_out(dataset: Dataset, spec: SplitSpec) -> Layout:
    """Of the spec, only the kind, `column`, `group` and `time` count."""
    return _Survey(dataset, spec).layout()


def named_columns(spec: SplitSpec) -> dict[str, str]:
    """The columns that say where a row goes, and so are not inputs, each with its key."""
    named = {spec.column: "split.column", spec.group: "split.group"}
    return {name: key for name, key in named.items() if _names_column(name)}  # type: ignore[misc]


def _names_column(setting: str | None) -> bool:
    return setting not in (None, AUTO, "none", EQUAL_INPUTS, STRETCHES)


class _Survey:
    def __init__(self, dataset: Dataset, spec: SplitSpec) -> None:
        self._dataset, self._spec = dataset, spec
        self._columns = dataset.table.columns
        self._rows = dataset.answered
        if not len(self._rows):
            raise InputError(f"No row of {dataset.name} has a value for every target.")
        self._notes: list[Note] = []

    def _note(self, kind: str, text: str, column: str | None = None) -> None:
        self._notes.append(Note(kind, text, (column,) if column in self._columns else ()))

    def _column(self, key: str, setting: str | None) -> str | None:
        if not _names_column(setting):
            return None
        name = find_column(list(self._columns), str(setting), key)
        if name in self._dataset.targets:
            raise InputError(f"{key} names the target, {name}.")
        return name

    def layout(self) -> Layout:
        kind, time = self._spec.name, self._time()
        group, groups, sentence = self._groups(time)
        times = order.moments(self._columns[time][self._rows]) if time else None
        if time and times is not None and groups is not None:
            whole = order.whole_in_time(times, groups)
            if count(whole) >= 2 * FEWEST_GROUPS and np.bincount(whole).max() < len(whole) / 5:
                times = whole
            elif self._prefers_time(group, groups, times):
                group = groups = None
            elif self._must_follow_time or _are_brief(groups, times):
                times = _by_start(groups, times)
            else:
                time = times = None
        if times is None and (KINDS[kind].in_time if kind != AUTO else self._is_log(group, groups)):
            rows = np.arange(len(self._rows))
            times = rows if groups is None else _by_start(groups, rows)
        if groups is not None:
            self._note("grouped", f"{sentence} split.group=none turns this off.", group)
            self._check_given(groups)
        if time:
            seen = "dated" if time in self._dataset.table.dates else "ordered"
            text = f"Rows are {seen} by {time}, so the latest are held out."
            self._note("dated", f"{text} split.time=none turns this off.", time)
        holds_for: HoldsFor = "new groups" if group else "new rows"
        if times is not None:
            holds_for = "later dates"
        if kind == AUTO:
            kind = "random" if times is None else "block"
        numbers = self._over_table(groups if times is None else times, in_time=times is not None)
        pool = Pool(self._dataset, self._rows, holds_for, numbers)
        return Layout(pool, kind, group, time, tuple(self._notes))

    def _over_table(self, numbers: IntArray | None, *, in_time: bool) -> IntArray | None:
        if numbers is None or (in_time and (np.diff(numbers) > 0).all()):
            return None
        if not in_time:  # numbered by their first rows, whatever found them
            numbers = grouping.codes(numbers)
        every = np.full(len(self._dataset.table), -1)
        every[self._rows] = numbers
        return every

    @cached_property
    def _given(self) -> IntArray:
        return given_parts(self._dataset, self._rows, self._spec.column)

    @property
    def _must_follow_time(self) -> bool:
        kind = self._spec.name
        return _names_column(self._spec.time) or (kind != AUTO and KINDS[kind].in_time is not False)

    def _time(self) -> str | None:
        kind, named = self._spec.name, self._column("split.time", self._spec.time)
        follows = True if kind == AUTO else KINDS[kind].in_time
        if named and holds_words(self._columns[named]):
            raise InputError(f"split.time needs dates or numbers, but {named} holds words.")
        if named and follows is False:
            raise InputError(
                f"split={kind} does not follow split.time. Use split=block or split=rolling."
            )
        time = named or (self._spec.time == AUTO and order.date_column(self._dataset, self._rows))
        if not time or kind == "none":
            return None
        times = order.moments(self._columns[time][self._rows])
        if follows is None:
            held_out = self._given > 0
            follows = not held_out.any() or bool(times[held_out].min() >= times[~held_out].max())
        if not follows:
            text = (
                f"Rows are dated by {time}, but split={kind} holds out rows from among the "
                "training dates. The error on later dates can be far larger; split=auto gives it."
            )
            self._note("mixed_dates", text, time)
            return None
        if count(times) < (_FEWEST_WHEN_ASKED if named else FEWEST_GROUPS):
            text = (
                f"{time} has only {counted(count(times), 'value')}, too few to hold the latest "
                "out. The errors hold for new rows from those same dates, not for later ones."
            )
            self._note("few_dates", text, time)
            return None
        return time

    def _groups(self, time: str | None) -> tuple[str | None, IntArray | None, str]:
        """What the rows are grouped by, if that matters; each one's group; and a sentence."""
        named, setting = self._column("split.group", self._spec.group), self._spec.group
        if setting in (None, "none"):
            return None, None, ""
        rows = self._rows
        names = [name for name in self._dataset.inputs if name != time] or [str(time)]
        inputs = [self._columns[name][rows] for name in names]
        alike, nearly = grouping.replicates(inputs)
        column = named or (setting == AUTO and grouping.repeating_identifier(self._dataset, rows))
        if column:
            groups = grouping.codes(self._columns[column][rows])
            if count(groups) >= (_FEWEST_WHEN_ASKED if named else FEWEST_GROUPS):
                # Subjects who all got the same doses are not one subject.
                if count(joined := grouping.joined(groups, alike)) >= max(count(groups) / 2, 3):
                    groups = joined
                size = f"{len(rows):,} rows form {counted(count(groups), 'group')}"
                return column, groups, f"{size} by {column}; each group stays in one part."
            text = (
                f"{column} has only {counted(count(groups), 'value')}, too few to hold any out. "
                f"The errors hold for new rows of those same ones, not for another {column}."
            )
            self._note("few_groups", text, column)
        if (repeats := len(rows) - count(alike)) == 0:
            return None, None, ""
        matters = repeats > _STRAY_REPEATS * len(rows)
        if matters and _is_every_condition(inputs, count(alike)):
            if not (time or self._spec.name == "none"):
                text = (
                    f"The rows repeat only {counted(count(alike), 'combination')} of the inputs, "
                    "too few to hold any out. The errors hold for new rows at those same values, "
                    "not for values between or beyond them."
                )
                self._note("few_groups", text)
            return None, None, ""
        sentence = (
            f"{len(rows):,} rows hold {counted(count(alike), 'different set')} of inputs; rows "
            f"with {'nearly ' * nearly}equal inputs stay in one part."
        )
        return EQUAL_INPUTS if matters else None, alike, sentence

    def _prefers_time(self, group: str | None, groups: IntArray, times: IntArray) -> bool:
        """Groups that run side by side cannot be held out along with their dates."""
        if group in (None, EQUAL_INPUTS):
            return True
        if _names_column(self._spec.group) or _are_brief(groups, times):
            return False
        # A few long series go on in time; among many short ones, new ones will come.
        return self._must_follow_time or len(groups) / count(groups) > count(groups)

    def _is_log(self, group: str | None, groups: IntArray | None) -> bool:
        if self._spec.time != AUTO or group in self._columns or self._notes:
            return False
        firsts = slice(None) if groups is None else np.sort(np.unique(groups, return_index=True)[1])
        if found := order.is_log(self._dataset, self._rows[firsts]):
            text = (
                "Neighbouring rows share their errors, as in a log, so the last stretch of the "
                "file is held out. split.time=none turns this off."
            )
            self._note("log", text)
        return found

    def _check_given(self, groups: IntArray) -> None:
        if self._spec.name != "given":
            return
        held_out = self._given > 0
        mixed = np.isin(groups[held_out], groups[~held_out])
        if mixed.mean() > _STRAY_REPEATS if held_out.any() else False:
            text = (
                f"split.column puts {mixed.sum():,} of the {held_out.sum():,} held-out rows in the "
                "same group as a training row, so their errors are optimistic."
            )
            self._note("mixed_groups", text, self._spec.column)


def _is_every_condition(inputs: list[np.ndarray], conditions: int) -> bool:
    """Whether the rows have too few combinations, or all that their categories allow."""
    if conditions < _FEWEST_CONDITIONS:
        return True
    levels = [count(grouping.equal_rows([column])) for column in inputs]
    categories = all(holds_words(c) or n <= 2 for c, n in zip(inputs, levels, strict=True))
    return categories and conditions == np.prod(levels, dtype=float)


def _starts(groups: IntArray, times: IntArray) -> IntArray:
    starts = np.full(groups.max() + 1, times.max())
    np.minimum.at(starts, groups, times)
    return starts[groups]


def _by_start(groups: IntArray, times: IntArray) -> IntArray:
    return np.unique(_starts(groups, times) * (groups.max() + 1) + groups, return_inverse=True)[1]


def _are_brief(groups: IntArray, times: IntArray) -> bool:
    return bool(np.quantile(times - _starts(groups, times), 0.95) < _BRIEF * times.max())
