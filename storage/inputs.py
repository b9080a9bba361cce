"""From the names in a spec to stored things that the viewer may read, and from those to a method's Inputs."""

from collections.abc import Callable, Iterator, Sequence

from sqlalchemy import select

from analysis.data.dataset import Dataset
from analysis.errors import UserError
from analysis.fields import Strict
from analysis.method import Inputs
from analysis.spec import Spec
from knowledge.gene_sets import load_gene_sets
from knowledge.networks import load_network
from storage.access import Viewer, readable, visible
from storage.datasets import design_revision, load_dataset
from storage.files import GoneError, LazyMapping, Loaded
from storage.gene_lists import BUNDLED, stored_gene_sets, stored_network
from storage.results import load_result, require_whole
from storage.schema import Job, Source
from storage.sources import Kind, find_source, source_folder, sources_by_name
from storage.store import Store

# Kind -> name in the spec -> source id. Under "design": a dataset's id -> the revision of its design at launch.
Sources = dict[str, dict[str, str]]

# A dataset without a study column is one study, named like it.
_KIND_OF_CHOICES: dict[str, Kind] = {
    "gene_sets": "gene_sets",
    "networks": "network",
    "studies": "dataset",
    "datasets": "dataset",
}


def earlier_runs(store: Store, viewer: Viewer, spec: Spec) -> list[Job]:
    """Return the runs in `spec.based_on`. Refuse any that is unfinished, damaged or not the viewer's to open."""
    try:
        runs = [readable(store, viewer, Job, run_id) for run_id in spec.based_on]
    except UserError:
        raise UserError(
            "A run that this builds on does not exist, or is not yours to open.", field="based_on"
        ) from None
    for run in runs:
        if run.kind != "run" or run.status != "done":
            raise UserError(f"'{run.name}' is not a finished run.", field="based_on")
        require_whole(store, run.id)
    return runs


def _readable_sources(store: Store, viewer: Viewer, earlier: Sequence[Job]) -> Sources:
    """What the earlier runs read and the viewer may still open, under the names that it had then."""
    with store.session() as session:
        allowed = set(session.scalars(select(Source.id).where(visible(Source, viewer)))) if earlier else set()
    sources: Sources = {"dataset": {}, "gene_sets": {}, "network": {}, "design": {}}
    for run in reversed(earlier):
        for kind, ids in run.sources.items():
            sources[kind] |= {name: source_id for name, source_id in ids.items() if source_id in allowed}
        sources["design"] |= run.sources.get("design", {})
    return sources


def resolve_sources(store: Store, viewer: Viewer, spec: Spec, options: Strict, earlier: Sequence[Job]) -> Sources:
    """Return the ids of what the spec names and of what the earlier runs read. Refuse an unknown name."""
    sources = _readable_sources(store, viewer, earlier)
    for kind, name, field in _named(spec, options):
        if name in BUNDLED.get(kind, ()):
            continue
        if record := sources_by_name(store, viewer, kind).get(name):
            sources[kind][name] = record.id
            if kind == "dataset":
                sources["design"][record.id] = str(design_revision(source_folder(store, record.id)))
        elif kind in BUNDLED and name not in sources[kind]:
            known = ", ".join([*BUNDLED[kind], *sources_by_name(store, viewer, kind)])
            raise UserError(f"'{name}' is not among the choices: {known}.", field=field)
        elif name not in sources[kind]:
            find_source(store, viewer, kind, name, field=field)  # raises, listing those that exist
    return sources


def source_records(store: Store, sources: Sources, kind: Kind) -> dict[str, Source]:
    """Return the records of one kind that still exist, by their names in the spec."""
    if not (ids := sources.get(kind)):
        return {}
    with store.session() as session:
        found = {record.id: record for record in session.scalars(select(Source).where(Source.id.in_(ids.values())))}
    return {name: found[source_id] for name, source_id in ids.items() if source_id in found}


def load_inputs(store: Store, spec: Spec, sources: Sources) -> Inputs:
    """Return a method's inputs, which load when first used. The caller has checked access to all of them."""
    datasets, sets, networks = source_records(store, sources, "dataset"), sources["gene_sets"], sources["network"]

    def dataset(name: str) -> Dataset:
        return load_dataset(store, datasets[name], name, int(sources.get("design", {}).get(datasets[name].id, 1)))

    with store.session() as session:
        specs = [Spec.model_validate(session.get_one(Job, run_id).spec) for run_id in spec.based_on]
    return Inputs(
        spec,
        _Lazy(list(datasets), dataset),
        _Lazy(
            [*BUNDLED["gene_sets"], *sets],
            lambda name: stored_gene_sets(store, sets[name]) if name in sets else load_gene_sets(name),
        ),
        _Lazy(
            [*BUNDLED["network"], *networks],
            lambda name: stored_network(store, networks[name]) if name in networks else load_network(name),
        ),
        list(zip(specs, (load_result(store, run_id, with_model=True) for run_id in spec.based_on), strict=True)),
        _current_symbols,
    )


def inputs_of_run(store: Store, viewer: Viewer, run: Job) -> Inputs:
    """Return a stored run's spec, without the runs that it built on, and what it read that the viewer may open."""
    spec = Spec.model_validate(run.spec | {"based_on": []})
    return load_inputs(store, spec, _readable_sources(store, viewer, [run]))


def source_options(options: type[Strict]) -> Iterator[tuple[str, Kind]]:
    """The keys of the options whose values may name something stored, each with the kind of thing."""
    for key, field in options.model_fields.items():
        extra = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
        if kind := _KIND_OF_CHOICES.get(str(extra.get("choices"))):
            yield key, kind


def _current_symbols(identifiers: Sequence[str]) -> list[str]:
    from importers.expression.symbols import match_genes

    # Alone, an alias or a number might be anything. Here the user has said that each entry is a gene.
    return [match.name for match in match_genes(identifiers, entrez=True, all_genes=True)]


def _named(spec: Spec, options: Strict) -> Iterator[tuple[Kind, str, str]]:
    if spec.train:
        yield "dataset", spec.train.dataset, "train.dataset"
        for number, study in enumerate(spec.train.more):
            yield "dataset", study.dataset, f"train.more.{number}.dataset"
    for number, cohort in enumerate(spec.cohorts):
        yield "dataset", cohort.dataset, f"cohorts.{number}.dataset"
    for key, kind in source_options(type(options)):
        # A study may be a dataset of the run, or only a value in one of its columns.
        is_study = kind == "dataset" and isinstance(getattr(options, key), list)
        if not is_study and (chosen := getattr(options, key)):
            for name in [chosen] if isinstance(chosen, str) else chosen:
                yield kind, name, f"options.{key}"


class _Lazy(LazyMapping[Loaded]):
    def __init__(self, names: Sequence[str], load: Callable[[str], Loaded]) -> None:
        super().__init__(names)
        self._loader = load

    def _load(self, name: str) -> Loaded:
        return self._loader(name)

    def _missing(self, name: str) -> KeyError:
        return GoneError(f"This needs '{name}', which was deleted or is no longer shared with you.")
