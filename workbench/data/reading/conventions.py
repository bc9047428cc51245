"""How a model's training table was read, so that later cells are read in the same way."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from workbench.data.reading.numbers import HOURS, PERCENT
from workbench.documents import DateOrder, DecimalMark, ModelDocument, Reading
from workbench.standalone import input_kinds, networks


class Unit(NamedTuple):
    text: str = ""  # empty for bare numbers
    in_cells: bool = False  # as in 12 kg; otherwise in a row of units below the names

    @property
    def is_converted(self) -> bool:
        """Whether a cell's value is another number than the one that it shows."""
        return self.in_cells and self.text in (PERCENT, HOURS)


@dataclass(frozen=True)
class Conventions:
    missing: tuple[str, ...] = ()  # data.missing, as typed
    missing_numbers: tuple[float, ...] = ()  # the values of those codes
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    units: Mapping[str, Unit] = field(default_factory=dict)  # nothing is known of other columns
    in_order: bool = False  # its inputs have no names of their own

    def unit_problem(self, name: str, given: Unit) -> str:
        """Why the column's numbers would not mean what they did in training, if so."""
        learnt = self.units.get(name)
        if learnt is None or not given.text:
            return ""
        if learnt.text and _spelling(learnt) != _spelling(given):
            return (
                f"is in {given.text}, but the model learnt it in {learnt.text}. Give it in "
                f"{learnt.text}"
            )
        if given.is_converted and not learnt.is_converted:
            written = "with a % sign" if given.text == PERCENT else "as a time of day"
            return (
                f"is written {written}, but the model learnt it from bare numbers. Write it as "
                "the training table does"
            )
        if given.text == PERCENT and learnt.is_converted and not given.is_converted:
            return (
                "has % only in the row of units, but the model learnt it from cells such as 5%. "
                "Put the sign in each cell"
            )
        return ""


def _spelling(unit: Unit) -> str:
    """The same for ℃ and °C, or m² and m2. Letter case counts, as mW is not MW."""
    return unicodedata.normalize("NFKC", unit.text).replace(" ", "")


def conventions_of(model: ModelDocument) -> Conventions:
    reading = model.get("reading")
    if reading is None:
        entries = [entry for network in networks(model) for entry in network["inputs"]]
        units = {e["name"]: Unit(e["unit"], True) for e in entries if "unit" in e}
        return Conventions(units=units, in_order=any(e.get("unnamed") for e in entries))
    return conventions_from(reading, [*input_kinds(model), *networks(model)[0]["targets"]])


def conventions_from(reading: Reading, names: Iterable[str]) -> Conventions:
    """`names` are the columns that were read. Those that it gives no unit held bare numbers."""
    units = dict.fromkeys(names, Unit())
    units |= {each["name"]: Unit(each["unit"], each["in_cells"]) for each in reading["units"]}
    codes = tuple(reading["missing"]), tuple(reading["missing_numbers"])
    return Conventions(*codes, reading["decimal"], reading["dates"], units)
