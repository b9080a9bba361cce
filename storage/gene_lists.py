"""Uploaded gene sets and networks."""

import pandas as pd

from analysis.data.dataset import GeneSets
from analysis.errors import UserError
from knowledge.gene_sets import COLLECTIONS
from knowledge.networks import NETWORKS
from knowledge.signatures import CLASSICS
from storage.files import StoredTables, write_tables
from storage.schema import Source
from storage.sources import Kind, add_source, source_folder
from storage.store import Store

BUNDLED: dict[Kind, list[str]] = {"gene_sets": [*COLLECTIONS, CLASSICS], "network": list(NETWORKS)}


def save_gene_sets(
    store: Store, name: str, sets: GeneSets, *, owner_id: int | None = None, source_id: str | None = None
) -> Source:
    """Store a collection and return its record. With a `source_id`, a repeat changes nothing."""
    table = pd.DataFrame({"set": list(sets), "genes": list(sets.values())})
    return _save(store, "gene_sets", name, table, owner_id, source_id, {"sets": len(sets)})


def save_network(
    store: Store, name: str, edges: pd.DataFrame, *, owner_id: int | None = None, source_id: str | None = None
) -> Source:
    """Store the edges and return their record. With a `source_id`, a repeat changes nothing."""
    return _save(store, "network", name, edges, owner_id, source_id, {"edges": len(edges)})


def stored_gene_sets(store: Store, source_id: str) -> GeneSets:
    table = StoredTables(source_folder(store, source_id))["gene_sets"]
    return dict(zip(table["set"], map(list, table["genes"]), strict=True))


def stored_network(store: Store, source_id: str) -> pd.DataFrame:
    return StoredTables(source_folder(store, source_id))["network"]


def _save(
    store: Store,
    kind: Kind,
    name: str,
    table: pd.DataFrame,
    owner_id: int | None,
    source_id: str | None,
    counts: dict[str, int],
) -> Source:
    if name.strip() in BUNDLED[kind]:
        raise UserError(f"'{name}' comes with Markerlab. Choose another name.", field="name")
    return add_source(
        store,
        lambda folder: write_tables(folder, {kind: table}),
        kind=kind,
        name=name,
        owner_id=owner_id,
        counts=counts,
        source_id=source_id,
    )
