"""Validate any model on all cohorts of a run."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.outcomes import OUTCOME_COLUMNS, Outcome, check_cohorts
from analysis.method import Inputs
from analysis.model.frozen import Model, Scored
from analysis.model.scorers import Ranking
from analysis.model.signature import gene_columns, viewed_genes
from analysis.model.stored_mapping import StoredMapping, limits_of
from analysis.stats.correlation import pearson
from analysis.validation.assess import hazard_check, judged_rows, response_by_group, score_tests, survival_by_group
from analysis.validation.clinical.cohort import examine_cohort
from analysis.validation.clinical.studies import allow_for_studies
from analysis.validation.clinical.wording import clinical_methods
from analysis.validation.description import describe_cohort
from analysis.validation.groups import Cutoff, choose_cutoff, marker_groups, unit_scores
from analysis.validation.result import CohortResult
from analysis.validation.wording import cohort_sentence, validation_methods
from analysis.wording import p_text

PREDICTION_COLUMNS = ["dataset", "sample", "score", "group", "cohort", "basis", *OUTCOME_COLUMNS, "unit", "stratum"]
MIN_AGREEMENT = 0.8  # of two scorings of the same samples; below it, another dataset has taken the name
RELATIVE_GROUPS = (
    "Harmonisation removes how sensitive a cohort is as a whole, so marker groups are relative to their own study."
)


@dataclass
class Validation:
    """A model on all cohorts of a run."""

    tables: dict[str, pd.DataFrame]  # predictions; with cohorts also _cohort_genes and the scorer's details
    cohorts: list[CohortResult] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    methods_text: str = ""
    mappings: dict[str, StoredMapping] = field(default_factory=dict)
    missing_genes: dict[str, pd.Index] = field(default_factory=dict)  # by cohort name


Tested = tuple[CohortResult, pd.DataFrame]  # a cohort, and its rows of `predictions`


def validate(
    model: Model | None,
    inputs: Inputs,
    *,
    reuse: str | None = None,
    genes: Sequence[str] = (),
    earlier: Sequence[Tested] = (),
) -> Validation:
    """Score and test each cohort of the spec. `model` is None if the method found none.

    `reuse` names one of the model's stored mappings. `genes` go first into the gene view. A part of a cohort that came
    before it, here or among the `earlier` ones, is a second look: it keeps its scores and groups.
    """
    outcomes = check_cohorts(inputs)
    found = Validation({"predictions": pd.DataFrame(columns=PREDICTION_COLUMNS)})
    if model is None:
        unscored = "There is no model to score this cohort with."
        found.cohorts = [CohortResult(name=each.name, n=len(each.samples), sentence=unscored) for each in outcomes]
        return found
    viewed, parts, tested = viewed_genes(model, genes), [], list(earlier)
    for number, (cohort, outcome) in enumerate(zip(inputs.spec.cohorts, outcomes, strict=True)):
        dataset = inputs.datasets[cohort.dataset]
        scored = model.score(dataset, cohort, reuse=reuse, also=viewed, field=f"cohorts.{number}")
        rows = scored.samples.join([outcome.table, outcome.grouping.table])
        rows = rows.assign(dataset=cohort.dataset, cohort=outcome.name)
        if whole := None if reuse else _tested_before(rows, cohort.dataset, dataset.samples.index, tested):
            rows[["score", "group"]] = whole[1].set_index("sample").loc[rows.index, ["score", "group"]]
            cutoff = Cutoff(whole[0].cutoff, f"the cutoff of {whole[0].name}")
        else:
            cutoff, rows["group"] = _cut(model, scored, outcome, rows, reuse)
        result = _assess(model, outcome, scored, cutoff, rows, second_look=whole[0].name if whole else None)
        predictions = rows.reset_index(names="sample")[PREDICTION_COLUMNS]
        clinical, profiles = examine_cohort(inputs, cohort, outcome, predictions, model.scale)
        score = allow_for_studies(result.score, clinical.forests)
        result = result.model_copy(update={"score": score, "clinical": clinical})
        tested.append((result, predictions))
        parts.append(
            {
                "predictions": predictions,
                "_cohort_genes": gene_columns(model, scored.harmonised.expression, viewed),
                **model.detail_tables(scored, outcome.name),
                **profiles,
                **describe_cohort(dataset, cohort, outcome, predictions),
            }
        )
        found.cohorts.append(result.model_copy(update={"sentence": cohort_sentence(result)}))
        found.missing_genes[outcome.name] = scored.missing_genes
        found.notes += [
            f"{outcome.name}: {note}" for note in [*outcome.notes, cutoff.note, *_notes(result, model)] if note
        ]
        if cutoff.value is not None and not reuse and (mapping := _to_store(model, dataset, scored, cutoff.value)):
            found.mappings[outcome.name] = mapping
    for name in dict.fromkeys(name for part in parts for name in part):
        found.tables[name] = pd.concat([part[name] for part in parts if name in part], ignore_index=True)
    if any(cohort.harmonisation in ("combat", "joint-combat") for cohort in found.cohorts):
        found.notes.append(RELATIVE_GROUPS)
    found.methods_text = cohorts_methods(found.cohorts)
    return found


def cohorts_methods(cohorts: list[CohortResult]) -> str:
    """Return the methods text on how the scored `cohorts` were tested, adjusted and pooled."""
    paragraphs = validation_methods(cohorts), clinical_methods([cohort.clinical for cohort in cohorts])
    return " ".join(filter(None, paragraphs))


def _tested_before(rows: pd.DataFrame, dataset: str, samples: pd.Index, tested: Sequence[Tested]) -> Tested | None:
    """The first cohort with a verdict that holds all these rows, and more of the dataset's `samples`."""
    for cohort, theirs in tested:
        scores = theirs[theirs["dataset"] == dataset].set_index("sample")["score"]
        scores = scores[scores.index.isin(samples)]
        is_part = cohort.verdict and len(rows) < len(scores) and rows.index.isin(scores.index).all()
        if is_part and not pearson(rows["score"].to_numpy(), scores[rows.index].to_numpy()) < MIN_AGREEMENT:
            return cohort, theirs
    return None


