"""The clinical and mutation columns that a cohort is adjusted for, or split by. No outcome shapes them."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.data.columns import known_text
from analysis.data.dataset import Dataset
from analysis.errors import UserError
from analysis.wording import listed, signed, suggest

MAX_LEVELS = 40
MAX_NUMBERS_AS_SUBGROUPS = 5  # such as stage 0 to 4; a column with more is split at its median
MIN_SKEWNESS = 2.0  # that of an exponential distribution
MIN_VALUES_TO_LOG = 10
MUTATION = " mutation"

_FUNCTION = re.compile(r"(log\s*\(\s*1\s*\+|log1p\s*\(|log\s*\(|linear\s*\(|category\s*\()\s*(.+?)\s*\)", re.IGNORECASE)
_CUT = re.compile(r"(.+?)\s*(>=|≥|>|<=|≤|<)\s*([-−]?\d+(?:\.\d+)?)")


def read_covariates(dataset: Dataset, entries: Sequence[str], units: pd.Series, field: str) -> pd.DataFrame:
    """Return a column of numbers or of text for each entry, with a row for each of the `units` (a number by sample).

    An entry is a column or mutation, alone or as `log(1 + x)`, `log(x)`, `linear(x)`, `category(x)` or `x >= 65`.
    A strongly skewed column that stands alone is logged, and then named so.
    """
    columns = {}
    for entry in entries:
        values, is_bare = _read_entry(dataset, entry, units, field)
        if is_bare and _is_skewed(values):
            values = pd.Series(np.log1p(values), name=f"log(1 + {values.name})")
        columns[values.name] = values
    return pd.DataFrame(columns, index=units.unique())


def read_subgroups(dataset: Dataset, entries: Sequence[str], units: pd.Series, field: str) -> pd.DataFrame:
    """As `read_covariates`, with every column as ordered categories. Many numbers are split at their median."""
    columns = {}
    for entry in entries:
        values = _read_entry(dataset, entry, units, field)[0]
        if values.dtype == float and values.nunique() > MAX_NUMBERS_AS_SUBGROUPS:
            median = values.median()
            values = _cut(values, median, upper_holds_cut=median == values.max())
        elif values.dtype == float:
            values = values.astype("category").cat.rename_categories(signed)
        columns[entry] = values.astype("category")
    return pd.DataFrame(columns, index=units.unique())


def column_of(dataset: Dataset, entry: str) -> str:
    """Return the column that an entry reads, which may not exist."""
    return _parse(dataset, entry)[0]


def covariate_cells(dataset: Dataset, name: str, field: str) -> pd.Series:
    """Return each sample's value in the clinical column or mutation `name`, or refuse with the nearest names."""
    if name in dataset.samples:
        return dataset.samples[name]
    for gene in (name, name.removesuffix(MUTATION)):
        if gene in dataset.mutations:
            return dataset.mutations[gene].map({1: "mutated", 0: "wild type"}).rename(gene + MUTATION)
    hint = suggest(name, [*dataset.samples.columns, *dataset.mutations.columns])
    raise UserError(f"'{dataset.name}' has no clinical column or mutation called '{name}'. {hint}", field=field)


def offered_covariates(dataset: Dataset) -> list[str]:
    """Return the entries that a form suggests: the columns that are neither outcomes nor names, then mutations."""
    design, samples = dataset.design, dataset.samples
    outcomes = {name for each in design.survival for name in (each.time, each.event, each.censored_time, each.start)}
    outcomes |= {design.unit_column, *(each.column for each in design.responses)}
    counts = samples.nunique()
    limit = min(MAX_LEVELS, len(samples) / 2)
    usable = (counts > 1) & (samples.columns.isin(samples.select_dtypes("number").columns) | (counts <= limit))
    mutated = dataset.mutations.columns[dataset.mutations.sum() > 0]
    return [*(name for name in samples.columns[usable] if name not in outcomes), *(mutated.astype(str) + MUTATION)]


def _parse(dataset: Dataset, entry: str) -> tuple[str, str, float]:
    """The column, what is done to it, and any cut. A column's own name wins over the notation."""
    if entry not in dataset.samples and entry not in dataset.mutations:
        if found := _FUNCTION.fullmatch(entry.strip()):
            function = re.sub(r"[\s(]", "", found[1]).casefold()
            return found[2], "log1p" if function == "log1+" else function, np.nan
        if found := _CUT.fullmatch(entry.strip()):
            return found[1], found[2], float(found[3].replace("−", "-"))
    return entry, "", np.nan


