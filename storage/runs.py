"""The list of runs."""

import shutil

from sqlalchemy import delete, select, update

from analysis.errors import UserError
from analysis.registry import find_method
from analysis.spec import Spec
from storage.access import Viewer, clean_name, evidence_of, owned, visible
from storage.cache import forget
from storage.jobs import UNFINISHED
from storage.results import result_folder
from storage.schema import Job
from storage.sources import Kind, sources_by_name
from storage.store import Store

# A dataset without a study column is one study, named like it.
_KIND_OF_CHOICES: dict[str, Kind] = {"gene_sets": "gene_sets", "studies": "dataset"}


def list_runs(store: Store, viewer: Viewer, limit: int | None = None) -> list[Job]:
    """Newest first, without the evidence that hangs on them."""
    query = select(Job).where(Job.kind == "run", Job.parent_id.is_(None), visible(Job, viewer))
    with store.session() as session:
        return list(session.scalars(query.order_by(Job.created.desc()).limit(limit)))


def rename_run(store: Store, viewer: Viewer, run_id: object, name: str) -> None:
    run = owned(store, viewer, Job, run_id)
    with store.session() as session:
        session.execute(update(Job).where(Job.id == run.id).values(name=clean_name(name)))


def delete_run(store: Store, viewer: Viewer, run_id: object) -> None:
    """Delete a run with its evidence and its links."""
    run = owned(store, viewer, Job, run_id)
    family = [run, *evidence_of(store, run)]
    with store.session() as session:
        unfinished = list(session.scalars(select(Job).where(Job.status.in_(UNFINISHED))))
        if any(job.id == run.id or run.id in job.spec.get("based_on", ()) for job in unfinished):
            raise UserError("This run, or one that builds on it, has not finished. Wait for it, or cancel it.")
        session.execute(delete(Job).where(Job.id == run.id))
    for job in family:
        shutil.rmtree(result_folder(store, job.id), ignore_errors=True)
    forget(store, run.parent_id or run.id)


def current_spec(store: Store, viewer: Viewer, run: Job) -> Spec:
    """The run's spec, with the names by which this viewer now knows its datasets and gene sets."""
    spec = Spec.model_validate(run.spec)
    names = {kind: _present_names(store, viewer, run, kind) for kind in _KIND_OF_CHOICES.values()}
    for part in [*([spec.train, *spec.train.more] if spec.train else []), *spec.cohorts]:
        part.dataset = names["dataset"].get(part.dataset, part.dataset)
    for key, field in find_method(spec.method).options.model_fields.items() if spec.options else ():
        extra = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
        if (kind := _KIND_OF_CHOICES.get(str(extra.get("choices")))) and isinstance(spec.options.get(key), list):
            spec.options[key] = [names[kind].get(name, name) for name in spec.options[key]]
    return spec


def _present_names(store: Store, viewer: Viewer, run: Job, kind: Kind) -> dict[str, str]:
    known = {record.id: name for name, record in sources_by_name(store, viewer, kind).items()}
    # What is out of reach carries its owner's name, so that the viewer's own namesake never stands in for it.
    whose = f" ({run.owner.name})" if run.owner and run.owner_id != viewer.user_id else ""
    return {name: known.get(source_id, name + whose) for name, source_id in run.sources.get(kind, {}).items()}
