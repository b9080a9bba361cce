"""Tables for readers: columns in words, and files that a spreadsheet opens safely."""

import re
from collections.abc import Mapping

import pandas as pd

# A spreadsheet runs a cell that starts with one of these, unless it is a number or a lone sign.
_FORMULA = re.compile(r"(?![+-]?(\d+\.?\d*|\.\d+)?([eE][+-]?\d+)?$)\s*[=+\-@]")


def named(table: pd.DataFrame, names: Mapping[str, str]) -> pd.DataFrame:
    """Those of the columns that the table has, under words for readers."""
    return table.filter(list(names)).rename(columns=names)


def _defused(value: object) -> object:
    """A leading apostrophe makes a spreadsheet show a formula as text."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def to_tsv(table: pd.DataFrame) -> str:
    """The index is left out: reset it first if it holds names."""
    safe = table.set_axis(range(table.shape[1]), axis=1)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].astype(object).map(lambda cell: _defused(joined(cell)))
    header = [str(_defused(column)) for column in table.columns]
    return safe.to_csv(sep="\t", index=False, header=header, na_rep="NA", lineterminator="\n")


def joined(cell: object) -> object:
    """A cell that holds a list, as one text."""
    return ", ".join(map(str, cell)) if pd.api.types.is_list_like(cell) else cell  # type: ignore[call-overload]


def file_name(title: str, suffix: str = "") -> str:
    stem = re.sub(r"\W+", "-", title).strip("-").lower()[:80] or "markerlab"
    return f"{stem}.{suffix}" if suffix else stem
