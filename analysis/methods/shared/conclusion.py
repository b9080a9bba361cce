"""The last step of every model method: validate on the cohorts, and put the result together."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from analysis.data.selection import selection_name
from analysis.method import Inputs
from analysis.methods.shared.panel import Panel
from analysis.model.frozen import About, Model
from analysis.model.scale import Scale
from analysis.model.signature import heaviest_genes, pack_further_genes, signature_table, training_genes, viewed_genes
from analysis.result import Published, Result, Summary, Target
from analysis.stats.effect import Effect, Figures
from analysis.tables import Tables
from analysis.validation.cohorts import Validation, validate
from analysis.validation.headline import headline
from analysis.validation.wording import held_out_sentence


@dataclass(frozen=True)
class Findings:
    """What is particular to a method. Its tables take the place of shared ones of the same name."""

    methods_text: str
    tables: Tables = field(default_factory=dict)
    as_published: Published | None = None
    baseline: Effect | None = None
    overall: Effect | None = None
    grouping: str = ""
    notes: Sequence[str] = ()
    figures: Figures = field(default_factory=Figures)
    genes: Sequence[str] = ()  # for the gene view, ahead of the model's heaviest
    further_genes: Sequence[str] = ()  # the others that the method's tables link to
    exploratory: bool = False
    validation: Validation | None = None  # of a model that tests cohorts in a way of its own


def conclude(
    inputs: Inputs,
    model: Model | None,
    findings: Findings,
    *,
    target: Target,
    held_out: Effect,
    held_out_samples: str,
    training: tuple[pd.DataFrame, np.ndarray],
) -> Result:
    """Validate `model` on the cohorts, and return the run's result. `model` is None if the method found none.

    `held_out_samples` is a plural for the sentence, such as "studies". `training` is the training expression, on the
    model's scale, with each sample's response or class.
    """
    genes = [*findings.genes, *heaviest_genes(model), *findings.further_genes]
    validation = findings.validation or validate(model, inputs, genes=genes)
    tables, leading = validation.tables, headline(validation.cohorts)
    verdict, sentence = held_out.verdict, held_out_sentence(held_out, held_out_samples)
    if model is None:
        verdict, sentence = "inconclusive", "No model was found. The notes say what to try."
    else:
        tables["signature"] = signature_table(model)
        tables["_training_genes"] = training_genes(model, *training, viewed_genes(model, genes))
        model = replace(model, mappings=validation.mappings, about=_about(inputs, held_out))
        if leading:
            repeats_held_out = leading.cohort.score.shuffled_p is not None and leading.cohort is validation.cohorts[0]
            verdict = leading.verdict
            sentence = leading.sentence if repeats_held_out else f"{leading.sentence} {sentence}"
    summary = Summary(
        verdict=verdict,
        sentence=sentence,
        held_out=held_out,
        overall=findings.overall,
        grouping=findings.grouping,
        baseline=findings.baseline,
        as_published=findings.as_published,
        cohorts=validation.cohorts,
        leading=leading.cohort.name if leading else None,
        notes=[*findings.notes, *validation.notes],
        methods_text=" ".join(filter(None, [findings.methods_text, findings.grouping, validation.methods_text])),
        exploratory=findings.exploratory,
        figures=findings.figures,
        target=target,
        scale=model.scale if model else Scale(),
    )
    return Result(summary, pack_further_genes({**tables, **findings.tables}), model)


def conclude_panel(
    inputs: Inputs,
    panel: Panel,
    model: Model | None,
    findings: Findings,
    *,
    held_out_scores: np.ndarray,
) -> Result:
    """`conclude` for a method whose headline is the cross-validated correlation on the panel's lines."""
    opening = (
        f"The model was trained on the {panel.label} of {panel.drug} in {len(panel.profiles):,} samples of "
        f"{_training_name(inputs)}, with {len(panel.genes):,} genes measured in every dataset of the run."
    )
    within = f"each fold's {panel.units.within}" if panel.units.within else "each fold"
    closing = (
        f"Every step that sees the response was repeated within each of {panel.folds.max() + 1} folds. The held-out "
        f"correlation pools scores standardised within each fold, and compares them with the responses within "
        f"{within}; the variance of its Fisher transform was doubled to allow for cross-validation."
    )
    findings = replace(
        findings,
        methods_text=f"{opening} {findings.methods_text} {closing}",
        tables={"held_out": panel.held_out_table(held_out_scores), **panel.replicate_tables(), **findings.tables},
        notes=[*panel.notes, *findings.notes],
        overall=panel.overall(held_out_scores),
        grouping=panel.units.sentence,
    )
    held_out = panel.held_out(held_out_scores)
    training = (panel.expression, panel.response)
    return conclude(
        inputs,
        model,
        findings,
        target=panel.target,
        held_out=held_out,
        held_out_samples="cell lines",
        training=training,
    )


def _training_name(inputs: Inputs) -> str:
    train = inputs.spec.train
    return " and ".join(selection_name(part) for part in (train.parts if train else []))


def _about(inputs: Inputs, held_out: Effect) -> About:
    spec = inputs.spec
    return About(
        method=spec.method,
        name=spec.name,
        training=_training_name(inputs),
        simulated=inputs.simulated,
        held_out=held_out,
    )
