"""A finished run as a terminal shows it: in words, or as one JSON document."""

import click

from analysis.result import Summary
from analysis.stats.effect import Effect
from analysis.validation.clinical.wording import clinical_sentences, forest_sentence
from analysis.validation.result import CohortResult
from analysis.validation.views import cohort_row
from analysis.validation.wording import with_interval
from commands.console import print_json
from services.pooled_cohorts import pooled_with
from storage.results import load_result
from storage.schema import Job
from storage.store import Store

COHORT_KEYS = ("n", "n_sensitive", "spearman", "auc", "hazard_ratio", "logrank_p", "verdict", "events", "concordance")


def print_run(store: Store, job: Job, *, as_json: bool) -> None:
    """Print an ended run. docs/command-line.md lists the JSON keys."""
    summary = load_result(store, job.id).summary if job.status == "done" else None
    pooled = pooled_with(store, job) if summary else []
    if as_json:
        document = _document(summary or Summary(verdict=None, sentence=""))
        document["forests"] = [forest.model_dump(mode="json") for forest in pooled]
        print_json({"id": job.id, "status": job.status} | document)
    elif summary:
        lines = [*_in_words(summary), *map(forest_sentence, pooled)]
        click.echo("\n".join([*(["Simulated data."] if job.simulated else []), *lines]))
        click.echo(f"For tables and figures: markerlab export {job.id} DIR")


def _document(summary: Summary) -> dict[str, object]:
    return {
        "verdict": summary.verdict,
        "held_out": _effect(summary.held_out, "verdict"),
        "as_published": summary.as_published and summary.as_published.model_dump(include={"metric", "value"}),
        "cohorts": [_cohort(cohort) for cohort in summary.cohorts],
    }


def _cohort(cohort: CohortResult) -> dict[str, object]:
    row = cohort_row(cohort)
    clinical = cohort.clinical
    return {key: row[key] for key in COHORT_KEYS} | {
        "effect": _effect(cohort.score.effect, "p"),
        "adjusted": _effect(clinical.adjustment.effect, "p") if clinical.adjustment else None,
        **clinical.model_dump(mode="json"),
    }


def _effect(effect: Effect | None, last_key: str) -> dict[str, object] | None:
    return effect.model_dump(include={"metric", "value", "low", "high", last_key}) if effect else None


def _in_words(summary: Summary) -> list[str]:
    lines = [f"Verdict: {summary.verdict}. {summary.sentence}" if summary.verdict else summary.sentence]
    for title, figure in (("Held out", summary.held_out), (summary.baseline_name, summary.baseline)):
        if figure and figure.value is not None:
            lines.append(f"{title}: {with_interval(figure.metric, figure)}")
    if (published := summary.as_published) and published.value is not None:
        lines.append(f"Not held out, and so optimistic: {published.metric} {published.value:.3g}")
    lines += [cohort.sentence for cohort in summary.cohorts if cohort.sentence not in summary.sentence]
    for cohort in summary.cohorts:
        lines += [
            f"{cohort.name}: {each}" for each in clinical_sentences(cohort.clinical) if each not in summary.sentence
        ]
    return lines + [f"Note: {note}" for note in summary.notes]
