"""Which fields the run form shows for a draft, and what each one offers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd
from pydantic import BaseModel

from analysis.data.covariates import offered_covariates
from analysis.data.dataset import Dataset
from analysis.data.selection import as_text
from analysis.data.statuses import may_be_reversed
from analysis.registry import EVIDENCE, find_method
from analysis.spec import Cohort, Spec, Study, Train
from components.forms import Choices, field_schemas, select_data
from knowledge.gene_sets import load_gene_sets
from knowledge.signatures import CLASSICS
from pages.runs.form.draft import COHORTS, MORE, NO_STRATA, ONE_OR_SEVERAL, Draft, blocks, where_in_words, where_value
from pages.server.guard import Visit
from storage.datasets import load_dataset
from storage.gene_lists import BUNDLED, stored_gene_sets
from storage.runs import list_runs
from storage.schema import Source
from storage.sources import Kind, sources_by_name

MAX_LEVELS = 100  # a column with more values than this is not a grouping

_TRAINING = {
    # A method that learns from survival learns from the other outcomes too.
    "survival": (
        ["dataset", "where", "time", "event", "event_value", "label", "responder", "response", "sensitive"],
        ["uncensored", "study", "unit", "strata", "exclude", "outliers"],
    ),
    "response": (["dataset", "response", "sensitive"], ["tissue", "where", "exclude", "outliers"]),
    "screen": (["dataset"], ["sensitive", "tissue", "where", "exclude", "outliers"]),
    "classes": (
        ["dataset", "label", "reference", "study", "favourable"],
        ["replicates", "where", "exclude", "outliers"],
    ),
}
_COHORT = (
    ["dataset", "where", "time", "event", "event_value", "label", "responder"],
    ["responder_after", "response", "strata", "unit", "uncensored", "exclude", "outliers"],
)
_ADJUSTED_COHORT = ([*_COHORT[0], "adjust_for", "subgroups"], [*_COHORT[1], "subgroups_in_hindsight"])
_VALUES_OF = {"reference": "label", "responder": "label", "event_value": "event"}
_LISTS = {
    **{key: {"type": "array"} for key in ("where", "strata", *ONE_OR_SEVERAL)},
    "outliers": {"type": "boolean", "title": "Leave out the outlying samples"},
}
_MODELS = {"type": "array", "title": "Other models", "description": "Finished runs to test beside this one."}


@dataclass(frozen=True)
class Field:
    path: str
    schema: Mapping[str, Any]
    choices: Choices | None = None
    visible: bool = True
    advanced: bool = False


@dataclass
class Catalogue:
    """What this viewer can choose from."""

    visit: Visit
    _loaded: dict[str, Dataset] = field(default_factory=dict)

    @cached_property
    def records(self) -> dict[str, Source]:
        return sources_by_name(self.visit.store, self.visit.viewer, "dataset")

    def dataset(self, name: str | None) -> Dataset | None:
        if name is None or name not in self.records:
            return None
        if name not in self._loaded:
            self._loaded[name] = load_dataset(self.visit.store, self.records[name], name)
        return self._loaded[name]

    def gene_lists(self, kind: Kind) -> list[str]:
        return [*BUNDLED[kind], *sources_by_name(self.visit.store, self.visit.viewer, kind)]

    def gene_set_names(self, collection: str) -> list[str]:
        if collection in BUNDLED["gene_sets"]:
            return list(load_gene_sets(collection))
        record = sources_by_name(self.visit.store, self.visit.viewer, "gene_sets").get(collection)
        return list(stored_gene_sets(self.visit.store, record.id)) if record else []

    def models(self, but: str | None) -> dict[str, str]:
        runs = list_runs(self.visit.store, self.visit.viewer)
        return {run.id: run.name for run in runs if run.outcome.get("has_model") and run.id != but}


def levels(column: pd.Series) -> list[str]:
    return sorted(as_text(column).dropna().unique()) if column.nunique() <= MAX_LEVELS else []


def form_blocks(draft: Draft, catalogue: Catalogue, parent: str | None) -> dict[str, list[Field]]:
    """The fields of each block: "train", further datasets, cohorts, and "options"."""
    method = find_method(draft["method"])
    found = {}
    if method.learns_from:
        keys = _TRAINING["screen" if method.every_drug else method.learns_from[0]]
        found["train"] = list(_selection_fields("train", field_schemas(Train), keys, draft, catalogue))
        for block in blocks(draft, MORE):
            found[block] = list(_selection_fields(block, field_schemas(Study), keys, draft, catalogue))
    for block in blocks(draft, COHORTS):
        keys = _COHORT if method.name in set(EVIDENCE) - {"apply", "adjust"} else _ADJUSTED_COHORT
        found[block] = list(_selection_fields(block, field_schemas(Cohort), keys, draft, catalogue))
    options = [Field("models", _MODELS, catalogue.models(but=parent))] if method.compares_models else []
    model: type[BaseModel] = method.options
    for key, schema in field_schemas(model).items():
        if schema.get("choices") == "spec only":
            continue
        options.append(
            Field(f"options.{key}", schema, _option_choices(schema, draft, catalogue), advanced=not schema.get("basic"))
        )
    named = field_schemas(Spec)
    found["options"] = [*options, *(Field(key, named[key], advanced=True) for key in ("name", "seed"))]
    return {block: [_showing(each, draft.get(each.path)) for each in fields] for block, fields in found.items()}


def _showing(offered: Field, value: Any) -> Field:
    """Whatever will be launched is in sight, even if the form would not offer it, as in a spec written by hand."""
    if offered.choices is None or not value:
        return offered
    choices = {entry["value"]: entry["label"] for entry in select_data(offered.choices)}
    in_words = where_in_words if offered.path.endswith(".where") else str
    held = {item: in_words(item) for item in (value if isinstance(value, list) else [value]) if item not in choices}
    return replace(offered, choices=held | choices if held else offered.choices, visible=True)


def _selection_fields(
    block: str, schemas: Mapping[str, Any], keys: tuple[list[str], list[str]], draft: Draft, catalogue: Catalogue
) -> Iterator[Field]:
    dataset = catalogue.dataset(draft.get(f"{block}.dataset"))
    schemas = {"outliers": {}, **schemas}
    for key in (key for key in keys[0] + keys[1] if key in schemas):
        choices: Choices | None = None
        visible = key == "dataset" or dataset is not None
        if key == "dataset":
            choices = list(catalogue.records)
        elif key in _VALUES_OF:
            column = draft.get(f"{block}.{_VALUES_OF[key]}")
            choices = levels(dataset.samples[column]) if dataset and column in dataset.samples else []
            visible = bool(choices) and (key != "event_value" or _is_unclear(str(column), choices))
        elif (
            key not in ("sensitive", "favourable", "responder_after", "outliers") and schemas[key]["type"] != "boolean"
        ):
            choices = _dataset_choices(key, dataset) if dataset else []
            visible = bool(choices) or (visible and block == "train" and key in ("response", "label"))
        if key in ("response", "sensitive") and "time" in keys[0] and dataset and not dataset.responses.shape[1]:
            visible = False  # patients have other outcomes to learn from
        yield Field(f"{block}.{key}", schemas[key] | _LISTS.get(key, {}), choices, visible, advanced=key in keys[1])


def _is_unclear(event: str, values: list[str]) -> bool:
    """Imports store clear event columns as 0 and 1, and leave the others as they were."""
    return not set(values) <= {"0", "1"} or may_be_reversed(event)


def _dataset_choices(key: str, dataset: Dataset) -> Choices:
    samples = dataset.samples
    if key == "response":
        return list(dataset.responses.columns)
    if key == "exclude":
        return list(samples.index)
    if key == "time":
        return list(dict.fromkeys([*(each.time for each in dataset.design.survival), *samples.select_dtypes("number")]))
    if key in ("adjust_for", "subgroups"):
        return offered_covariates(dataset)
    if key in ("replicates", "unit"):
        return list(samples.columns)
    # A column with a value of its own for each sample names them, and would carry those names into share links.
    most = max(2, len(samples) - 1)
    groupings = {name: found for name, column in samples.items() if 1 < len(found := levels(column)) <= most}
    if key == "where":
        entries = (where_value(name, value) for name, found in groupings.items() for value in found)
        return {entry: where_in_words(entry) for entry in entries}
    if key == "strata":
        return {name: name for name in groupings} | {NO_STRATA: "Nothing: compare all with each other"}
    return [name for name in samples.columns if name in groupings or (key == "event" and samples[name].nunique() == 1)]


def _option_choices(schema: Mapping[str, Any], draft: Draft, catalogue: Catalogue) -> Choices | None:
    kind = schema.get("choices")
    if kind in ("gene_sets", "networks"):
        return catalogue.gene_lists("gene_sets" if kind == "gene_sets" else "network")
    if kind == "datasets":
        return list(catalogue.records)
    if kind == "sets":
        return catalogue.gene_set_names(draft.get("options.collection") or CLASSICS)
    if kind == "sample_columns":
        described = ["train", *blocks(draft, MORE)] if draft.get("train.dataset") else blocks(draft, COHORTS)
        datasets = filter(None, (catalogue.dataset(draft[f"{block}.dataset"]) for block in described))
        return list(dict.fromkeys(name for dataset in datasets for name in _dataset_choices("study", dataset)))
    if kind == "covariates":
        dataset = catalogue.dataset(draft.get("train.dataset"))
        offered = [*_dataset_choices("time", dataset), *_dataset_choices("study", dataset)] if dataset else []
        outcomes = [draft.get(f"train.{key}") for key in ("time", "event", "label")]
        return [name for name in dict.fromkeys(offered) if name not in outcomes]
    if kind == "studies":
        studies = (name for block in ["train", *blocks(draft, MORE)] for name in _studies(block, draft, catalogue))
        return list(dict.fromkeys(studies))
    if kind == "responses":
        dataset = catalogue.dataset(draft.get("train.dataset"))
        return list(dataset.responses.columns) if dataset else []
    return None


def _studies(block: str, draft: Draft, catalogue: Catalogue) -> list[str]:
    dataset, column = catalogue.dataset(draft.get(f"{block}.dataset")), draft.get(f"{block}.study")
    if dataset is None:
        return []
    return levels(dataset.samples[column]) if column in dataset.samples else [dataset.name]
