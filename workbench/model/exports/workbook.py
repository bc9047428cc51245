"""A model as a workbook that predicts with live formulas, in Excel and LibreOffice.

Users' text is only ever the value of a cell, never part of a formula.
"""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from openpyxl import Workbook
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from workbench.arrays import FloatArray
from workbench.data.reading.conventions import Unit
from workbench.data.reading.dates import SERIAL_OF_EPOCH
from workbench.data.reading.numbers import PERCENT, spell_number
from workbench.model.ensemble import Ensemble
from workbench.model.exports.calculation import (
    FURTHEST_DAYS,
    Calculation,
    Choice,
    Quantity,
    calculation_of,
    check_size,
    too_large,
)
from workbench.model.exports.expressions import Expression, Notation, Operation, Scalar, Symbol
from workbench.spreadsheet import MOST_COLUMNS, set_text

MOST_WEIGHTS = 50_000
LONGEST_FORMULA = 8_192  # Excel's limit
_MOST_ROWS, _FEWEST_ROWS, _FORMULAS = 1_000, 20, 50_000
_ROW = "§"  # stands for the row's number in a formula

_BOLD = Font(name="Calibri", size=11, bold=True)
_INPUT, _RESULT, _DOUBT = (
    PatternFill("solid", start_color=colour, end_color=colour)
    for colour in ("DDEBF7", "E2EFDA", "FFD966")
)
_INSTRUCTIONS = (
    "A model exported by bp-workbench",
    "On the sheet Predict, type or paste raw inputs under the blue headings. Row 2 is an example.",
    "The results appear under the green headings, to row {last}. For more, copy a whole row.",
    "Copy and paste cells; cutting or dragging them would take the formulas' references along.",
    "An amber cell is empty, outside the training range or an unseen word. It is still used.",
    "#VALUE! means text in place of a number; #NUM!, a value with no logarithm or square root.",
    "#N/A means a number in place of a date, such as 20240131.",
    "The steps are in hidden columns after the results. They read the sheets Weights and Words.",
)


def _put(sheet: Any, row: int, column: int, value: str | float, **style: Any) -> None:
    """A value that is never a formula."""
    if isinstance(value, str):
        cell = set_text(sheet.cell(row, column), value)
    else:
        cell = sheet.cell(row, column, value)
    for key, setting in style.items():
        setattr(cell, key, setting)


def _check_column(column: int) -> None:
    if column > MOST_COLUMNS:
        raise too_large("a workbook", f"it needs more than Excel's {MOST_COLUMNS:,} columns")


