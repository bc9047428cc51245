"""A model written out: as plain text with every digit, or as LaTeX for a paper."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from textwrap import wrap
from typing import ClassVar

import numpy as np

from workbench.data.reading.numbers import spell_number
from workbench.model.ensemble import Ensemble
from workbench.model.exports.calculation import (
    Calculation,
    Choice,
    Quantity,
    calculation_of,
    check_size,
)
from workbench.model.exports.expressions import (
    Expression,
    Notation,
    Operation,
    Scalar,
    Symbol,
    parts,
)
from workbench.model.exports.polynomial import as_polynomial
from workbench.typesetting import escape, tex_file

MOST_WEIGHTS = 2_000
_FIRST_LINE = "An equation exported by bp-workbench."
_ROUNDING_ERROR = 1e-4  # of a result's range

_SYNTAX = """\
Set the inputs, then work through the lines in order. They use + - * / ( ), pi, and the functions
tanh, exp, log (natural), sqrt, cbrt (real cube root), sin and cos (radians), max and min.
In Python, begin with: from math import *
In MATLAB, change each # to %, and begin with: cbrt = @(x) nthroot(x, 3)"""
_MEANINGS = {
    "predicted": "predicted {}",
    "lower": "lower limit of {}",
    "upper": "upper limit of {}",
    "probability": "probability of {}",
}


def _calculation(model: Ensemble) -> Calculation:
    check_size(model, MOST_WEIGHTS, "an equation")
    calculation = calculation_of(model)
    linear = all(set(member.activations[:-1]) <= {"purelin"} for member in model.members)
    return as_polynomial(calculation) if linear else calculation


def _legend(
    calculation: Calculation, quote: Callable[[str], str], show: Callable[[Scalar], str]
) -> Iterator[tuple[Symbol, str]]:
    """What each input's and result's symbol stands for."""
    for given in calculation.inputs:
        name = quote(given.name)
        if isinstance(given, Choice):
            for (word, symbol), share in zip(given.symbols.items(), given.shares, strict=True):
                unseen = f"; if missing or unseen, {show(Scalar(share, 'share'))}" if share else ""
                yield symbol, f"1 if {name} is {quote(word)}, otherwise 0{unseen}"
            continue
        fill = show(Scalar(given.fill, "" if given.is_date else "fill"))
        yield given.symbol, f"{name}{_extent(given, quote, show)}; if missing, {fill}"
        if given.gap:
            yield given.gap, f"1 if {name} is missing, otherwise 0"
    for result in calculation.results:
        yield result.symbol, _MEANINGS[result.kind].format(quote(result.name))


def _extent(given: Quantity, quote: Callable[[str], str], show: Callable[[Scalar], str]) -> str:
    unit = given.convention or (given.unit.text and f"in {quote(given.unit.text)}")
    low, high = (show(Scalar(float(f"{end:.7g}"))) for end in (given.low, given.high))
    return f"{f' {unit}' if unit else ''}, trained on {low} to {high}"


def _missing_rule(model: Ensemble) -> list[str]:
    codes = " or ".join(map(spell_number, model.conventions.missing_numbers))
    return [f"A value of {codes} in the table counts as missing."] if codes else []


def _class_rule(model: Ensemble, quote: Callable[[str], str]) -> list[str]:
    target = quote(model.target_names[0])
    return [f"The predicted {target} is the class of highest probability."] if model.classes else []


def _quoted(text: str) -> str:
    """A JSON string on one line, in which nothing is invisible."""
    spelt = json.dumps(text, ensure_ascii=False)
    return "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in spelt)


def equation_text(model: Ensemble) -> str:
    calculation, notation = _calculation(model), Notation()
    legend = list(_legend(calculation, _quoted, notation.number))
    width = max(len(symbol.name) for symbol, _ in legend)
    comments = [
        _FIRST_LINE,
        *_SYNTAX.splitlines(),
        "",
        *(f"{symbol.name:<{width}}  {meaning}" for symbol, meaning in legend),
        *_missing_rule(model),
        *_class_rule(model, _quoted),
    ]
    lines = [f"# {comment}".rstrip() for comment in comments]
    for heading, steps in groupby(calculation.steps, lambda step: step.heading):
        lines += ["", f"# {heading}"]
        lines += [f"{step.symbol.name} = {notation.write(step.formula)}" for step in steps]
    return "\n".join(lines) + "\n"


