"""What the import did: every change, each file as it was read, and what did not match."""

from collections.abc import Iterator

import pandas as pd

from components.cards import Card
from components.sections.dataset.view import LOG_SCALE, DatasetView, histogram_figure

_LISTS = {
    "unmatched_samples": ("Samples that did not match", "These are named in one table and not in another."),
    "identifiers": ("Gene identifiers", "Those that were renamed, repaired or not recognised."),
}


def import_cards(view: DatasetView) -> Iterator[Card]:
    details = view.details
    guide = "Every change between the files and the dataset." if view.notes else "Nothing had to be changed."
    yield Card("What the import did", guide, text=view.notes, wide=True)
    stages = dict(list(details["values"].groupby("stage", sort=False))) if "values" in details else {}
    if len({bins["high"].max() for bins in stages.values()}) > 1:  # the values were transformed
        for stage, bins in stages.items():
            figure = histogram_figure(bins, x=f"Expression ({stage})", y="Number of values", height=280)
            yield Card(f"Values {stage}", LOG_SCALE, figure=figure, data=bins)
    for number, file in enumerate(details["files"].itertuples() if "files" in details else ()):
        if (corner := f"corner_{number}") in details:
            yield Card(
                file.label[0].upper() + file.label[1:],
                f"The top left corner as read, of {file.rows:,} rows and {file.columns:,} columns ({file.format}).",
                table=details[corner],
                wide=True,
            )
    for name, (title, guide) in _LISTS.items():
        if name in details and len(details[name]):
            yield Card(title, guide, table=_in_words(details[name]), wide=True)


def _in_words(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns=lambda name: name.replace("_", " ").capitalize())
