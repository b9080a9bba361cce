"""One dataset: what is in it, a gene look-up, and its tables to download."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache, partial
from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import flask
import pandas as pd
from dash import html
from flask.typing import ResponseReturnValue

from analysis.data.dataset import Dataset
from analysis.errors import UserError
from components.cards import Card
from components.layout import dialog, dialog_button, link_button, offers, page_title, simulated_badge
from components.sections.dataset import DatasetView, dataset_tabs
from components.tables import file_name
from knowledge.gene_sets import load_gene_sets
from pages.datasets.design_editor import design_panel
from pages.datasets.folders import readable_dataset
from pages.datasets.gene_look_up import gene_look_up
from pages.datasets.manage_source import manage_button, manage_dialog
from pages.explorer import explorer
from pages.server.guard import Visit, route
from pages.server.page import ID, Address, Page, Subject, add_page
from services.export_dataset import table_names, tsv_pieces
from storage.access import NotFoundError
from storage.cache import cached
from storage.datasets import load_dataset, read_notes
from storage.files import StoredTables
from storage.gene_lists import BUNDLED, stored_gene_sets
from storage.overview import overview_in
from storage.schema import Source
from storage.sources import source_folder, sources_by_name

_TABLES = {
    "expression": "Genes in rows, as stored: with current symbols, after any transform.",
    "samples": "The samples' annotations.",
    "responses": "Samples in rows, drugs in columns.",
    "measures": "What each response measures, and its sensitive end. Import it as a second responses file.",
    "mutations": "Samples in rows; 1 where the event is present.",
}


def tabs_of(folder: Path, dataset: Dataset, **parts: Any) -> dict[str, Callable[[Mapping[str, str]], Iterable[Card]]]:
    """For a stored dataset or a preview, which have the same folder. `parts` are further ones of `DatasetView`."""
    overview = cache(partial(overview_in, folder, dataset))
    view = DatasetView(dataset, overview, StoredTables(folder / "details"), read_notes(folder), **parts)

    def cards(section: Callable[[DatasetView], Iterable[Card]], selection: Mapping[str, str]) -> Iterable[Card]:
        return (replace(card, simulated=dataset.simulated) for card in section(replace(view, selection=selection)))

    return {title: partial(cards, section) for title, section in dataset_tabs(view).items()}


def size_in_words(counts: Mapping[str, int]) -> str:
    named = [(counts[kind], kind) for kind in ("samples", "genes", "responses") if counts[kind]]
    return " · ".join(f"{count:,} {kind if count > 1 else kind[:-1]}" for count, kind in named)


def _open(visit: Visit, dataset_id: object) -> tuple[Source, Dataset]:
    record = readable_dataset(visit, dataset_id)
    named = sources_by_name(visit.store, visit.viewer, "dataset")
    name = next((name for name, other in named.items() if other.id == record.id), record.name)
    return record, load_dataset(visit.store, record, name)


def _subject(visit: Visit, record: Source, dataset: Dataset) -> Subject:
    store, uploaded = visit.store, sources_by_name(visit.store, visit.viewer, "gene_sets")
    collections = {name: partial(load_gene_sets, name) for name in BUNDLED["gene_sets"]}
    collections |= {name: partial(stored_gene_sets, store, each.id) for name, each in uploaded.items()}
    version = record.checksum + dataset.name + dataset.design.model_dump_json()
    version += repr({name: each.id for name, each in uploaded.items()})

    def remember(key: str, make: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        return pd.read_parquet(BytesIO(cached(store, record.id, (version + key).encode(), lambda: make().to_parquet())))

    tabs = tabs_of(source_folder(store, record.id), dataset, is_saved=True, collections=collections, remember=remember)
    return Subject(record.id, version, tabs)


def subject(visit: Visit, address: Address) -> Subject:
    return _subject(visit, *_open(visit, address.parts["id"]))


def layout(visit: Visit, address: Address) -> list[Any]:
    record, dataset = _open(visit, address.parts["id"])
    name = dataset.name
    actions = [
        gene_look_up(),
        link_button("Start a run", "/new?" + urlencode({"dataset": name}), primary=True),
        dialog_button("Download", "dataset-downloads"),
        *manage_button(visit, record),
    ]
    tables = [
        (
            html.A(f"{table}.tsv", href=f"/export/{record.id}/{table}.tsv", download="", className="button"),
            _TABLES[table],
        )
        for table in table_names(dataset)
    ]
    return [
        page_title(name, size_in_words(record.counts), badges=simulated_badge(record.simulated), actions=actions),
        design_panel(dataset, can_correct=visit.viewer.owns(record)),
        explorer(visit, _subject(visit, record, dataset), address),
        dialog("dataset-downloads", "Download", offers(tables), size="lg"),
        manage_dialog(),
    ]


@route("/export/<dataset_id>/<table>.tsv")
def download_table(visit: Visit, dataset_id: str, table: str) -> ResponseReturnValue:
    try:
        record, dataset = _open(visit, dataset_id)
        if table not in table_names(dataset):
            raise NotFoundError
    except UserError as error:
        return str(error), 404
    name = file_name(f"{record.name[:60].encode('ascii', 'ignore').decode()} {table}", "tsv")
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return flask.Response(tsv_pieces(dataset, table), mimetype="text/tab-separated-values", headers=headers)


add_page(Page(f"/datasets/{ID}", layout, subject))