class _Latex(Notation):
    """Brackets are plain, since TeX breaks no line between \\left and \\right."""

    templates: ClassVar[dict[str, str]] = {
        "pi": r"\pi",
        "abs": "|{}|",
        "log": r"\ln({})",
        "sqrt": r"\sqrt{{{}}}",
        "cbrt": r"\sqrt[3]{{{}}}",
        "logsig": r"\mathrm{{logsig}}({})",
    }

    def __init__(self, digits: int) -> None:
        self.digits = digits

    def number(self, number: Scalar) -> str:
        rounded = float(f"{number.value:.{self.digits}g}") if number.role else number.value
        text = super().number(Scalar(rounded))
        return re.sub(r"e\+?(-?)0*(\d+)", r"{\\times}10^{\1\2}", text)

    def symbol(self, symbol: Symbol) -> str:
        network = f"^{{({symbol.network.removeprefix('n')})}}" if symbol.network else ""
        return f"{symbol.letter}_{{{','.join(map(str, symbol.index))}}}{network}"

    def product(self, factors: Sequence[Expression]) -> str:
        written = ""
        for factor, repeats in groupby(factors):
            text, power = self.factor(factor, leading=not written), len(list(repeats))
            if power > 1:
                bare = isinstance(factor, Symbol) and not factor.network
                text = f"{text}^{power}" if bare else f"({text})^{power}"
            gap = r" \cdot " if text[0].isdigit() else r"\,"
            written += gap + text if written else text
        return written

    def quotient(self, above: Expression, below: Expression) -> str:
        dividend = self.write(above)
        if len(dividend) > 60:  # a fraction cannot run on to the next line
            return super().quotient(above, below)
        return rf"\frac{{{dividend}}}{{{self.write(below)}}}"

    def call(self, name: str, operands: Sequence[Expression]) -> str:
        inside = ", ".join(map(self.write, operands))
        if name in ("sin", "cos"):
            return rf"\{name}\left({inside}\right)"
        return rf"\{name}({inside})"


def _digits(calculation: Calculation) -> int:
    """The fewest significant digits that leave the results as they are, for a reader."""
    points = calculation.sample()
    exact = calculation.evaluate(points)
    allowed = _ROUNDING_ERROR * np.ptp(exact, axis=1, keepdims=True)
    for digits in range(4, 17):
        if (np.abs(calculation.evaluate(points, digits) - exact) <= allowed).all():
            return digits
    return 17


def equation_latex(model: Ensemble) -> str:
    calculation = _calculation(model)
    notation = _Latex(_digits(calculation))

    def quote(text: str) -> str:
        return rf"\textsf{{{escape(text)}}}"

    # Formulas are paragraphs, so that TeX breaks them to fit a column of any width.
    lines = [
        r"\par\begingroup\raggedright\leftskip=3em \parindent=-2em \parskip=3pt",
        r"\lineskip=3pt \lineskiplimit=2pt",
    ]
    lines += ["", r"\medskip\hspace*{-1em}\textit{Symbols}\par\nobreak"]
    for symbol, meaning in _legend(calculation, quote, lambda each: f"${notation.number(each)}$"):
        lines.append(rf"${notation.write(symbol)}$: {meaning}\par")
    for heading, steps in groupby(calculation.steps, lambda step: step.heading):
        lines += ["", rf"\medskip\hspace*{{-1em}}\textit{{{escape(heading)}}}\par\nobreak"]
        for step in steps:
            formula = f"{notation.write(step.symbol)} = {notation.write(step.formula)}"
            line = rf"$\displaystyle {formula}$\par"
            lines += wrap(line, 100, break_long_words=False, break_on_hyphens=False)
    lines += [r"\endgroup\medskip\noindent", *_missing_rule(model), *_class_rule(model, quote)]
    used = parts(step.formula for step in calculation.steps)
    if any(isinstance(part, Operation) and part.name == "logsig" for part in used):
        lines.append(r"Here $\mathrm{logsig}(s) = 1/(1 + e^{-s})$.")
    lines.append(f"Numbers are rounded to {notation.digits} significant digits.")
    return f"% {_FIRST_LINE}\n{tex_file(lines)}"
