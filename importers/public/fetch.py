"""An entry's files, and what is particular to it once they are read."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from importers.choices import Imported
from importers.public.catalogue import Catalogue, Entry
from importers.public.download import Downloader
from importers.public.geo import fetch_series


def fetch_entry(
    catalogue: Catalogue,
    entry: Entry,
    folder: Callable[[str], Path],
    report: Callable[[str, float], None],
    platform: str | None = None,
) -> dict[str, Path]:
    """The files by role. `folder(role)` is where each goes."""
    downloader = Downloader(catalogue.allows, report)
    if not entry.files:
        return fetch_series(catalogue, downloader, entry.key, platform, folder)
    return {role: downloader.fetch(url, folder(role) / url.rpartition("/")[2]) for role, url in entry.files.items()}


def finish_entry(imported: Imported, entry: Entry) -> Imported:
    """Put together the sample columns that the entry lists, and record the credit and the terms."""
    samples = imported.dataset.samples
    notes = [f"Source: {entry.name}. Credit: {entry.credit}. Terms: {entry.terms.summary} ({entry.terms.address})"]
    for column, fields in entry.columns.items():
        found = [name for name in samples if _key(name) in map(_key, fields)]
        if absent := [name for name in fields if _key(name) not in map(_key, found)]:
            notes.append(f"Found no field {' or '.join(map(repr, absent))} to put in '{column}'.")
        if found and found != [column]:
            stacked = pd.concat([samples[name].dropna().astype(object) for name in found])
            joined = stacked[~stacked.index.duplicated()].reindex(samples.index).infer_objects()
            samples = samples.drop(columns=found).assign(**{column: joined})
            notes.append(f"Made the column '{column}' from {' and '.join(map(repr, found))}.")
    first = [column for column in entry.columns if column in samples]
    dataset = replace(imported.dataset, samples=samples[[*first, *samples.columns.drop(first)]])
    return replace(imported, dataset=dataset, notes=[*imported.notes, *notes])


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
