"""Checking and submitting runs."""

import threading
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.errors import UserError
from analysis.fields import Strict
from analysis.method import Inputs, Method, Stage
from analysis.registry import EVIDENCE, IMPORTED, find_method
from analysis.result import Result, Summary
from analysis.spec import Spec
from services.jobs import expected_seconds, submit
from services.memory import require_memory
from services.specs import as_screen, parse
from storage.access import NotFoundError, Viewer, clean_name, evidence_of, unused_name
from storage.datasets import save_dataset
from storage.inputs import Sources, earlier_runs, load_inputs, resolve_sources, source_records
from storage.jobs import live_workers, reload
from storage.results import outcome_for_lists, save_result
from storage.runs import delete_run, list_runs
from storage.schema import Job, new_id
from storage.sources import sources_by_name
from storage.store import Store

if TYPE_CHECKING:
    from analysis.model.frozen import Model

FINISH = Stage("Writing the result", shards=1, seconds=1.0)
_storing_examples = threading.Lock()  # against a double click


@dataclass(frozen=True)
class CheckedRun:
    method: Method[Any, Any]
    options: Strict
    inputs: Inputs  # its spec has a name, and every option filled in
    stages: Sequence[Stage]
    seconds: float  # expected, with the workers now alive
    sources: Sources
    earlier: Sequence[Job]


def check_run(store: Store, viewer: Viewer, spec: Spec) -> CheckedRun:
    """Return the run that `spec` would be, or refuse it. Nothing is stored, so a form can call this on every edit."""
    if not viewer.is_member:
        raise NotFoundError
    spec = as_screen(spec)
    method = find_method(spec.method)
    options = parse(method.options, spec.options, "options")
    earlier = earlier_runs(store, viewer, spec)
    if method.name in EVIDENCE:
        _check_parent(viewer, earlier)
    elif method.learns_from and spec.train is None:
        raise UserError("Choose the dataset to learn from.", field="train.dataset")
    name = clean_name(spec.name) if spec.name.strip() else _default_name(spec, method, options)
    spec = spec.model_copy(update={"name": name, "options": options.model_dump(mode="json")})
    sources = resolve_sources(store, viewer, spec, options, earlier)
    inputs = load_inputs(store, spec, sources)
    stages = list(method.check(inputs, options))
    require_memory(store.settings, stages)
    seconds = expected_seconds([asdict(stage) for stage in [*stages, FINISH]], live_workers(store))
    return CheckedRun(method, options, inputs, stages, seconds, sources, earlier)


def submit_run(store: Store, viewer: Viewer, spec: Spec) -> Job:
    """Check the spec, queue it, and return its run."""
    return submit(store, new_run(store, viewer, check_run(store, viewer, spec)))


def new_run(store: Store, viewer: Viewer, checked: CheckedRun) -> Job:
    """Return the record of a checked run, ready to be queued."""
    spec = checked.inputs.spec
    parent = checked.earlier[0] if checked.method.name in EVIDENCE else None
    read = [*source_records(store, checked.sources, "dataset").values(), *checked.earlier]
    beside = evidence_of(store, parent) if parent else list_runs(store, viewer)
    return Job(
        kind="run",
        name=unused_name(spec.name, {run.name for run in beside}),
        method=spec.method,
        spec=spec.model_dump(mode="json"),
        sources=checked.sources,
        owner_id=parent.owner_id if parent else viewer.user_id,
        parent_id=parent.id if parent else None,
        simulated=any(record.simulated for record in read),
        stages=[asdict(stage) for stage in [*checked.stages, FINISH]],
    )


def submit_example(store: Store, viewer: Viewer, method: str) -> Job:
    """Queue a method's example and return its run. The simulated datasets are stored at the first call."""
    from knowledge.examples import example_datasets, example_spec

    if not viewer.is_member:
        raise NotFoundError
    if find_method(method).name in EVIDENCE:
        raise UserError(f"'{method}' adds evidence to a finished run, and has no example of its own.", field="method")
    spec = example_spec(method)
    with _storing_examples:
        stored = sources_by_name(store, viewer, "dataset")
        for name in spec.dataset_names():
            if name in stored and not stored[name].simulated:
                raise UserError(f"The example needs the name '{name}'. Rename your dataset of that name.")
        if missing := set(spec.dataset_names()) - set(stored):
            for dataset in example_datasets(method):
                if dataset.name in missing:
                    save_dataset(store, dataset, owner_id=viewer.user_id)
    return submit_run(store, viewer, spec)


def import_model(store: Store, viewer: Viewer, name: str, data: bytes, run_id: str | None = None) -> Job:
    """A finished run that holds only the model, so that it can be applied like any other.

    With a `run_id`, a repeat changes nothing.
    """
    from analysis.model.file import read_model

    if not viewer.is_member:
        raise NotFoundError
    spec = Spec(method=IMPORTED, name=clean_name(name))
    model = read_model(data)
    result = Result(_imported_summary(model), {}, model)
    job = Job(id=run_id or new_id(), kind="run", name=spec.name, method=spec.method, spec=spec.model_dump(mode="json"))
    job.owner_id, job.status, job.outcome = viewer.user_id, "done", outcome_for_lists(result)
    job.started = job.finished = time.time()
    job.simulated = model.about.simulated
    save_result(store, job.id, spec, result, {})
    with store.session() as session:
        session.merge(job)
    return reload(store, job)


def apply_model_file(store: Store, viewer: Viewer, file: Path, spec: Spec) -> Job:
    """Import the model, and submit `spec` on it. A refused spec leaves nothing behind."""
    spec.based_on = [import_model(store, viewer, file.name, file.read_bytes()).id]
    try:
        return submit_run(store, viewer, spec)
    except UserError:
        delete_run(store, viewer, spec.based_on[0])
        raise


def _imported_summary(model: "Model") -> Summary:
    about, scale = model.about, model.scale
    origin = f"was trained on {about.training or 'unnamed data'}" if model.training else "was given, not trained"
    sentence = (
        f"This imported model ({about.name or 'unnamed'}) scores {scale.target or 'samples'} from {len(model.genes):,} "
        f"genes: {scale.label}, where {scale.sensitive} is favourable. It {origin}."
    )
    notes = ["The held-out figure is the one stated in the file. Apply the model to a dataset to test it here."]
    return Summary(
        verdict=None, sentence=sentence, held_out=about.held_out, scale=scale, notes=notes[: bool(about.held_out)]
    )


def _check_parent(viewer: Viewer, earlier: Sequence[Job]) -> None:
    if not earlier or earlier[0].parent_id:
        raise UserError("Choose the finished run that this evidence is for.", field="based_on")
    if not viewer.owns(earlier[0]):
        raise UserError("Only the owner of a run can add evidence to it.", field="based_on")


def _default_name(spec: Spec, method: Method[Any, Any], options: Strict) -> str:
    if method.name in EVIDENCE or spec.train is None:
        subject = " and ".join(dict.fromkeys(cohort.dataset for cohort in spec.cohorts))
    else:
        subject = spec.train.response or spec.train.dataset
    parts = [method.subject(options), subject] if method.subject else [subject, method.title]
    return ", ".join(" ".join(part.split())[:150] for part in parts if part)[:200]
