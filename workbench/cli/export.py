"""`workbench export`: writes a model in a form that works without the workbench."""

import sys
from pathlib import Path

from workbench.cli.arguments import CommandParser

_USES = {
    "json": "workbench predict and workbench.load read it",
    "python": "import it and call predict(table); it needs only NumPy",
    "onnx": "its metadata lists the columns of the inputs `numbers` and `words`",
    "mat": "in MATLAB or Octave, call workbench_predict(load(FILE), X), which is beside it",
    "equation": "the formulas and their legend, as plain text, or as LaTeX in a .tex file",
    "xlsx": "in Excel or LibreOffice, type or paste rows of inputs on the sheet Predict",
    "mlflow": "load it with mlflow.pyfunc.load_model",
}


def _parser() -> CommandParser:
    formats = "\n".join(f"  {name:<10}{use}" for name, use in _USES.items())
    parser = CommandParser("export", f"Every format takes raw inputs.\n\nformats:\n{formats}")
    parser.add_argument("model", metavar="MODEL", help="a study, a run id, a model.json or a .mat")
    parser.add_argument(
        "-f", "--format", type=str.lower, choices=_USES, help="default: by the ending of OUT"
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        type=lambda text: Path(text).expanduser(),
        required=True,
        help="the file to write; for mlflow, a folder",
    )
    parser.add_force()
    return parser


def main(arguments: list[str]) -> int:
    parser = _parser()
    options = parser.parse_with_store(arguments)

    from workbench.api.stored import load_described
    from workbench.model.destination import check_not_source
    from workbench.model.exports.formats import ENDINGS, export_file

    form = options.format or ENDINGS.get(options.output.suffix.lower())
    if form is None:
        parser.error(f"the ending of {options.output} does not tell the format: add --format")
    check_not_source(options.output, options.model)
    model, described = load_described(options.model, options.tracking_uri)
    if form == "mlflow":
        from workbench.tracking.pyfunc import export_pyfunc

        export_pyfunc(model, options.output)
    else:
        export_file(model, options.output, form, force=options.force)
    print(f"{described} Wrote {options.output}: {_USES[form]}.", file=sys.stderr)
    if form == "equation" and len(model.members) > 1:
        print(
            f"It averages {len(model.members)} networks. For a shorter equation, export the single "
            "model by the run id that fit printed.",
            file=sys.stderr,
        )
    return 0
