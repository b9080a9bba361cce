"""New runs that start from an earlier one."""

import re
from collections.abc import Mapping
from typing import Any, get_args

from analysis.registry import find_method
from analysis.spec import Cohort, Spec
from services.runs import submit_run
from services.specs import as_screen
from storage.access import NotFoundError, Viewer
from storage.inputs import source_options
from storage.runs import find_run
from storage.schema import Job
from storage.sources import Kind, sources_by_name
from storage.store import Store


def continue_run(store: Store, viewer: Viewer, run: Job, options: Mapping[str, Any]) -> Job:
    """Submit `run` again with some options changed, building on its result."""
    spec = current_spec(store, viewer, run)
    ending = f"panel of {options['max_genes']} genes" if "max_genes" in options else "continued"
    earlier_ending = r", panel of \d+ genes$" if "max_genes" in options else ", continued$"
    name = f"{re.sub(earlier_ending, '', run.name)[:175]}, {ending}"
    changes = {"options": spec.options | dict(options), "based_on": [run.id], "name": name}
    if (continued := as_screen(spec.model_copy(update=changes))).method != spec.method:  # another question altogether
        continued = continued.model_copy(update={"name": "", "based_on": []})
    return submit_run(store, viewer, continued)


def repeated_spec(store: Store, viewer: Viewer, spec: Spec, run_id: str) -> Spec:
    """Return `spec`, which repeats the run `run_id`, marked for what was chosen with hindsight.

    Thresholds and further subgroups that were chosen after seeing a cohort's outcomes are exploratory on it.
    """
    try:
        run = find_run(store, viewer, run_id)
    except NotFoundError:  # deleted while the form was open
        return spec
    earlier = current_spec(store, viewer, run).cohorts if run.status == "done" else []
    spec = spec.model_copy(update={"cohorts": [_with_hindsight(cohort, earlier) for cohort in spec.cohorts]})
    if not (run.outcome.get("exploratory") and run.method == spec.method):
        return spec
    before, now = ([cohort.dataset for cohort in each.cohorts[:1]] for each in (current_spec(store, viewer, run), spec))
    return spec.model_copy(update={"based_on": [run.id]}) if before == now else spec


def _with_hindsight(cohort: Cohort, earlier: list[Cohort]) -> Cohort:
    tested = [each for each in earlier if each.dataset == cohort.dataset]
    planned = {entry for each in tested if not each.subgroups_in_hindsight for entry in each.subgroups}
    is_late = bool(tested) and not planned.issuperset(cohort.subgroups)
    return cohort.model_copy(update={"subgroups_in_hindsight": True}) if is_late else cohort


def current_spec(store: Store, viewer: Viewer, run: Job) -> Spec:
    """The run's spec, with the names by which this viewer now knows its datasets and gene sets."""
    spec = as_screen(Spec.model_validate(run.spec))
    names = {kind: _present_names(store, viewer, run, kind) for kind in get_args(Kind)}
    for part in [*(spec.train.parts if spec.train else []), *spec.cohorts]:
        part.dataset = names["dataset"].get(part.dataset, part.dataset)
    for key, kind in source_options(find_method(spec.method).options) if spec.options else ():
        if isinstance(chosen := spec.options.get(key), list):
            spec.options[key] = [names[kind].get(name, name) for name in chosen]
        elif chosen:
            spec.options[key] = names[kind].get(chosen, chosen)
    return spec


def _present_names(store: Store, viewer: Viewer, run: Job, kind: Kind) -> dict[str, str]:
    known = {record.id: name for name, record in sources_by_name(store, viewer, kind).items()}
    # What is out of reach carries its owner's name, so that the viewer's own namesake never stands in for it.
    whose = f" ({run.owner.name})" if run.owner and run.owner_id != viewer.user_id else ""
    return {name: known.get(source_id, name + whose) for name, source_id in run.sources.get(kind, {}).items()}
