"""The folder behind a dataset's page or an import's preview, which share their tabs and dialogs."""

from pathlib import Path
from urllib.parse import urlsplit

from analysis.errors import UserError
from pages.server.guard import Visit
from pages.server.page import id_at
from storage.access import NotFoundError, readable
from storage.previews import own_import, preview_folder
from storage.schema import Job, Source
from storage.sources import source_folder


def import_at(visit: Visit, href: str) -> Job:
    return own_import(visit.store, visit.viewer, id_at(visit, href))


def open_preview(visit: Visit, job: Job) -> Path:
    """The folder of a preview that has not expired."""
    if not (folder := preview_folder(visit.store, job)).is_dir():
        raise UserError("This preview is no longer there.")
    return folder


def readable_dataset(visit: Visit, dataset_id: object) -> Source:
    record = readable(visit.store, visit.viewer, Source, dataset_id)
    if record.kind != "dataset":
        raise NotFoundError
    return record


def is_preview(href: str) -> bool:
    return urlsplit(href).path.startswith("/imports/")


def folder_at(visit: Visit, href: str) -> Path:
    """Of the preview or the dataset at this address, if the viewer may read it."""
    if is_preview(href):
        return open_preview(visit, import_at(visit, href))
    return source_folder(visit.store, readable_dataset(visit, id_at(visit, href)).id)