class _Formulas(Notation):
    """Gives each symbol a hidden column of Predict, and each learnt number a cell of Weights."""

    templates: ClassVar[dict[str, str]] = {
        "pi": "PI()",
        "log": "LN({})",
        "cbrt": "(SIGN({0})*ABS({0})^(1/3))",
        "logsig": "0.5+0.5*TANH(0.5*({}))",
    }

    def __init__(self, weights: Any, first_column: int) -> None:
        self.weights, self.first_column = weights, first_column
        self.columns: dict[Expression, int] = {}
        self.formulas: dict[Symbol, str] = {}
        self.numbers: list[Scalar] = []  # of the formula being written
        self.header: tuple[str, ...] = ()
        self.weights_row = 0

    def define(self, heading: str, symbol: Symbol, formula: str) -> None:
        """Adds a formula's column, and a row of the numbers that writing it has collected."""
        self.columns[symbol] = self.first_column + len(self.columns)
        _check_column(self.columns[symbol])
        if self.numbers:
            header = (heading, *(number.role for number in self.numbers))
            self.weights_row += 1
            if header != self.header:
                self.weights_row += bool(self.header)
                for column, text in enumerate(header, start=1):
                    _put(self.weights, self.weights_row, column, text, font=_BOLD)
                self.header, self.weights_row = header, self.weights_row + 1
            _put(self.weights, self.weights_row, 1, symbol.name)
            for column, number in enumerate(self.numbers, start=2):
                _put(self.weights, self.weights_row, column, float(number.value))
        self.formulas[symbol] = formula.replace("¶", str(self.weights_row)).replace(" ", "")
        self.numbers = []

    def stored(self, numbers: Sequence[Scalar]) -> str:
        """Their cells in Weights. ¶ stands for the row, which `define` chooses."""
        first = len(self.numbers) + 2
        self.numbers += numbers
        _check_column(len(self.numbers) + 1)
        ends = dict.fromkeys((first, len(self.numbers) + 1))
        return "Weights!" + ":".join(f"${get_column_letter(end)}$¶" for end in ends)

    def span(self, operands: Sequence[Expression]) -> str | None:
        """The range of three or more symbols, if they stand side by side."""
        columns = [self.columns.get(operand, 0) for operand in operands]
        if len(columns) < 3 or columns != list(range(columns[0], columns[0] + len(columns))):
            return None
        return f"{self.write(operands[0])}:{self.write(operands[-1])}"

    def number(self, number: Scalar) -> str:
        return self.stored([number]) if number.role else super().number(number)

    def symbol(self, symbol: Symbol) -> str:
        return f"${get_column_letter(self.columns[symbol])}{_ROW}"

    def sum(self, sign: str, terms: Sequence[Expression]) -> str:
        if sign == "-":
            return super().sum(sign, terms)
        if span := self.span(terms):
            return f"SUM({span})"
        others, weights, symbols = [], [], []
        for term in terms:
            match term:
                case Operation("*", (Scalar() as weight, Symbol() as symbol)):
                    weights.append(weight)
                    symbols.append(symbol)
                case _:
                    others.append(term)
        if span := self.span(symbols):
            return "+".join(
                [*map(self.factor, others), f"SUMPRODUCT({self.stored(weights)},{span})"]
            )
        return super().sum(sign, terms)

    def call(self, name: str, operands: Sequence[Expression]) -> str:
        return f"{name.upper()}({self.span(operands) or ','.join(map(self.write, operands))})"


@dataclass(frozen=True)
class _InputColumn:
    example: str | float
    number_format: str
    doubtful: str  # a formula


