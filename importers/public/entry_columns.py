"""What is particular to an entry once its files are read: its credit, and its sample columns."""

import re

import pandas as pd

from importers.public.catalogue import Entry
from importers.report import Report


def credit_note(entry: Entry) -> str:
    """Return the note that keeps an entry's source and terms with its dataset."""
    terms = f"{entry.publisher.terms} ({entry.publisher.terms_address})"
    return f"Source: {entry.name}. Credit: {entry.credit}. Terms: {terms}"


def join_columns(entry: Entry, samples: pd.DataFrame, report: Report) -> pd.DataFrame:
    """The samples' annotations, with the columns that the entry lists put together and placed first."""
    for column, fields in entry.columns.items():
        found = [name for name in samples if _key(name) in map(_key, fields)]
        if absent := [name for name in fields if _key(name) not in map(_key, found)]:
            report.note(f"Found no field {' or '.join(map(repr, absent))} to put in '{column}'.")
        if found and found != [column]:
            stacked = pd.concat([samples[name].dropna().astype(object) for name in found])
            joined = stacked[~stacked.index.duplicated()].reindex(samples.index).infer_objects()
            samples = samples.drop(columns=found).assign(**{column: joined})
            report.note(f"Made the column '{column}' from {' and '.join(map(repr, found))}.")
    first = [column for column in entry.columns if column in samples]
    return samples[[*first, *samples.columns.drop(first)]]


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
