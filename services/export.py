"""Exporting by name, as the command line does."""

from pathlib import Path

from analysis.errors import UserError
from services.export_dataset import export_dataset
from services.export_files import all_or_nothing, write_files
from storage.access import NotFoundError, Viewer
from storage.runs import find_run
from storage.sources import sources_by_name
from storage.store import Store


def export_named(store: Store, viewer: Viewer, what: str, folder: Path, *, shows_names: bool) -> None:
    """Export the dataset whose name, or the run whose id, is `what`."""
    if dataset := sources_by_name(store, viewer, "dataset").get(what):
        with all_or_nothing(folder) as staging:
            export_dataset(store, dataset, staging)
        return
    try:
        run = find_run(store, viewer, what)
    except NotFoundError:
        raise UserError(f"There is no run or dataset called '{what}'. See `markerlab list`.") from None
    from services.export_run import run_files  # it loads Dash, which a dataset does not need

    write_files(run_files(store, run, shows_names=shows_names, viewer=viewer), folder)