def _cut(
    model: Model, scored: Scored, outcome: Outcome, rows: pd.DataFrame, reuse: str | None
) -> tuple[Cutoff, pd.Series]:
    """The cutoff, and each row's marker group."""
    mapped = ~rows.index.isin(scored.harmonised.unmapped)
    units = rows[mapped & ~rows.index.isin(outcome.left_out)].groupby("unit")["score"].mean()
    cutoff = choose_cutoff(model, scored, units.to_numpy(), outcome.left_out, reuse)
    groups = marker_groups(unit_scores(rows).to_numpy(), cutoff.value, model.scale)
    return cutoff, pd.Series(groups, rows.index).where(mapped, None)


def _to_store(model: Model, dataset: Dataset, scored: Scored, cutoff: float) -> StoredMapping | None:
    if scored.harmonised.how == "quantile" or isinstance(model.scorer, Ranking):
        return StoredMapping(pd.DataFrame(columns=["scale", "shift"], dtype=float), cutoff)
    if (mapping := scored.harmonised.mapping) is None:
        return None
    limits = limits_of(model.reference, mapping, dataset.expression, scored.peers.index, model.genes.tolist())
    return StoredMapping(mapping, cutoff, limits)


def _assess(
    model: Model, outcome: Outcome, scored: Scored, cutoff: Cutoff, rows: pd.DataFrame, second_look: str | None
) -> CohortResult:
    judged = judged_rows(rows)
    return CohortResult(
        name=outcome.name,
        n=len(rows),
        n_sensitive=None if cutoff.value is None else int((rows["group"] == "sensitive").sum()),
        n_held_out=int((rows["basis"] == "held out").sum()),
        n_in_sample=int((rows["basis"] == "in sample").sum()),
        n_unscored=scored.unscored,
        harmonisation=scored.harmonised.how,
        missing_genes=len(scored.missing_genes),
        missing_weight=scored.missing_weight,
        cutoff=cutoff.value,
        cutoff_source=cutoff.source,
        labels=outcome.labels,
        grouping=outcome.grouping.words,
        patients=outcome.patients,
        second_look=second_look,
        score=score_tests(judged, model),
        proportional_hazards_p=hazard_check(judged),
        survival=survival_by_group(judged),
        calls=response_by_group(judged),
    )


def _notes(cohort: CohortResult, model: Model) -> list[str]:
    notes = []
    if cohort.missing_genes and model.training:
        notes.append(
            f"{cohort.missing_genes:,} of the model's genes, with {cohort.missing_weight:.1%} of its weight, "
            "have no usable values here, or in one of its studies, and were set to their training means there."
        )
    if cohort.n_unscored:
        notes.append(
            f"Not scored, for lacking values for over {model.max_missing_weight:.0%} of the model's gene weights: "
            f"{cohort.n_unscored:,}."
        )
    if cohort.n_held_out:
        notes.append(
            f"The model saw the outcomes of {cohort.n_held_out:,} of these, so their held-out scores are used, and "
            "the intervals and p-values are widened to allow for that."
        )
    if cohort.n_in_sample and not cohort.score.in_sample:
        notes.append(f"In sample, and so left out of the figures: {cohort.n_in_sample:,}.")
    if cohort.survival and cohort.survival.logrank_p is not None and cohort.survival.hazard.value is None:
        notes.append("The marker groups have no finite hazard ratio: no event of one falls among those of the other.")
    if cohort.proportional_hazards_p is not None and cohort.proportional_hazards_p < 0.01:
        notes.append(
            f"The score's effect changes over time (Schoenfeld test, {p_text(cohort.proportional_hazards_p)}), so "
            "its hazard ratio is an average over the follow-up. Read the Kaplan-Meier curves."
        )
    return notes