class _Book:
    def __init__(self, model: Ensemble, calculation: Calculation) -> None:
        self.model, self.calculation = model, calculation
        self.book = Workbook()
        self.book.properties.creator = "bp-workbench"
        self.sheet = self.book.active
        self.sheet.title = "Predict"
        self.about, weights, self.words = map(self.book.create_sheet, ("About", "Weights", "Words"))
        shown = len(calculation.inputs) + len(calculation.results) + bool(model.classes)
        self.notation = _Formulas(weights, first_column=shown + 2)
        self.word_lists: dict[int, str] = {}  # by the input's column
        self.words_row = 1

    def list_words(self, name: str, words: Sequence[str]) -> str:
        """Adds them to the sheet Words, and gives their range."""
        first = self.words_row + 1
        for place, word in enumerate(words, start=1):
            self.words_row += 1
            _put(self.words, self.words_row, 1, name)
            _put(self.words, self.words_row, 2, word)
            _put(self.words, self.words_row, 3, place)
        return f"Words!$B${first}:$B${self.words_row}"

    def read_word(self, column: int, given: Choice) -> _InputColumn:
        notation, cell = self.notation, f"${get_column_letter(column)}{_ROW}"
        words = self.word_lists[column] = self.list_words(given.name, list(given.symbols))
        places = words.replace("$B", "$C")
        # EXACT, because MATCH and COUNTIF would take * ? and ~ as wildcards.
        exact = f'SUMPRODUCT(EXACT({words},{cell}&"")*{places})'
        loose = f"SUMPRODUCT(MAX(EXACT(LOWER(TRIM({words})),LOWER(TRIM({cell})))*{places}))"
        place = Symbol("word", (column,))
        notation.define("", place, f"IF({exact}>0,{exact},{loose})")
        found = notation.write(place)
        for k, (symbol, share) in enumerate(zip(given.symbols.values(), given.shares, strict=True)):
            unseen = notation.write(Scalar(share, "if missing or unseen"))
            notation.define("Inputs", symbol, f"IF({found}=0,{unseen},IF({found}={k + 1},1,0))")
        return _InputColumn(given.typical, "@", f"{found}=0")

    def read_number(self, column: int, given: Quantity) -> _InputColumn:
        notation, cell = self.notation, f"${get_column_letter(column)}{_ROW}"
        origin = SERIAL_OF_EPOCH if given.is_date else 0
        empty, fill = f'TRIM({cell})=""', notation.write(Scalar(given.fill, "if missing"))
        # Subtracting, even 0, makes a number of numeric text and an error of other text.
        if codes := [f"{cell}-0={code:.15G}" for code in self.model.conventions.missing_numbers]:
            empty = f"IF({empty},TRUE,OR({','.join(codes)}))"
        value = f"{cell}-{origin}"
        if given.is_date:
            value = f"IF({value}>{given.high + FURTHEST_DAYS:.15G},NA(),{value})"
        notation.define("Inputs", given.symbol, f"IF({empty},{fill},{value})")
        if given.gap:
            notation.define("", given.gap, f"IF({empty},1,0)")
        doubtful = empty
        if not self.model.periods(given.name):
            low, high = (f"{end + origin:.15G}" for end in (given.low, given.high))
            doubtful = f"OR({empty},{cell}<{low},{cell}>{high})"
        return _InputColumn(given.fill + origin, _number_format(given), doubtful)

    def results(self) -> dict[str, str]:
        """The formulas by the names of the columns that `predict` adds."""
        results = self.calculation.results
        named = {f"{each.kind}_{each.name}": self.notation.write(each.symbol) for each in results}
        if not self.model.classes:
            return named
        target, cells = self.model.target_names[0], list(named.values())
        classes, span = self.list_words(target, self.model.classes), f"{cells[0]}:{cells[-1]}"
        return {f"predicted_{target}": f"INDEX({classes},MATCH(MAX({span}),{span},0))", **named}

    def fill(self, rows: int | None) -> None:
        notation, inputs = self.notation, self.calculation.inputs
        _check_column(notation.first_column + len(self.calculation.steps))
        columns = [
            self.read_word(k, given) if isinstance(given, Choice) else self.read_number(k, given)
            for k, given in enumerate(inputs, start=1)
        ]
        for step in self.calculation.steps:
            notation.define(step.heading, step.symbol, notation.write(step.formula))
        used = f"COUNTA($A{_ROW}:${get_column_letter(len(inputs))}{_ROW})>0"
        results = self.results()
        formulas = {
            **{
                k: f'IF({used},{each},"")'
                for k, each in enumerate(results.values(), len(inputs) + 1)
            },
            **{notation.columns[symbol]: each for symbol, each in notation.formulas.items()},
        }
        if max(len(each.replace(_ROW, "1048576")) for each in formulas.values()) >= LONGEST_FORMULA:
            raise too_large("a workbook", f"a formula would pass {LONGEST_FORMULA:,} characters")

        last = 1 + (rows or min(_MOST_ROWS, max(_FEWEST_ROWS, _FORMULAS // len(formulas))))
        for column, formula in formulas.items():
            for row in range(2, last + 1):
                self.sheet.cell(row, column, "=" + formula.replace(_ROW, str(row)))
        self.add_headings(list(results))
        self.round_results(last)
        self.prepare_inputs(columns, used, last)
        self.describe(last)

    def add_headings(self, results: list[str]) -> None:
        sheet, hidden = self.sheet, self.notation.columns
        names = [(given.name, _INPUT) for given in self.calculation.inputs]
        for column, (name, fill) in enumerate([*names, *((n, _RESULT) for n in results)], start=1):
            centred = Alignment(horizontal="center", vertical="center", wrap_text=True)
            _put(sheet, 1, column, name, font=_BOLD, fill=fill, alignment=centred)
            width = min(40, max(17, len(name.encode()) + 4))
            sheet.column_dimensions[get_column_letter(column)].width = width
        for symbol in self.notation.formulas:
            _put(sheet, 1, hidden[symbol], symbol.name, font=_BOLD)
        ends = map(get_column_letter, (min(hidden.values()), max(hidden.values())))
        sheet.column_dimensions.group(*ends, hidden=True)
        sheet.freeze_panes = "A2"

    def round_results(self, last: int) -> None:
        """Only as shown: the cells keep every digit."""
        usual = self.calculation.evaluate(self.calculation.sample())
        for column, values in enumerate(usual, start=self.notation.first_column - 1 - len(usual)):
            shown = "0.0000" if self.model.classes else _result_format(values)
            for row in range(2, last + 1):
                self.sheet.cell(row, column).number_format = shown

    def prepare_inputs(self, columns: list[_InputColumn], used: str, last: int) -> None:
        for place, column in enumerate(columns, start=1):
            letter = get_column_letter(place)
            cells = f"{letter}2:{letter}{last}"
            self.sheet.column_dimensions[letter].number_format = column.number_format
            _put(self.sheet, 2, place, column.example, number_format=column.number_format)
            rule = f"AND({used},{column.doubtful})".replace(_ROW, "2")
            self.sheet.conditional_formatting.add(cells, FormulaRule([rule], fill=_DOUBT))
            if words := self.word_lists.get(place):
                self.sheet.add_data_validation(
                    DataValidation("list", formula1=words, allow_blank=True, sqref=cells)
                )

    def describe(self, last: int) -> None:
        about, notes = self.about, [line.format(last=last) for line in _INSTRUCTIONS]
        if codes := self.model.conventions.missing_numbers:
            notes.append(f"These count as an empty cell: {', '.join(map(spell_number, codes))}.")
        if interval := self.model.interval:
            notes.append(f"The lower and upper columns bound a {interval.coverage:.0%} interval.")
        for row, note in enumerate(notes, start=1):
            _put(about, row, 1, note)
        about["A1"].font = _BOLD
        top = len(notes) + 2
        for sheet, row, names in (
            (about, top, ("Input", "Symbol", "Trained from", "Trained to", "Unit")),
            (self.words, 1, ("Column", "Word", "Number")),
        ):
            for column, name in enumerate(names, start=1):
                _put(sheet, row, column, name, font=_BOLD)
        for place, given in enumerate(self.calculation.inputs, start=1):
            _put(about, top + place, 1, given.name)
            _put(about, top + place, 2, f"x{place}")
            if isinstance(given, Choice):
                _put(about, top + place, 3, "see Words")
                continue
            origin = SERIAL_OF_EPOCH if given.is_date else 0
            for column, end in ((3, given.low), (4, given.high)):
                _put(about, top + place, column, end + origin, number_format=_number_format(given))
            if given.unit.text and not given.is_date:
                _put(about, top + place, 5, given.convention or given.unit.text)
        for sheet in (about, self.notation.weights, self.words):
            sheet.sheet_format.defaultColWidth = 18
            sheet.column_dimensions["A"].width = 32


def _number_format(given: Quantity) -> str:
    if not given.is_date:
        return "0.00%" if given.unit == Unit(PERCENT, in_cells=True) else "General"
    whole_days = given.low % 1 == given.high % 1 == given.fill % 1 == 0
    return "yyyy-mm-dd" if whole_days else "yyyy-mm-dd hh:mm"


def _result_format(values: FloatArray) -> str:
    """About four digits of the spread, or of a small value if that takes more."""
    size = min(np.ptp(values), np.quantile(np.abs(values), 0.25))
    if not 1e-4 < size < 1e9:
        return "0.0000E+00"
    return f"{0:.{max(0, 3 - math.floor(math.log10(size)))}f}"


def workbook_file(model: Ensemble, rows: int | None = None) -> bytes:
    """`rows` of formulas stand ready; by default as many as keep the file quick to open."""
    check_size(model, MOST_WEIGHTS, "a workbook")
    book = _Book(model, calculation_of(model))
    book.fill(rows)
    content = io.BytesIO()
    book.book.save(content)
    return content.getvalue()
