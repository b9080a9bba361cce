"""Public data into a dataset: on a worker for the pages, or at once for the command line."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.errors import UserError
from importers.choices import Imported
from importers.public.catalogue import Entry, load_catalogue
from services.imports import Recipe, import_now, recipe_of, write_preview
from services.jobs import submit_job
from storage.access import Viewer
from storage.jobs import UNFINISHED
from storage.previews import download_token, forget_import, unsaved_imports
from storage.schema import Job, Source
from storage.sources import free_name
from storage.store import Store
from storage.uploads import discard_download, download_folder
from workers.kinds import Report

if TYPE_CHECKING:
    from importers.public.delivery import Delivery


def start_download(store: Store, viewer: Viewer, wanted: object, platform: str = "") -> Job:
    """Queue an entry of the catalogue. One that is under way is returned, and one that broke off is resumed."""
    entry = load_catalogue().find(wanted)
    attempts = [
        job
        for job in unsaved_imports(store, viewer)
        if job.kind == "download" and job.spec["public"] == entry.key and "counts" not in job.outcome
    ]
    for job in attempts:
        if job.status in UNFINISHED and job.spec.get("platform") == platform:
            return job
    broken = next((job for job in attempts if job.status not in UNFINISHED), None)
    spec = {"public": entry.key, "platform": platform, "choices": entry.choices}
    spec |= {"token": download_token(broken)} if broken else {}
    job = submit_job(
        store, viewer, "download", f"{entry.name} {platform}".strip(), spec, label="Downloading", seconds=60
    )
    if broken:
        forget_import(store, broken)
    return job


def run_download(store: Store, job: Job, report: Report) -> dict[str, Any]:
    """Download the job's entry and read it into a preview. Return the job's outcome, with any failures."""
    from importers.public.geo import SeveralPlatformsError

    entry = load_catalogue().find(job.spec["public"])
    try:
        delivery = _deliver(store, job.owner_id, download_token(job), entry, job.spec.get("platform", ""), report)
    except SeveralPlatformsError as error:
        return {"problem": str(error), "platforms": error.platforms}
    uploads = {role: [path.parent.name for path in paths] for role, paths in delivery.files.items() if paths}
    outcome = {"files": uploads, "notes": delivery.notes}
    if delivery.failures:
        return outcome | {"failures": [asdict(failure) for failure in delivery.failures]}
    recipe = recipe_of(job).model_copy(update={"notes": delivery.notes})
    return outcome | write_preview(store, job, delivery.files, recipe, report)


def download_now(
    store: Store,
    viewer: Viewer,
    entry: Entry,
    report: Report,
    *,
    name: str,
    platform: str = "",
    samples: Sequence[Path] = (),
    choices: dict[str, Any] | None = None,
) -> tuple[Source, Imported]:
    """Download and store in this process, with any further `samples` files. A repeat resumes what broke off."""
    from importers.public.geo import SeveralPlatformsError

    name = free_name(store, viewer.user_id, "dataset", name)
    token = hashlib.sha256(f"{entry.key} {name}".encode()).hexdigest()[:12]
    try:
        delivery = _deliver(store, viewer.user_id, token, entry, platform, report)
    except SeveralPlatformsError as error:
        raise UserError(f"{error} Choose one of {', '.join(error.platforms)}.", field="platform") from error
    if delivery.failures:
        advice = " ".join(f"{failure.message} See {failure.page} ." for failure in delivery.failures)
        raise UserError(f"{advice} Run the same command within a day to go on from here.")
    delivery.files["samples"] += samples
    recipe = Recipe(choices=entry.choices | (choices or {}), public=entry.key, notes=delivery.notes)
    stored = import_now(store, viewer, name, delivery.files, recipe)
    discard_download(store, viewer.user_id, token)
    return stored


def _deliver(store: Store, owner_id: int | None, token: str, entry: Entry, platform: str, report: Report) -> "Delivery":
    from importers.public.delivery import Delivery
    from importers.public.fetch import fetch_entry

    delivery = Delivery(entry, partial(download_folder, store, owner_id, token), report)
    fetch_entry(load_catalogue(), delivery, platform)
    return delivery
