"""What a user may want to know, the methods that answer it, and the one that suits a dataset."""

from dataclasses import dataclass

import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.design_summary import patient_survival
from analysis.data.selection import select_samples, selection_name
from analysis.errors import UserError
from analysis.registry import MODELS
from analysis.spec import Observed

MIN_TO_LEARN_FROM = 30  # events, or samples of the smaller class
MIN_STUDIES = 3
SMALL_STUDY = 40  # samples


@dataclass(frozen=True)
class Question:
    """One way into Markerlab. Its first method is the one that the form and the example start with."""

    title: str
    about: str
    methods: tuple[str, ...]


@dataclass(frozen=True)
class Advice:
    """A method for some data, and the reason in a sentence."""

    method: str
    reason: str


_QUESTIONS = (
    Question(
        "Build a marker from a drug screen",
        "Learn from cell lines which genes foretell the response to a drug, then test that on patients.",
        ("ridge", "plsr", "dual-filter"),
    ),
    Question(
        "Learn from patients",
        "Build a marker of survival or response from one cohort, or from several studies.",
        ("elastic-net", "pathway-net"),
    ),
    Question(
        "Test a gene or signature",
        "Ask whether one gene, your own list or a published signature foretells the outcome in your cohorts.",
        ("signature",),
    ),
    Question(
        "Screen a panel",
        "Find the drugs of a screen that have a marker of their own, beyond tissue and general sensitivity.",
        ("screen",),
    ),
)


def questions() -> list[Question]:
    """Return the questions. A method that none of them names gets a place at the end."""
    named = {method for question in _QUESTIONS for method in question.methods}
    others = tuple(method for method in MODELS if method not in named)
    return [*_QUESTIONS, *([Question("Other methods", "", others)] if others else [])]


def recommend(dataset: Dataset, drug: str | None = None, chosen: Observed | None = None) -> Advice | None:
    """Return the method that suits learning from `dataset`, or from its `chosen` samples and outcome.

    It counts outcomes, and relates none to expression.
    """
    design, drugs = dataset.design, dataset.responses.shape[1]
    if drugs > 1 and not drug:
        return Advice("screen", f"{dataset.name} has {drugs:,} drugs. A screen shows which of them have a marker.")
    if drugs:
        reason = (
            "It is the quickest, and the baseline for the others. For a short list of genes, choose PLSR consensus."
        )
        return Advice("ridge", reason)
    chosen = chosen or Observed(dataset=dataset.name)
    name, samples = selection_name(chosen), dataset.samples.loc[select_samples(dataset, chosen)]
    studies = design.studies(samples).value_counts()
    if design.label and not design.survival and len(studies) >= MIN_STUDIES and studies.median() < SMALL_STUDY:
        reason = f"{name} has two classes in {len(studies)} small studies, which is what it was made for."
        return Advice("pathway-net", reason)
    if (found := _information(dataset, samples, chosen)) is None:
        return None
    count, what = found
    if count < MIN_TO_LEARN_FROM:
        return Advice("signature", f"{name} has only {count} {what}: too few to learn from, but a fair test.")
    return Advice("elastic-net", f"{name} has {count:,} {what} to learn from, and no drug screen.")


def _information(dataset: Dataset, samples: pd.DataFrame, chosen: Observed) -> tuple[int, str] | None:
    design = dataset.design
    if design.survival and not chosen.label:
        try:
            rows = patient_survival(dataset, design.survival_in(chosen.time or "") or design.survival[0])
        except UserError:  # the form asks what is unclear about it
            return None
        return int(rows["event"][rows.index.isin(samples.index)].sum()), "events"
    if (label := chosen.label or design.label) not in samples or samples[label].nunique() != 2:
        return None
    return int(samples[label].astype(object).value_counts().min()), "samples in its smaller class"
