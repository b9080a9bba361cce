"""The cells of a sample table's column as text, times or dates."""

import re
from collections.abc import Iterable
from typing import Literal

import pandas as pd

from analysis.wording import words

TimeUnit = Literal["days", "weeks", "months", "years"]

NOT_KNOWN = re.compile(
    r"unk(nown)?|missing|n ?[ade]|nan|discrepancy"
    r"|not (known|reported|available|applicable|evaluable|evaluated|assessed)"
)
_TIME_UNIT = r"(?:d|days?|w|wks?|weeks?|m|mos?|mths?|months?|y|yrs?|years?)"
_WRITTEN_TIME = re.compile(rf"(>=?|≥|<)? ?(-?\d+(?:[.,]\d+)?) ?(\+|\*)? ?({_TIME_UNIT})?\.? ?(\+)?", re.IGNORECASE)
MIN_SERIAL_DATE = 10_000  # a spreadsheet counts days from 1900, so this is in 1927
DAYS_IN: dict[TimeUnit, float] = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
_DATE = re.compile(
    r"\d{4}([-/.])\d\d?\1\d\d?([ T].*)?|\d\d?([-/. ])(\d\d?|[A-Za-z]{3,9})\3\d\d(\d\d)?( .*)?"
    r"|[A-Za-z]{3,9}\.? \d\d?,? \d{4}"
)


def known_text(values: pd.Series) -> pd.Series:
    """Values as a user would type them, so 1.0 is "1". Words such as "unknown" and "[Not Available]" become NaN."""
    texts = {
        value: f"{value:.15g}" if isinstance(value, float) else str(value).strip() for value in values.dropna().unique()
    }
    known = {
        value: text
        for value, text in texts.items()
        if text.strip("'") not in ("", "--", "?") and not NOT_KNOWN.fullmatch(words(text))
    }
    return values.astype(object).map(known).astype(object)


def written_times(values: pd.Series, unit: TimeUnit | None = None) -> pd.DataFrame:
    """Each cell's `time`, NaN if it is none, and whether that is a `lower_bound`, as in ">60" and "60+".

    A cell that names its own unit, such as "2 years", is converted to `unit`. "<1" is 0.5, so that it ranks below 1.
    """
    if values.dtype != object:
        return pd.DataFrame({"time": pd.to_numeric(values, errors="coerce").astype(float), "lower_bound": False})
    times, bounds = {}, set()
    for cell in values.dropna().unique():
        if found := _WRITTEN_TIME.fullmatch(str(cell).strip()):
            own = _unit_of(found[4])
            times[cell] = float(found[2].replace(",", ".")) * (DAYS_IN[own] / DAYS_IN[unit] if own and unit else 1)
            if found[1] == "<":
                times[cell] /= 2
            elif found[1] or found[3] or found[5]:
                bounds.add(cell)
    return pd.DataFrame({"time": values.map(times).astype(float), "lower_bound": values.isin(bounds)})


def written_unit(values: pd.Series) -> TimeUnit | None:
    """The time unit that the cells name most often, if any does."""
    found = (_WRITTEN_TIME.fullmatch(str(cell).strip()) for cell in values.dropna())
    units = [_unit_of(each[4]) for each in found if each and each[4]]
    return max(dict.fromkeys(units), key=units.count, default=None)


def _unit_of(word: str | None) -> TimeUnit | None:
    return next((unit for unit in DAYS_IN if word and unit[0] == word[0].lower()), None)


def holds_dates(values: pd.Series) -> bool:
    """Return whether a column holds dates: as text or, under a name that says so, as a spreadsheet's numbers."""
    if values.dtype != object:
        return "date" in words(str(values.name)).split() and values.count() > 0 and bool(values.min() > MIN_SERIAL_DATE)
    first = known_text(values.dropna().head(200)).dropna()
    with_digits = first[first.str.contains(r"\d", na=False)]
    return 2 * sum(bool(_DATE.fullmatch(cell)) for cell in with_digits) > len(with_digits)


def day_comes_first(columns: Iterable[pd.Series]) -> bool | None:
    """Whether 03/04/2020 is in April, as the other dates show. None if they do not; True if no date is so written."""
    cells = (str(cell) for values in columns for cell in values.dropna().unique())
    found = [each for cell in cells if (each := re.match(r"(\d\d?)([-/. ])(\d\d?)\2\d\d", cell))]
    days_first, months_first = (any(int(each[at]) > 12 for each in found) for at in (1, 3))
    if days_first != months_first:
        return days_first
    return True if all(each[2] == "." for each in found) else None


def written_dates(values: pd.Series, *, day_first: bool) -> pd.Series:
    """The cells as dates; NaT where one is none. `day_first` settles 03/04/2020, and leaves 2020-03-04 alone."""
    if values.dtype != object:
        if values.min() > 10**7:
            return pd.to_datetime(known_text(values), format="%Y%m%d", errors="coerce", utc=True)
        return pd.to_datetime(values, unit="D", origin="1899-12-30", errors="coerce", utc=True)
    dates = {
        cell: pd.to_datetime(
            cell, format="mixed", dayfirst=day_first and not cell[:4].isdecimal(), errors="coerce", utc=True
        )
        for cell in map(str, values.dropna().unique())
        if _DATE.fullmatch(cell)
    }
    return pd.to_datetime(values.map(dates), utc=True)
