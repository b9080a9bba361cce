"""Importing a dataset, for pages and commands alike: read the files, then store the dataset or a preview of it.

A file that cannot be read still ends its job as done, with a `problem`: the page then offers ways to correct it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from analysis.data.dataset import Dataset
from analysis.data.design import Design
from analysis.data.design_correction import corrected_design
from analysis.errors import UserError
from importers import report as reading
from importers.choices import AmbiguousFileError, Choices, Files, Imported
from importers.clinical.labels import apply_labels
from importers.dataset import import_dataset
from importers.public.catalogue import load_catalogue
from importers.public.entry_columns import credit_note, join_columns
from services.jobs import submit_job
from storage.access import Viewer, clean_name
from storage.datasets import design_revision, read_design, save_dataset, write_dataset, write_design
from storage.files import whole_folder
from storage.overview import overview_in
from storage.previews import Uploads, discard_import, preview_folder, uploads_of
from storage.schema import Job, Source
from storage.sources import free_name
from storage.store import Store
from storage.uploads import find_upload, upload_path
from workers.kinds import Report

# Corrections that describe one expression file, and would misread another.
_OF_THE_EXPRESSION_FILE = ("delimiter", "decimal", "header_row", "orientation", "numeric_ids", "transform")
# Parts of a design that are worked out from the others.
_DERIVED = {"shared_units", "unit_signs", "normal_samples"}


class Recipe(BaseModel):
    """All that decides how files become a dataset. It is part of an import job's spec."""

    choices: dict[str, Any] = {}  # of Choices
    labels: dict[str, dict[str, str]] = {}  # column -> sample -> label
    design: dict[str, Any] = {}  # the parts of the Design that the user corrected in an earlier preview
    public: str | None = None  # the key of the catalogue's entry
    notes: list[str] = []  # on what was done to the files before they are read


def read_files(name: str, paths: Mapping[str, Sequence[Path]], recipe: Recipe) -> Imported:
    """The dataset in the files, which are listed by role. Nothing is stored."""
    entry = load_catalogue().find(recipe.public) if recipe.public else None

    def edit_samples(samples: pd.DataFrame, report: reading.Report) -> pd.DataFrame:
        return apply_labels(join_columns(entry, samples, report) if entry else samples, recipe.labels, report)

    imported = import_dataset(name, Files.by_role(paths), Choices.model_validate(recipe.choices), edit_samples)
    return replace(imported, notes=[*([credit_note(entry)] if entry else []), *recipe.notes, *imported.notes])


def import_now(
    store: Store, viewer: Viewer, name: str, paths: Mapping[str, Sequence[Path]], recipe: Recipe
) -> tuple[Source, Imported]:
    """Read and store in this process, with no preview."""
    imported = read_files(free_name(store, viewer.user_id, "dataset", name), paths, recipe)
    record = save_dataset(
        store, imported.dataset, owner_id=viewer.user_id, notes=imported.notes, details=imported.details
    )
    return record, imported


def recipe_of(job: Job, *, with_draft: bool = False) -> Recipe:
    """What the job read its files by; or, `with_draft`, that and what the user has changed since."""
    notes = job.outcome.get("notes") or job.spec.get("notes", [])
    return Recipe.model_validate(job.spec | {"notes": notes} | (job.spec.get("draft", {}) if with_draft else {}))


def start_import(store: Store, viewer: Viewer, name: str, uploads: Uploads, earlier: Job | None = None) -> Job:
    """Queue the reading of uploads for a preview. It replaces the `earlier` import, and takes over its corrections."""
    if "expression" not in uploads:
        raise UserError("Choose an expression file first.")
    recipe = _carried_over(store, earlier, uploads) if earlier else Recipe()
    spec = recipe.model_dump() | {"files": uploads}
    job = submit_job(store, viewer, "import", clean_name(name), spec, label="Reading the files")
    if earlier:
        discard_import(store, earlier, keep=[upload_id for ids in uploads.values() for upload_id in ids])
    return job


def _carried_over(store: Store, earlier: Job, uploads: Uploads) -> Recipe:
    recipe, before = recipe_of(earlier, with_draft=True), uploads_of(earlier)
    if revision := design_revision(folder := preview_folder(store, earlier)):
        detected, wanted = (
            read_design(folder, each).model_dump(mode="json", exclude=_DERIVED) for each in (1, revision)
        )
        recipe.design = {part: value for part, value in wanted.items() if value != detected[part]}
    if uploads == before:
        recipe.notes += [f"Went on without it: {each['message']}" for each in earlier.outcome.get("failures", [])]
    old, new = (find_upload(store, earlier.owner_id, files.get("expression", [""])[0]) for files in (before, uploads))
    if not new or (old and old.name != new.name) or "expression" not in before:
        recipe.choices = {key: value for key, value in recipe.choices.items() if key not in _OF_THE_EXPRESSION_FILE}
        recipe.notes = []
    return recipe


def run_import(store: Store, job: Job, report: Report) -> dict[str, Any]:
    """Read the job's uploads into a preview, and return the job's outcome."""
    uploads: Uploads = job.spec["files"]
    paths = {role: [upload_path(store, job.owner_id, upload) for upload in ids] for role, ids in uploads.items()}
    return write_preview(store, job, paths, recipe_of(job), report)


def write_preview(
    store: Store, job: Job, paths: Mapping[str, Sequence[Path]], recipe: Recipe, report: Report
) -> dict[str, Any]:
    """Read the files into the job's preview folder, and return the job's outcome."""
    report("Reading the files", 0.05)
    try:
        imported = read_files(job.name, paths, recipe)
    except AmbiguousFileError as error:
        return {"problem": str(error), "questions": [asdict(error.question)]}
    except UserError as error:
        return {"problem": str(error)}
    report("Preparing the preview", 0.75)
    corrected, notes = _corrected_again(imported.dataset, recipe.design)
    with whole_folder(preview_folder(store, job)) as folder:
        write_dataset(folder, imported.dataset, [*imported.notes, *notes], imported.details)
        if corrected:
            write_design(folder, corrected)
        overview_in(folder, imported.dataset)
        report("Preparing the preview", 0.95)
    samples, genes = imported.dataset.expression.shape
    return {
        "counts": {"genes": genes, "samples": samples, "responses": imported.dataset.responses.shape[1]},
        "detected": imported.detected.model_dump(mode="json"),
        "questions": [asdict(question) for question in imported.questions],
        "settled": [asdict(question) for question in imported.settled],
    }


def _corrected_again(dataset: Dataset, parts: Mapping[str, Any]) -> tuple[Design | None, list[str]]:
    """The new reading's design with the user's earlier corrections, if there are any and they fit, and a note."""
    if not parts:
        return None, []
    try:
        design = corrected_design(
            dataset, Design.model_validate(dataset.design.model_dump() | dict(parts)), dataset.design
        )
    except UserError as error:
        return None, [f"Your corrections of the design do not fit these files, so it was detected afresh. {error}"]
    return design, ["Kept your corrections of the design."]
