"""The cells of a response table as numbers: bounds, spreads, units, and IC50s that were never reached."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.data.dataset import Measure
from analysis.errors import UserError
from importers.files.cells import is_number, parse_numbers
from importers.files.table import Table
from importers.report import cell_at, some
from importers.responses.measures import may_be_potency, measure_in
from importers.responses.units import in_one_unit

_BOUND = re.compile(r"^([<>]=?|[≤≥]) *")
_SPREAD = re.compile(r" *(±|\+/-) *[\d.,]+")
_UNIT = re.compile(r"(?i) *([pnuµμm]?m)$")
_NEVER_REACHED = (
    r"(?i)^\s*(\+?∞|infinite|n\.?r\.?|(ic ?50 )?not (reached|achieved|attained)"
    r"|no (effect|inhibition|response|activity)|inactive|resistant"
    r"|(>=?|≥|above) *(the )?(c ?max|max|top|highest)[a-z. ]*)\s*$"
)
_CELLS_AT_ONCE = 200_000


@dataclass(frozen=True)
class Response:
    drug: str
    values: pd.Series
    measure: Measure
    origin: str  # the file and column that state, or fail to state, the measure
    screen: str
    drug_id: str = ""
    condition: str = ""  # such as the time of exposure, where the file has several
    capped: int = 0  # values that had no finite number


def file_measure(table: Table) -> Measure:
    """From the file's name, its sheet's, or the corner of its header."""
    return measure_in(table.title) or measure_in(table.name) or measure_in(table.names[0]) or Measure()


def holds_number(cell: str) -> bool:
    """Return whether the cell is a number, perhaps with a bound, a spread or a unit."""
    return is_number(_UNIT.sub("", _SPREAD.sub("", _BOUND.sub("", cell))))


def read_numbers(table: Table, cells: pd.DataFrame) -> pd.DataFrame:
    """A bound such as '>10' counts as its number, and 'not reached' as infinite."""
    step = 1 + _CELLS_AT_ONCE // max(1, len(cells))
    bounds: dict[str, None] = {}
    parts = [_numbers(table, cells.iloc[:, at : at + step], bounds) for at in range(0, cells.shape[1], step)]
    if bounds:
        table.report.note(f"Took bounds in {table.name}, such as {some(bounds)}, at their value.")
    return pd.DataFrame(np.hstack(parts), cells.index, cells.columns)


def _numbers(table: Table, cells: pd.DataFrame, bounds: dict[str, None]) -> np.ndarray:
    written = pa.array(cells.to_numpy().ravel(), pa.string())
    bare, unreached, has_units = written, np.zeros(len(written), bool), False
    if pc.any(pc.match_substring_regex(written, r"[^-\d.,eENA]")).as_py():
        unreached = pc.match_substring_regex(written, _NEVER_REACHED).to_numpy(zero_copy_only=False)
        unreached &= np.tile([may_be_potency(_measure(table, name)) for name in cells.columns], len(cells))
        written = pc.if_else(unreached, "Inf", written)
        means = pc.replace_substring_regex(written, _SPREAD.pattern, "")
        unbounded = pc.replace_substring_regex(means, _BOUND.pattern, "")
        bare = pc.replace_substring_regex(unbounded, r"(\d)" + _UNIT.pattern, r"\1")
        bounds |= dict.fromkeys(written.filter(pc.not_equal(means, unbounded)).unique().to_pylist())
        has_units = bare != unbounded
        if means != written:
            table.report.note(f"Left out the spread after ± in {table.name}.")
    decimal = table.decimal(bare.unique().to_pylist())
    read = parse_numbers(bare, np.ones(len(bare), bool), decimal)
    if len(read.text_at):
        raise UserError(
            f"{table.name} holds text where a number belongs: {cell_at(cells, read.text_at[0])}. "
            "Correct it, or write NA for a missing value."
        )
    if decimal == "comma":
        table.report.note(f"Read {table.name} with a decimal comma.")
    values, unreached = read.values.reshape(cells.shape), unreached.reshape(cells.shape)
    for at, name in enumerate(cells.columns):
        if unreached[:, at].any() and _measure(table, name).sensitive == "high":
            values[unreached[:, at], at] = -np.inf
        if has_units:
            units = cells[name].str.extract(_UNIT)[0].fillna("")
            values[:, at] = in_one_unit(table, pd.Series(values[:, at], cells.index, name=name), units)
    return values


def _measure(table: Table, column: str) -> Measure:
    return measure_in(column) or file_measure(table)


def capped(values: pd.Series, measure: Measure, top_dose: float = np.nan) -> tuple[pd.Series, int]:
    """One response's infinite values at the end of its finite ones, and how many they were.

    A drug that never halves growth has no IC50. Leaving those samples out would remove the most resistant ones.
    """
    infinite = np.isinf(values.to_numpy())
    if not infinite.any():
        return values, 0
    finite = values[~infinite]
    if not may_be_potency(measure):
        return values.mask(infinite), 0
    lowest = finite[finite > 0].min() if measure.needs_log else finite.min()
    values = values.mask(values == np.inf, np.fmax(finite.max(), top_dose)).mask(values == -np.inf, lowest)
    return values, int(values[infinite].count())
