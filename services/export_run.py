"""Everything of a run as files: tables, model, spec and report."""

from collections.abc import Iterator

import tomli_w

from analysis.errors import UserError
from analysis.spec import Spec
from analysis.validation.clinical.views import clinical_tables
from analysis.validation.views import cohort_table
from components.tables import to_tsv
from services.export_files import zipped
from services.locked_formula import FORMULA_FILE, locked_formula
from services.run_view import RunView
from storage.access import Viewer
from storage.results import MODEL_FILE, model_path
from storage.schema import Job
from storage.store import Store


def finished_view(store: Store, run: Job, *, shows_names: bool) -> RunView:
    """Return the view of a run, or refuse one that has no whole result."""
    if run.status != "done":
        raise UserError(f"Run {run.id} has no result to export: it is {run.status}.")
    shown = RunView(store, run, shows_names)
    shown.require_whole()
    return shown


def run_files(
    store: Store, run: Job, *, shows_names: bool, viewer: Viewer | None = None
) -> Iterator[tuple[str, bytes]]:
    """Yield the path and content of each file of a finished run.

    The tables keep the real sample names. The report is for sending on, so it has them only with `shows_names`. The
    formula has worked examples from the datasets that the `viewer` may open.
    """
    named = finished_view(store, run, shows_names=True)
    folders = {"": run} | {f"evidence-{n}-{job.method}/": job for n, job in enumerate(named.evidence, 1)}
    for folder, job in folders.items():
        view = named.view(job)
        yield f"{folder}spec.toml", spec_toml(view.spec).encode()
        yield f"{folder}summary.json", view.summary.model_dump_json(indent=2).encode()
        if cohorts := [cohort for cohort in view.summary.cohorts if cohort.harmonisation]:
            yield f"{folder}cohorts.tsv", to_tsv(cohort_table(cohorts)).encode()
        pooled = named.pooled if job is run else []
        for name, table in clinical_tables(view.summary.cohorts, pooled).items():
            yield f"{folder}{name}.tsv", to_tsv(table).encode()
        for name in view.tables:
            if not name.startswith("_"):
                yield f"{folder}{name}.tsv", to_tsv(view.tables[name]).encode()
    if model := model_path(store, run.id):
        yield MODEL_FILE, model.read_bytes()
    if formula := locked_formula(store, viewer, run):
        yield FORMULA_FILE, formula
    yield "report.html", RunView(store, run, shows_names).report().encode()


def spec_toml(spec: Spec) -> str:
    """Return the spec as a file for `markerlab run`."""
    options = {key: value for key, value in spec.options.items() if value is not None}  # TOML has no null
    written = spec.model_dump(mode="json", exclude_defaults=True) | {"seed": spec.seed, "options": options}
    return tomli_w.dumps(written)


def zipped_run(store: Store, viewer: Viewer, run: Job) -> bytes:
    """Return the `run_files` of this `viewer` as a zip, with neutral names in the report."""
    return zipped(run_files(store, run, shows_names=False, viewer=viewer))
