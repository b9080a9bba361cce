"""Several GEO series as one expression table and one sample table, with each sample's study and class."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from analysis.errors import UserError
from importers.choices import Choices, Files
from importers.dataset import import_dataset
from importers.public.catalogue import Catalogue, Entry
from importers.public.delivery import Delivery
from importers.public.geo import SeveralPlatformsError, fetch_series
from importers.report import count, quoted
from knowledge.genes import gene_table

_CLASS_WORDS = {"sensitive": r"(?<![a-z])(?:sensitive|parental)", "resistant": r"(?<![a-z])resistant"}
_DENIAL = re.compile(r"\b(?:non|not)\W*(?:sensitive|resistant)", re.IGNORECASE)


def fetch_studies(catalogue: Catalogue, delivery: Delivery) -> None:
    """Add the joined tables of the studies that arrive, if at least two do."""
    studies: dict[str, tuple[pd.DataFrame, pd.DataFrame]] = {}
    for entry in map(catalogue.find, delivery.entry.studies):
        # Of several platforms, the one that measures the most genes.
        if found := _read_platforms(catalogue, entry, delivery):
            dataset, notes = max(found, key=lambda each: len(_known_genes(each[0])))
            classes, source = classes_in_words(dataset.samples)
            labelled = f"classes from its field {quoted(source)}" if source else "no field that spells out the classes"
            delivery.notes += [
                f"{entry.key} ({entry.credit}): {count(len(classes), 'sample')}, {labelled}.",
                *(f"{entry.key}: {note}" for note in notes),
            ]
            own = pd.DataFrame({"study": entry.key, "class": classes, **entry.facts})
            fields = dataset.samples.rename(columns={name: f"{name} (GEO)" for name in own})
            studies[entry.key] = dataset.expression[_known_genes(dataset)], own.join(fields)
    if len(studies) > 1:
        _write_joined(studies, delivery)


def _read_platforms(
    catalogue: Catalogue, entry: Entry, delivery: Delivery, platform: str = ""
) -> list[tuple[Dataset, list[str]]]:
    """Each platform of one series that can be read, with its notes. The delivery is told of those that fail."""
    own = Delivery(entry, delivery.folder, delivery.report, failures=delivery.failures)
    failed_before = len(delivery.failures)
    try:
        fetch_series(catalogue.geo, own, platform)
    except SeveralPlatformsError as error:
        return [each for name in error.platforms for each in _read_platforms(catalogue, entry, delivery, name)]
    if len(delivery.failures) > failed_before:
        return []
    delivery.report(f"Reading {entry.key}", 0.0)
    try:
        imported = import_dataset(entry.key, Files.by_role(own.files), Choices(collapse="iqr"))
    except UserError as error:
        own.fail(f"{entry.key} could not be read: {error}")
        return []
    return [(imported.dataset, [*own.notes, *imported.notes])]


def _known_genes(dataset: Dataset) -> pd.Index:
    return dataset.expression.columns.intersection(pd.Index(gene_table()["symbol"]), sort=False)


def classes_in_words(samples: pd.DataFrame) -> tuple[pd.Series, str | None]:
    """Each sample's class, and the field that gives it.

    A field counts only if it calls every sample either sensitive (or parental) or resistant, and has both.
    If two such fields disagree, or there is none, the classes are missing and left to the user.
    """
    found: dict[str, pd.Series] = {}
    for name, cells in samples.items():
        text = cells.map(str)
        sensitive, resistant = (text.str.contains(words, case=False) for words in _CLASS_WORDS.values())
        if (sensitive ^ resistant).all() and sensitive.nunique() == 2 and not any(map(_DENIAL.search, text)):
            found[str(name)] = sensitive.map({True: "sensitive", False: "resistant"})
    if len({tuple(classes) for classes in found.values()}) != 1:
        return pd.Series(np.nan, samples.index, dtype=object), None
    source = next(iter(found))
    return found[source], source


def _write_joined(studies: Mapping[str, tuple[pd.DataFrame, pd.DataFrame]], delivery: Delivery) -> None:
    expression = pd.concat([values for values, _ in studies.values()], join="inner")
    samples = pd.concat([annotations for _, annotations in studies.values()])
    if expression.empty:
        delivery.fail("The studies have no gene in common. Download them one by one, by their accessions.")
        return
    paths = {
        "expression": delivery.folder("joined expression") / "studies_expression.parquet",
        "samples": delivery.folder("joined samples") / "studies_samples.tsv",
    }
    expression.T.rename_axis("gene").reset_index().to_parquet(paths["expression"], index=False)
    samples.drop(columns="geo_accession", errors="ignore").to_csv(paths["samples"], sep="\t", index_label="sample")
    for role, path in paths.items():
        delivery.files[role].append(path)
    delivery.notes.insert(
        0,
        f"Joined {len(studies)} studies on the {count(expression.shape[1], 'gene')} that they share. "
        "Their batch effects are still there: pathway-net corrects them within each fold.",
    )
