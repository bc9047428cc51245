"""Turns overrides as people type them, and Python values, into Hydra's override grammar."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from workbench import shell
from workbench.errors import InputError

NAME_LIST_KEYS = frozenset({
    "data.target", "data.inputs", "data.ignore", "data.categorical", "data.missing",
    "data.not_missing", "transform.columns", "report.hold", "forecast.past_only", "plugins",
})  # fmt: skip
_NEVER_SWEPT_KEYS = frozenset({"study", "report.question", "tracking.uri", "cluster.address"})
TEXT_KEYS = NAME_LIST_KEYS | _NEVER_SWEPT_KEYS | {
    "data.path", "data.sheet", "data.encoding", "data.separator", "data.decimal",
    "split.column", "split.group", "split.time", "init.path", "init.id", "forecast.series",
}  # fmt: skip
_HYDRA_SYNTAX = re.compile(r"""null$|['"]|(range|choice)\(""")


def _quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def _parses(line: str) -> bool:
    try:
        OverridesParser.create().parse_overrides([line])
    except HydraException:
        return False
    return True


def _split(text: str, comma: str) -> list[str]:
    """Split at each match of `comma` that is outside brackets and outside a quoted item."""
    pieces, depth, start = [], 0, 0
    quoted_item = r"""(?:^|(?<=[,\[])) *(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")"""
    for match in re.finditer(rf"{quoted_item}|[(\[{{]|[)\]}}]|{comma}", text):
        token = match.group()
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if token == "," and depth <= 0:
            pieces.append(text[start : match.start()])
            start = match.end()
    return [*pieces, text[start:]]


def _as_text(piece: str) -> str:
    piece = piece.strip() or piece
    return piece if _HYDRA_SYNTAX.match(piece) and _parses(f"key={piece}") else _quoted(piece)


def _as_names(piece: str) -> str:
    if not (piece.startswith("[") and piece.endswith("]")):
        return _as_text(piece)
    names = _split(piece[1:-1], ",") if piece[1:-1].strip() else []
    return f"[{','.join(map(_as_text, names))}]"


def quote_override(typed: str) -> str:
    """Paths and column names stay text, whatever their script or punctuation."""
    prefixed_key, equals, value = typed.partition("=")
    key = prefixed_key.lstrip("+~")
    if not (equals or typed.startswith("~")):
        hint = (
            f" For a table, write {shell.setting('data.path', typed)}."
            if Path(typed).suffix
            else ""
        )
        raise InputError(f"Settings are written KEY=VALUE; found {typed!r}.{hint}")
    if key == "plugins" and os.path.isfile(value):  # noqa: PTH113
        value = _quoted(value)
    elif key == "plugins" and len(_split(value, ",")) > 1:
        value = f"[{value}]"  # several files are loaded together, not swept
    if equals and key in TEXT_KEYS:
        whole = key in _NEVER_SWEPT_KEYS or not value.strip(",")
        whole = whole or (key.endswith(".path") and os.path.exists(value))  # noqa: PTH110
        # A comma before a space is punctuation, as in "ozone, mg/L"; any other makes a sweep.
        pieces = [value] if whole else _split(value, ",(?! )")
        quote = _as_names if key in NAME_LIST_KEYS else _as_text
        return f"{prefixed_key}={','.join(map(quote, pieces))}"
    if _parses(typed):
        return typed
    if re.match(r"\w+\(", value) or not _parses(f"{prefixed_key}=0"):
        raise InputError(
            f"Cannot read the setting {typed!r}. Write KEY=VALUE, KEY=A,B or range(N), "
            "or for a search interval(A,B) or tag(log,interval(A,B))."
        )
    return f"{prefixed_key}={_quoted(value)}"


def written(value: object, *, interpolate: bool = False) -> str:
    """One Python or YAML value in the override grammar."""
    if value is None:
        return "null"
    if isinstance(value, str | Path):
        text = str(value)
        if not interpolate:
            text = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
        return _quoted(text)
    if isinstance(value, Mapping):
        raise InputError(f"A setting takes a value or a list, not a mapping; found {value!r}.")
    if isinstance(value, Iterable):
        return f"[{','.join(written(item, interpolate=interpolate) for item in value)}]"
    return str(value)


def swept(key: str, values: Iterable[object], *, interpolate: bool = False) -> str:
    """The override that sweeps a key over Python or YAML values."""
    if isinstance(values, range):
        return f"{key}=range({values.start},{values.stop},{values.step})"
    texts = [written(value, interpolate=interpolate) for value in values]
    if not texts:
        raise InputError(f"{key} is swept over no values.")
    return f"{key}={','.join(texts)}"
