"""Labelling samples in the preview, by ticking them or by a word in their titles.

Labels are kept with the import as they are given, and become a column when the files are next read.
"""

from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import Input, Output, State, ctx, html, no_update

from analysis.data.selection import as_text
from analysis.errors import UserError
from components.grid import new_grid
from components.layout import attributes
from importers.clinical.labels import with_labels
from importers.report import count, quoted
from pages.datasets.corrections import again_button
from pages.datasets.folders import import_at, open_preview
from pages.server.guard import Visit, callback
from services.imports import recipe_of
from storage.datasets import read_dataset
from storage.previews import keep_draft
from storage.schema import Job

DEFAULT_COLUMN = "class"
MAX_SHOWN_COLUMNS = 8
MAX_SHOWN_CELLS = 60_000
MAX_LENGTH = 80
_NAMES = " "  # stands for the samples' own names in a list of columns
_TELLING = ("title", "study", "source_name")


def labelling(visit: Visit, job: Job) -> html.Details:
    samples = _samples(visit, job)
    labels = recipe_of(job, with_draft=True).labels
    column = next(reversed(labels), DEFAULT_COLUMN)
    columns, rows, summary = _table(job, samples, column)
    grid = new_grid(columns, rows, max_rows=10, rowSelection={"mode": "multiRow", "selectAll": "filtered"})
    grid.id, grid.getRowId = "label-grid", "params.data.sample"
    places: Any = [{"value": _NAMES, "label": "The sample's name"}]
    places += [{"value": name, "label": name} for name in _text_columns(samples)]
    fields = [
        dmc.TextInput(id="label-column", label="Column to fill", value=column, debounce=True),
        dmc.Autocomplete(id="label-value", label="Label to give", data=["sensitive", "resistant"], value=""),
        dmc.TextInput(id="label-words", label="Words to look for", placeholder="parental"),
        dmc.Select(
            id="label-place",
            label="Look in",
            data=places,
            value="title" if "title" in samples else _NAMES,
            allowDeselect=False,
        ),
    ]
    about = (
        "Type a label, then tick samples or give words that they all have. A study's name counts as a word. "
        "A later label replaces an earlier one, and an empty label removes it."
    )
    buttons = [
        html.Button("Label those with the words", id="label-by-words", className="button"),
        html.Button("Label the ticked samples", id="label-ticked", className="button"),
        again_button("Apply the labels", "labels"),
    ]
    body = [
        html.P(about, className="quiet"),
        html.Div(fields, className="fields four"),
        html.Div(buttons, className="row"),
        html.P(summary, id="label-summary", **attributes(aria_live="polite")),
        grid,
    ]
    has_gaps = "study" in samples and DEFAULT_COLUMN in samples and samples[DEFAULT_COLUMN].isna().any()
    return html.Details(
        [html.Summary("Label samples"), html.Div(body, className="stack corrections")],
        open=bool(has_gaps) or has_new_labels(job),
    )


def has_new_labels(job: Job) -> bool:
    return recipe_of(job, with_draft=True).labels != recipe_of(job).labels


def _samples(visit: Visit, job: Job) -> pd.DataFrame:
    return read_dataset(open_preview(visit, job), job.name).samples


def _text_columns(samples: pd.DataFrame) -> list[str]:
    """Those that tell samples apart, with GEO's most telling ones first."""
    text = [name for name, cells in samples.select_dtypes(exclude="number").items() if cells.nunique(dropna=False) > 1]
    return sorted(map(str, text), key=lambda name: _TELLING.index(name) if name in _TELLING else len(_TELLING))


def _table(job: Job, samples: pd.DataFrame, column: str) -> tuple[list[Any], list[Any], str]:
    """The grid's columns and rows, and the count of each label."""
    samples = with_labels(samples, recipe_of(job, with_draft=True).labels)
    labels = as_text(samples[column]) if column in samples else pd.Series(None, samples.index, dtype=object)
    others = [name for name in _text_columns(samples) if name not in (column, "geo_accession")]
    others = others[: min(MAX_SHOWN_COLUMNS, max(1, MAX_SHOWN_CELLS // len(samples)))]
    # Fields are numbered because the grid reads a dot in a field's name as a path.
    shown = {"sample": ("Sample", samples.index.to_series()), "label": (column, labels)}
    shown |= {f"c{number}": (name, samples[name]) for number, name in enumerate(others)}
    columns = [
        {"field": field, "headerName": name, "tooltipField": field, "filter": "agTextColumnFilter"}
        | {"cellDataType": False, "flex": 2 if name == "title" else 1, "minWidth": 260 if name == "title" else 130}
        for field, (name, _) in shown.items()
    ]
    rows = pd.DataFrame({field: cells.astype(object) for field, (_, cells) in shown.items()}).fillna("")
    sizes = [f"{size:,} {quoted(label)}" for label, size in labels.value_counts().head(6).items()]
    summary = f"In {quoted(column)}: {', '.join([*sizes, f'{labels.isna().sum():,} without a label'])}."
    pending = " Press 'Apply the labels' when you are done." if has_new_labels(job) else ""
    return columns, rows.to_dict("records"), summary + pending


def _with_words(samples: pd.DataFrame, words: str, place: object) -> list[str]:
    """The samples that have every word, in any letter case, in that column or as their study's name."""
    text = as_text(samples[place]).fillna("") if isinstance(place, str) and place in samples else samples.index
    studies = as_text(samples["study"]).fillna("") if "study" in samples else [""] * len(samples)
    wanted = words.casefold().split()
    if not wanted:
        raise UserError("Type the words to look for first.")
    found = [
        name
        for name, cell, study in zip(samples.index, text, studies, strict=True)
        if all(word in cell.casefold() or word == study.casefold() for word in wanted)
    ]
    if not found:
        raise UserError(f"No sample has {quoted(words)} there. Try another word, or look in another column.")
    return found


@callback(
    Output("label-grid", "columnDefs"),
    Output("label-grid", "rowData"),
    Output("label-summary", "children"),
    Output("label-grid", "selectedRows"),
    Input("label-by-words", "n_clicks"),
    Input("label-ticked", "n_clicks"),
    Input("label-column", "value"),
    State("label-value", "value"),
    State("label-words", "value"),
    State("label-place", "value"),
    State("label-grid", "selectedRows"),
    State("url", "href"),
)
def give_label(
    visit: Visit,
    _by_words: int,
    _by_ticks: int,
    column: str | None,
    label: str | None,
    words: str | None,
    place: str | None,
    ticked: list[dict[str, str]] | None,
    href: str,
) -> tuple[Any, ...]:
    job = import_at(visit, href)
    samples, done = _samples(visit, job), ""
    column, label = (" ".join(str(typed or "").split())[:MAX_LENGTH] for typed in (column, label))
    column = column or DEFAULT_COLUMN
    if pressed := {"label-by-words", "label-ticked"}.intersection(ctx.triggered_prop_ids.values()):
        if "label-by-words" in pressed:
            names = _with_words(samples, str(words or ""), place)
        elif not (names := samples.index.intersection([row["sample"] for row in ticked or ()]).tolist()):
            raise UserError("Tick samples in the table first.")
        labels = recipe_of(job, with_draft=True).labels
        labels[column] = labels.pop(column, {}) | dict.fromkeys(names, label)
        job = keep_draft(visit.store, job, labels=labels)
        done = f"{'Labelled' if label else 'Cleared'} {count(len(names), 'sample')}. "
    columns, rows, summary = _table(job, samples, column)
    return columns, rows, done + summary, [] if pressed else no_update
