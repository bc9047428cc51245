"""Recognising the columns that an earlier model left in a table: predictions and residuals."""

import re
from collections.abc import Sequence

import numpy as np

from workbench.data.reading.content import Content
from workbench.data.reading.values import Values, as_words
from workbench.spelling import fold
from workbench.standalone import is_missing


def _marker(words: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?P<y>y)?({words})(?P<y_after>y)?(?![a-z])|{chinese}")


_PREDICTION = _marker(
    "pred(s|ict|icted|ictions?)?|hat|fit(ted)?|proba", "(?P<y_hat>ŷ)|(预测|拟合)(值|结果|输出)?"
)
_RESIDUAL = _marker("resid(uals?)?", "残差")
_ERROR = _marker("resid(uals?)?|err(ors?)?|diff(erence)?|deviation", "残差|误差|偏差")
_FILLERS = re.compile(
    r"\(.+\)|\[.+\]|\b(values?|actual|true|real|observed|measured)\b|(实际|真实|实测)值?"
)
# The share of guessing's error that a column must remove, if its name leaves doubt.
_SKILL_IF_BARE, _SKILL_IF_NAMED_OTHERWISE = 0.0, 0.8


def added_by_predict(content: Content) -> list[str]:
    """Its warning column tells `workbench predict`'s output from, say, a weather forecast."""
    if "warning" not in content.names or not any(n.startswith("predicted_") for n in content.names):
        return []
    added = re.compile(r"(predicted|probability|lower|upper)_.+|warning")
    return [name for name in content.values if added.fullmatch(name)]


def last_measured(content: Content, candidates: Sequence[str]) -> str:
    """The last candidate that is not an earlier prediction of another."""
    plain = [name for name in candidates if not _is_marked(name)]
    if not plain or plain[-1] == candidates[-1]:
        return candidates[-1]
    later = candidates[candidates.index(plain[-1]) + 1 :]
    marked = [name for name in candidates if _is_marked(name)]
    found = {name for target in plain for name in find(content, marked, [target])}
    return next((name for name in reversed(later) if name not in found), plain[-1])


def find(content: Content, candidates: Sequence[str], targets: Sequence[str]) -> list[str]:
    """The candidates that hold a prediction of a target, or its error."""
    marked = [name for name in candidates if _is_marked(name)]
    found = set()
    for target in targets:
        predictions = [name for name in marked if _predicts(content, name, target)]
        found |= {*predictions, *(n for n in marked if _is_error(content, n, target, predictions))}
        stems = {name.removeprefix("predicted_") for name in predictions}
        found |= {f"{side}_{stem}" for stem in stems for side in ("lower", "upper")}
        if f"predicted_{target}" in predictions:
            found |= {name for name in candidates if name.startswith("probability_")}
    return [name for name in candidates if name in found]


def _words(name: str) -> str:
    return fold(re.sub(r"(?<=[a-z])(?=[A-Z])|[_.-]", " ", name))


def _is_marked(name: str) -> bool:
    words = _words(name)
    bound = name.startswith(("lower_", "upper_", "probability_"))
    return bound or bool(_PREDICTION.search(words) or _ERROR.search(words))


def _subject(words: str) -> str:
    return "".join(_FILLERS.sub("", words).split())


def _stem(name: str, marker: re.Pattern[str]) -> str | None:
    """What the name is about, as price in `Predicted price (€)`. None without the marker."""
    words = _words(name)
    if not (match := marker.search(words)):
        return None
    return _subject(marker.sub(" y " if any(match.groupdict().values()) else " ", words))


def _is_about(content: Content, stem: str, target: str) -> bool:
    """`y` stands for the target, unless another column has that name."""
    if stem == "y" and not _names_a_column(content, stem):
        return True
    return bool(stem) and stem == _subject(_words(target))


def _names_a_column(content: Content, stem: str) -> bool:
    return any(stem == _subject(_words(name)) for name in content.names)


def _predicts(content: Content, name: str, target: str) -> bool:
    stem = _stem(name, _PREDICTION)
    if stem is None:
        return False
    if _is_about(content, stem, target):
        return True
    skill = _skill(content.values[name], content.values[target])
    if not stem:
        return skill > _SKILL_IF_BARE
    return skill > _SKILL_IF_NAMED_OTHERWISE and not _names_a_column(content, stem)


def _skill(predicted: Values, actual: Values) -> float:
    both = ~(is_missing(predicted.column) | is_missing(actual.column))
    if not both.any():
        return 0.0
    with np.errstate(all="ignore"):
        if predicted.kind == actual.kind == "number":
            guesses, truth = predicted.column[both], actual.column[both]
            return float(1 - np.mean((guesses - truth) ** 2) / truth.var())
        guesses, truth = as_words(predicted)[both], as_words(actual)[both]
        commonest = np.unique(truth, return_counts=True)[1].max()
        return float(1 - np.sum(guesses != truth) / (len(truth) - commonest))


def _is_error(content: Content, name: str, target: str, predictions: Sequence[str]) -> bool:
    errors, actual = content.values[name], content.values[target]
    if _stem(name, _ERROR) is None or not errors.kind == actual.kind == "number":
        return False
    stem = _stem(name, _RESIDUAL)
    with np.errstate(all="ignore"):
        # A residual of chlorine is never negative, whereas a model's lies around zero.
        centred = abs(np.nanmean(errors.column)) < np.nanstd(errors.column) / 2
        if centred and stem is not None and (not stem or _is_about(content, stem, target)):
            return True
        for predicted in (content.values[other] for other in predictions):
            if predicted.kind == "number":
                missed = actual.column - predicted.column
                for scale in 1, actual.column:
                    sizes = np.abs([errors.column, missed / scale])
                    sizes = sizes[:, np.isfinite(sizes).all(axis=0)]
                    if sizes.shape[1] > 2 and np.corrcoef(sizes)[0, 1] > 0.95:
                        return True
    return False
