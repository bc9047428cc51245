"""`workbench predict`: adds a model's predictions to a table."""

import sys
from pathlib import Path
from typing import Any, get_args

from workbench.cli.arguments import CommandParser
from workbench.data.spec import DataSpec
from workbench.documents import DateOrder, DecimalMark
from workbench.errors import InputError
from workbench.spelling import suggest

_CHOICES = {
    "data.decimal": get_args(DecimalMark),
    "data.dates": get_args(DateOrder),
    "data.variables": ("columns", "rows"),
}
_LISTS = ("data.inputs", "data.missing")
_KEYS = (*_LISTS, "data.sheet", "data.encoding", "data.header", "data.separator", *_CHOICES)
_EPILOG = """\
The model's inputs are found by name, in any order. Each row gets its prediction, and a warning
if it lies outside the training range, is an unfamiliar combination, holds an unseen category or
lacks an input. If the target is filled in, the errors are printed too.

example:
  workbench predict ozone new.xlsx data.sheet=2 -o predicted.xlsx"""


def _parser() -> CommandParser:
    parser = CommandParser("predict", _EPILOG)
    parser.add_argument("model", metavar="MODEL", help="a study, a run id, a model.json or a .mat")
    parser.add_argument("file", metavar="FILE", help="the rows to predict")
    parser.add_argument(
        "settings", metavar="KEY=VALUE", nargs="*", default=[], help=", ".join(_KEYS)
    )
    parser.add_table_output()
    return parser


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def _setting(key: str, text: str) -> Any:
    if key in _LISTS:
        codes = text[1:-1].split(",") if text.startswith("[") else [text]
        return tuple(_unquoted(code.strip()) for code in codes)
    if key == "data.header":
        if not text.isdecimal():
            raise InputError(f"data.header needs a row number, or 0 for no names; found {text!r}.")
        return int(text)
    if key in _CHOICES and text not in _CHOICES[key]:
        raise InputError(f"{key} cannot be {text!r}. {suggest(text, _CHOICES[key])}")
    return text


def _data_spec(words: list[str]) -> DataSpec:
    """The file and its settings may come in either order. Hydra is too slow to start for this."""
    settings, files = {}, []
    for word in words:
        key, equals, text = word.partition("=")
        if not equals or Path(word).exists():
            files.append(word)
        elif key == "data.path":
            files.append(_unquoted(text))
        elif key in _KEYS:
            settings[key.removeprefix("data.")] = _setting(key, _unquoted(text))
        else:
            raise InputError(f"predict has no setting {key}. {suggest(key, _KEYS)}")
    if len(files) != 1:
        raise InputError(f"predict takes one FILE, and -o for the output; found {len(files)}.")
    return DataSpec(path=files[0], **settings)


def main(arguments: list[str]) -> int:
    options = _parser().parse_with_store(arguments)
    spec = _data_spec([options.file, *options.settings])

    from workbench.api.stored import load_described
    from workbench.data.load import read_rows
    from workbench.model.predict import predict_rows
    from workbench.model.table_output import Dialect, TableOutput
    from workbench.report.answered_rows import error_lines, target_kinds

    output = TableOutput(options.output, options.force, (str(spec.path), options.model))
    model, described = load_described(options.model, options.tracking_uri)
    rows = read_rows(spec, model.input_kinds, target_kinds(model), model.conventions)
    predictions = predict_rows(model, rows)
    output.write(predictions.frame, Dialect(rows.decimal, semicolons=rows.separator == ";"))
    errors = error_lines(model, rows.optional, predictions.frame)
    print(described, *(note.text for note in predictions.notes), *errors, sep="\n", file=sys.stderr)
    return 0
