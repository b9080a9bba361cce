"""Stored data as a terminal sees it: importing, and listing what there is."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from analysis.errors import UserError
from commands.console import print_json, split_pair
from services.specs import parse
from storage.access import Viewer
from storage.schema import Source
from storage.store import Store

if TYPE_CHECKING:
    from importers.choices import Imported, Question


def import_files(
    store: Store, viewer: Viewer, name: str, files: Mapping[str, Any], given: Mapping[str, Any], answers: Sequence[str]
) -> tuple[Source, "Imported"]:
    """Store `files` (paths by role) as a dataset, and return its record and what the import found."""
    from services.imports import Recipe, import_now

    paths = {role: [path] if isinstance(path, Path) else path for role, path in files.items() if path}
    with explaining_questions():
        return import_now(store, viewer, name, paths, Recipe(choices=chosen(given, answers)))


def chosen(given: Mapping[str, Any], answers: Sequence[str]) -> dict[str, Any]:
    """Return the import's choices, checked, from the command's options (`given`) and each --set (`answers`)."""
    from importers.choices import Choices

    choices = {key: value for key, value in given.items() if value is not None}
    for place, value in (split_pair(answer, "--set") for answer in answers):
        field, _, key = place.partition(".")
        earlier = choices.get(field)
        choices[field] = (earlier if isinstance(earlier, dict) else {}) | {key: value} if key else value
    return parse(Choices, choices).model_dump(exclude_unset=True)


@contextmanager
def explaining_questions() -> Iterator[None]:
    """Add to the refusal of an ambiguous file the --set that would settle it."""
    from importers.choices import AmbiguousFileError

    try:
        yield
    except AmbiguousFileError as error:
        raise UserError(f"{error} {_how_to_answer(error.question)}") from error


def _how_to_answer(question: "Question") -> str:
    place = question.field if question.key is None else f"{question.field}.{question.key}"
    # The place holds text from a file, and people paste this into a shell.
    setting = shlex.quote(f"{place}=VALUE")
    return f"Import with --set {setting}, where VALUE is one of: {', '.join(list(question.answers)[:20])}."


def print_import(record: Source, imported: "Imported", *, as_json: bool) -> None:
    """Print what was stored and changed. Open questions go to standard error."""
    for question in imported.questions:
        click.echo(f"Left open: {question.text} {_how_to_answer(question)}", err=True)
    notes = imported.notes
    if as_json:
        print_json({"name": record.name, **record.counts, "notes": notes})
    else:
        click.echo("\n".join([f"Imported '{record.name}': {_counts(record)}.", *(f"- {note}" for note in notes)]))


def print_contents(store: Store, viewer: Viewer, *, as_json: bool) -> None:
    """Print the datasets, gene sets, networks and runs that the viewer may open."""
    from storage.runs import list_runs
    from storage.sources import Kind, sources_by_name

    kinds: dict[str, Kind] = {"datasets": "dataset", "gene_sets": "gene_sets", "networks": "network"}
    sources = {plural: sources_by_name(store, viewer, kind) for plural, kind in kinds.items()}
    runs = list_runs(store, viewer)
    if as_json:
        fields = ("id", "name", "method", "status", "simulated")
        listed = {
            plural: [{"name": name, **record.counts, "simulated": record.simulated} for name, record in named.items()]
            for plural, named in sources.items()
        }
        rows = [{key: getattr(run, key) for key in fields} | {"verdict": run.outcome.get("verdict")} for run in runs]
        print_json(listed | {"runs": rows})
        return
    sections = {
        plural.replace("_", " ").capitalize(): [f"{name}: {_counts(record)}" for name, record in named.items()]
        for plural, named in sources.items()
    }
    sections["Runs"] = [
        f"{run.id}  {run.outcome.get('verdict') or run.status:12}  {run.name}{' (simulated)' * run.simulated}"
        for run in runs
    ]
    filled = ["\n  ".join([title, *lines]) for title, lines in sections.items() if lines]
    click.echo("\n".join(filled) or "Nothing is stored yet. Try `markerlab example` or `markerlab import`.")


def _counts(record: Source) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in record.counts.items()) + " (simulated)" * record.simulated
