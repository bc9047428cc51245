"""Multiplies a network of linear layers out into one polynomial in the raw inputs."""

from collections import defaultdict
from dataclasses import replace
from functools import reduce

import numpy as np

from workbench.model.exports.calculation import Calculation, Step
from workbench.model.exports.expressions import (
    Expression,
    Notation,
    Operation,
    Scalar,
    Symbol,
    apply,
    parts,
)

# A factor is an input's symbol or a function of one, such as log(x1), by its place in `factors`.
Polynomial = dict[tuple[int, ...], float]


def _times(left: Polynomial, right: Polynomial) -> Polynomial:
    product: Polynomial = defaultdict(float)
    for first, a in left.items():
        for second, b in right.items():
            product[tuple(sorted(first + second))] += a * b
    return product


class _Expansion:
    def __init__(self, steps: list[Step]) -> None:
        self.formulas = {step.symbol: step.formula for step in steps if not step.is_output}
        self.expanded: dict[Symbol, Polynomial] = {}
        self.factors: dict[Expression, int] = {}

    def expand(self, expression: Expression) -> Polynomial:
        match expression:
            case Scalar(value):
                return {(): value}
            case Symbol() if expression in self.formulas:
                if expression not in self.expanded:
                    self.expanded[expression] = self.expand(self.formulas[expression])
                return self.expanded[expression]
            case Operation("+" | "-" as sign, terms):
                total: Polynomial = defaultdict(float)
                for place, term in enumerate(terms):
                    for factors, value in self.expand(term).items():
                        total[factors] += -value if place and sign == "-" else value
                return total
            case Operation("*", factors):
                return reduce(_times, map(self.expand, factors))
            case Operation("/", (above, Scalar(value))):
                return _times(self.expand(above), {(): 1 / value})
        return {(self.factors.setdefault(expression, len(self.factors)),): 1.0}

    def multiplied_out(self, formula: Expression) -> Expression:
        if isinstance(formula, Operation) and formula.name == "exp":
            return apply("exp", self.multiplied_out(formula.operands[0]))
        polynomial = self.expand(formula)
        factors = list(self.factors)
        # The order of a response surface: the constant, linear terms, squares, products.
        order = sorted(polynomial, key=lambda term: (len(term), len(set(term)), term))
        terms = [
            apply("*", Scalar(polynomial[term], "coefficient"), *(factors[k] for k in term))
            for term in order
            if polynomial[term] or not term
        ]
        return apply("+", *terms)


def _needed(steps: list[Step], wanted: set[Expression]) -> list[Step]:
    kept = []
    for step in reversed(steps):
        if step.symbol in wanted:
            kept.append(step)
            wanted |= {part for part in parts([step.formula]) if isinstance(part, Symbol)}
    return kept[::-1]


def _predicting(calculation: Calculation) -> list[Step]:
    """Without the interval's steps."""
    results = (each for each in calculation.results if each.kind not in ("lower", "upper"))
    return _needed(calculation.steps, {result.symbol for result in results})


def _is_linear_output(step: Step) -> bool:
    names = {part.name for part in parts([step.formula]) if isinstance(part, Operation)}
    return step.is_output and names <= {"+", "*", "exp"}


def _length(calculation: Calculation) -> int:
    return sum(len(Notation().write(step.formula)) for step in _predicting(calculation))


def as_polynomial(calculation: Calculation) -> Calculation:
    """Unchanged if the polynomial would be much longer, or would lose more than four digits.

    Terms cancel when an input lies far from 0 for its range, as years do.
    """
    expansion = _Expansion(calculation.steps)
    outputs = {step.symbol for step in _predicting(calculation) if _is_linear_output(step)}
    steps = [
        replace(step, formula=expansion.multiplied_out(step.formula))
        if step.symbol in outputs
        else step
        for step in calculation.steps
    ]
    wanted: set[Expression] = {result.symbol for result in calculation.results}
    polynomial = replace(calculation, steps=_needed(steps, wanted))
    points = calculation.sample()
    exact = calculation.evaluate(points)
    errors = np.abs(polynomial.evaluate(points, digits=14) - exact).max(axis=1)
    safe = (errors <= 1e-10 * np.ptp(exact, axis=1)).all()
    return polynomial if safe and _length(polynomial) <= 2 * _length(calculation) else calculation
