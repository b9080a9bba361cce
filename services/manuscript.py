"""A finished run as a manuscript, for its page and for the command line."""

from pathlib import Path

from components.manuscript.contents import Manuscript
from components.manuscript.pack import pack_files
from services.export_files import write_files
from services.export_run import finished_view
from storage.batches import tries_beside
from storage.schema import Job
from storage.store import Store


def open_manuscript(store: Store, run: Job, *, shows_names: bool) -> Manuscript:
    """Return the manuscript of a run that the reader may see. It reads only the result, never a dataset."""
    shown = finished_view(store, run, shows_names=shows_names)
    views = [shown.view(job) for job in [run, *shown.evidence]]
    return Manuscript(run.name, views, shown.tabs(), shown.simulated, tries_beside(store, run))


def write_pack(store: Store, run: Job, folder: Path, *, shows_names: bool) -> None:
    """Write all of the pack that needs no browser to a folder."""
    write_files(pack_files(open_manuscript(store, run, shows_names=shows_names), {}, shows_names=shows_names), folder)
