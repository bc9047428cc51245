"""Recognising the columns that are not inputs: row numbers, names, constants, old predictions."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from workbench.arrays import BoolArray
from workbench.data import earlier_predictions
from workbench.data.reading.content import Content
from workbench.data.scaling import is_constant
from workbench.data.table import Column, holds_words
from workbench.spelling import fold
from workbench.standalone import is_missing

PREDICTION = "an earlier prediction"
_IDENTIFIER = re.compile(
    r"(?i:(.*[ _.-])?(uu)?id|unnamed: \d+|__index_level_\d+__)|.*[a-z](Id|ID)|.*[^\x00-\x7f](?i:id)"
    r"|.*(编号|序号|学号|番号)"
)
# Matched on folded names. `student` may also be a yes or no, so the values must agree.
_SUBJECT = re.compile(
    r"(patient|subj(ect)?|participant|person|individual|volunteer|respondent|donor|animal|mouse|rat"
    r"|specimen|speaker|user|customer|client|student|batch|lot)"
    r"[ _.-]*(id|no|nr|num|number|#|code|name)?\.?"
    r"|(患者|病人|病例|受试者|被试者?|参与者|志愿者|个体|动物|小鼠|大鼠|试件|试样|标本|说话人"
    r"|用户|客户|顾客|学生|批次?)(号|编码|代码|代号|姓名|名称?)?"
)
# These also name quantities (NO, an index of refraction), so the values must count up as well.
_COUNTER = re.compile(
    r"(.*[ _.-])?(no|nr|num|#|№)\.?|(sample|run|row|case|test|serial|record)([ _]?number)?"
    r"|index|idx|obs|number|trial|experiment|specimen|patient|subject|.*号|样本|样品"
)
_QUANTITY = re.compile(
    r"([xtnk]\d*|time|second|minute|hour|day|week|month|quarter|year|age|step|cycle|dose|level"
    r"|depth|distance|length|size|count)s?([ _].*)?|.*[(\[].*[)\]]|.*(时间|天数|年|月|日|龄|次数).*"
)
_REMARKS = re.compile(r"(note|remark|comment)s?|备注|说明")
_SPLIT_LABELS = {"train", "training", "val", "valid", "validation", "test", "testing"}
_FEW_WORDS, _MOST_WORDS = 10, 1000
_FEWEST_SUBJECTS = 5
_PROBED = 100


def find(
    content: Content,
    candidates: Sequence[str],
    known: BoolArray,
    categorical: Collection[str],
) -> dict[str, str]:
    """The candidates that are not inputs, each with why. `known` marks the rows with a target."""
    reasons, counting = {}, []
    about_rows = annotations(content)
    for name in candidates:
        values = content.values[name]
        if name in about_rows and name not in categorical:
            reasons[name] = about_rows[name]
        elif is_constant_column(values.column, known):
            reasons[name] = "constant"
        elif name in categorical:
            continue
        elif values.kind == "word" and not values.fault and (reason := _wordy(values.column)):
            reasons[name] = reason
        elif values.kind == "number" and (
            _counts_rows(name, values.column) or _is_index(content, name)
        ):
            counting.append(name)
    # A lone column that counts 1, 2, 3 is the x of a series.
    if len(reasons) + len(counting) < len(candidates):
        reasons |= dict.fromkeys(counting, "row numbers")
    return reasons


def annotations(content: Content) -> dict[str, str]:
    """Columns that are about the rows, and so by default neither input nor target, with why."""
    reasons = {name: reason for name in content.values if (reason := _annotation(content, name))}
    return reasons | dict.fromkeys(earlier_predictions.added_by_predict(content), PREDICTION)


def identifiers(content: Content) -> list[str]:
    """The columns that name what a row was measured on."""
    return [name for name in content.values if _is_identifier(content, name)]


def is_constant_column(column: Column, rows: BoolArray) -> bool:
    """Within `rows`, up to rounding, and leaving missing cells aside."""

    def constant(part: Column) -> bool:
        part = part[rows[: len(part)] & ~is_missing(part)]
        if holds_words(part) or not len(part):
            return len(set(part)) <= 1
        return bool(np.isfinite(part).all() and is_constant(part.min().item(), part.max().item()))

    return constant(column[:_PROBED]) and constant(column)


def is_whole(column: Column) -> bool:
    return not any((part > np.floor(part)).any() for part in (column[:_PROBED], column))


def _is_identifier(content: Content, name: str) -> bool:
    values, folded = content.values[name], fold(name)
    column, surely = values.column, _IDENTIFIER.fullmatch(name)
    if not (surely or _SUBJECT.fullmatch(folded)) or not (holds_words(column) or is_whole(column)):
        return False
    if surely or folded.endswith("id"):
        return True
    distinct = set(column[~is_missing(column)].tolist())
    if folded == "batch" and distinct <= {2**power for power in range(20)}:
        return False  # the sizes of a training batch
    return values.kind != "date" and len(distinct) >= _FEWEST_SUBJECTS and _repeats(column)


def _annotation(content: Content, name: str) -> str:
    column = content.values[name].column
    if name in content.aside:
        return "a table at the side"
    if _is_identifier(content, name):
        return "identifiers"
    if holds_words(column):
        labels = {fold(word) for word in set(column[:_PROBED]) if word}
        if "train" in labels and {fold(word) for word in set(column) if word} <= _SPLIT_LABELS:
            return "a split, for split=given"
    if holds_words(column) and (_REMARKS.fullmatch(fold(name)) or _is_scattered(column)):
        return "remarks"
    nameless = name in content.unnamed and len(content.unnamed) < len(content.names)
    return "stray cells" if nameless and is_missing(column).mean() > 0.5 else ""


def _is_scattered(column: Column) -> bool:
    """Mostly empty with no word twice, as no column of categories or classes is."""
    if _repeats(column[:_PROBED]):
        return False
    return 2 * int(is_missing(column).sum()) > len(column) and not _repeats(column)


def _repeats(column: Column) -> bool:
    words = column[~is_missing(column)]
    return len(set(words)) < len(words)


def _wordy(column: Column) -> str:
    words = column[~is_missing(column)]
    distinct = len(set(words.tolist()))
    if distinct == len(words) or distinct > max(_FEW_WORDS, len(words) / 2):
        return "names or remarks"
    return f"over {_MOST_WORDS:,} categories" if distinct > _MOST_WORDS else ""


def _counts_rows(name: str, column: Column) -> bool:
    counter = _COUNTER.fullmatch(fold(name))
    if not ((counter or column[0] in (0, 1)) and is_whole(column) and np.isfinite(column).all()):
        return False
    steps = np.diff(column)
    if counter:
        shuffled = np.ptp(column) == len(column) - 1 == len(np.unique(column)) - 1
        return bool(shuffled or ((steps > 0).all() and np.median(steps) == 1))
    return bool((steps == 1).all()) and not _QUANTITY.fullmatch(fold(name))


def _is_index(content: Content, name: str) -> bool:
    """As pandas writes one after sorting or filtering: first, nameless, in uneven steps."""
    column = content.values[name].column
    if content.unnamed != {name} or name != content.names[0] or not is_whole(column):
        return False
    return len(np.unique(column)) == len(column) and len(np.unique(np.diff(column))) > 1