def _read_entry(dataset: Dataset, entry: str, units: pd.Series, field: str) -> tuple[pd.Series, bool]:
    """Each unit's first known value, and whether the entry is a column's bare name."""
    name, step, cut = _parse(dataset, entry)
    cells = covariate_cells(dataset, name, field)[units.index]
    values = _numbers_or_text(cells).groupby(units.to_numpy(), sort=False).first().rename(cells.name)
    if values.nunique() < 2:
        raise UserError(f"'{name}' does not vary among these patients. Leave it out.", field=field)
    if step not in ("", "category") and values.dtype != float:
        raise UserError(f"'{entry}' needs numbers, but '{name}' holds {listed(_not_numbers(values))}.", field=field)
    if step == "category" and values.dtype == float:
        values = values.map(signed, na_action="ignore")
    elif step in ("log", "log1p"):
        if values.min() + (step == "log1p") <= 0:
            advice = f"Use log(1 + {name})." if values.min() > -1 else "Use it as it is."
            raise UserError(f"'{name}' goes down to {signed(values.min())}, which has no log. {advice}", field=field)
        logged = f"log(1 + {name})" if step == "log1p" else f"log({name})"
        values = pd.Series(np.log(values + (step == "log1p")), name=logged)
    elif not np.isnan(cut):
        values = _cut(values, cut, upper_holds_cut=step in (">=", "≥", "<")).rename(entry)
        if values.nunique() < 2:
            raise UserError(f"All these patients lie on one side of '{entry}'. Choose another cut.", field=field)
    if values.dtype == object:
        _check_levels(values, dataset, field)
    return values, not step


def _numbers_or_text(cells: pd.Series) -> pd.Series:
    """Text is spelt one way, whatever its case. A capped number among many plain ones, such as ">89", is its cap."""
    text = known_text(cells)
    numbers = pd.to_numeric(text, errors="coerce")
    if numbers.nunique() > MAX_NUMBERS_AS_SUBGROUPS:
        numbers = pd.to_numeric(text.str.strip("<>=≤≥+ "), errors="coerce")
    if numbers.count() == text.count():
        return numbers.astype(float).where(np.isfinite(numbers))
    spellings = {word.casefold(): word for word in text.value_counts().index[::-1]}
    return text.str.casefold().map(spellings)


def _not_numbers(values: pd.Series) -> list[str]:
    return list(values[pd.to_numeric(values, errors="coerce").isna()].dropna().unique())


def _check_levels(values: pd.Series, dataset: Dataset, field: str) -> None:
    """Levels are shown on share links, so they must not be the names of samples or patients."""
    count, words = values.nunique(), _not_numbers(values)
    if 0 < len(words) < count / 2 and count > 2 * MAX_NUMBERS_AS_SUBGROUPS:
        message = f"'{values.name}' holds numbers, but also {listed(words)}. Correct those cells, or empty them."
        raise UserError(message, field=field)
    if count > min(MAX_LEVELS, max(values.count() / 2, 2)) or values.isin(dataset.samples.index).all():
        raise UserError(
            f"'{values.name}' has {count:,} different values among {values.count():,} patients. Choose a column of "
            f"numbers, or one that puts them into at most {MAX_LEVELS} groups.",
            field=field,
        )


def _is_skewed(values: pd.Series) -> bool:
    """Left as it is, such a column adjusts for its few largest values and for little else."""
    if values.dtype != float or values.nunique() < MIN_VALUES_TO_LOG or values.min() < 0:
        return False
    skewness, logged = pd.DataFrame({"plain": values, "logged": np.log1p(values)}).skew()
    return skewness > MIN_SKEWNESS and abs(logged) < 2 / 3 * skewness


def _cut(values: pd.Series, cut: float, *, upper_holds_cut: bool) -> pd.Series:
    signs = ("<", "≥") if upper_holds_cut else ("≤", ">")
    labels = [f"{sign} {signed(cut)}" for sign in signs]
    return pd.cut(values, [-np.inf, cut, np.inf], right=not upper_holds_cut, labels=labels)
