"""Put a finished run together: the frozen ensemble, its held-out test, and the tables."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.methods.dual_filter import clinical, tables, wording
from analysis.methods.dual_filter.discovery import Discovery, patient_scores
from analysis.methods.dual_filter.figures import DualFilterFigures
from analysis.methods.dual_filter.forests import best_boundary
from analysis.methods.dual_filter.gene_panel import ensemble_panel
from analysis.methods.dual_filter.held_out import METRIC, PUBLISHED_METRIC, permutation_test, statistics
from analysis.methods.dual_filter.plan import Plan
from analysis.methods.dual_filter.survivors import Survivors
from analysis.methods.shared.conclusion import Findings, conclude
from analysis.model.frozen import Model, ShuffleTest
from analysis.model.scorers import LinearScorer, Scorer
from analysis.result import Published, Result
from analysis.stats.cutoffs import valley_or_median
from analysis.stats.effect import Effect
from analysis.stats.intervals import correlation_estimate
from analysis.stats.matrices import take


@dataclass(frozen=True)
class Searched:
    """What the search gave, whether or not a model was accepted."""

    survivors: Survivors
    sample: pd.DataFrame  # unfiltered models, as `Survivors.table`; `accepted` by the clinical filter alone
    control: pd.DataFrame  # `strength` of the models of shuffled drug responses that passed the range test
    baseline: np.ndarray  # each gene's weight in a ridge model of all lines and genes


@dataclass(frozen=True)
class Tested:
    """What the shuffles, the folds and the forests gave."""

    null: pd.DataFrame  # a row for each shuffle, as from `held_out.statistics`
    exceeded: np.ndarray  # counts, as from `held_out.fitness_exceeded`
    judged: pd.DataFrame  # a row for each patient and repeat
    errors: pd.DataFrame  # a row for each forest
    votes: pd.DataFrame  # a row for each patient and boundary


def without_model(plan: Plan, searched: Searched) -> Result:
    """Return the result of a run in which no model passed both filters."""
    findings = _search_findings(plan, searched)
    findings = replace(findings, notes=[wording.no_model(plan, searched.survivors), *findings.notes])
    return _conclude(plan, None, findings, Effect(metric=METRIC))


def with_model(plan: Plan, searched: Searched, found: Discovery, tested: Tested) -> Result:
    """Return the result of a run with accepted models: the frozen ensemble, its held-out test and all tables."""
    survivors, options, times = searched.survivors, plan.options, plan.times
    accepted = survivors.accepted(options)
    keys = survivors.keys[accepted]
    relative = clinical.held_out_scores(survivors.scores, survivors.log_p, plan.survival, plan.folds, options)
    real = statistics(plan, survivors, np.arange(len(times))[None]).iloc[0]
    test = permutation_test(real["held_out"], tested.null["held_out"].to_numpy())
    weights = pd.Series(found.ensemble.weights, index=plan.panel.genes)[found.ensemble.gene_counts > 0]
    kept = ensemble_panel(plan, survivors, LinearScorer(weights, found.ensemble.intercept), relative, test)
    model, held_out_scores = _freeze(plan, kept.scorer, kept.held_out)
    with_time = float(clinical.time_correlation(relative, times))
    remembered = ShuffleTest(patients=len(times), correlation=with_time, p=test.p, verdict=test.verdict)
    in_sample = _in_sample_table(plan, found, tested, survivors.scores[accepted].mean(axis=0))

    pathways = tables.pathway_tables(plan, found, tested.exceeded)
    alone = {
        "q_preclinical_only": survivors.keys[np.argsort(survivors.log_p, kind="stable")[: len(keys)]],
        "q_clinical_only": searched.sample.loc[searched.sample["accepted"], "key"].to_numpy(),
    }
    for name, others in alone.items():
        pathways["enrichment"][name] = tables.single_filter_q(plan, others, found.pathways["pathway"])

    common = _search_findings(plan, searched, test.p)
    findings = replace(
        common,
        tables={
            **common.tables,
            "held_out": _held_out_table(plan, tested, held_out_scores),
            "in_sample": in_sample,
            "shuffles": tested.null,
            "accepted_models": survivors.table[accepted].drop(columns="key").sort_values("clinical_log_p"),
            **tables.line_tables(plan, keys),
            **tables.candidate_tables(plan, found, len(keys)),
            **pathways,
            **tables.gene_tables(plan, found),
            **({"forest_errors": tested.errors} if len(tested.errors) else {}),
        },
        methods_text=f"{common.methods_text} {wording.discovery_methods(plan, found)} {wording.held_out_methods(plan)}",
        as_published=Published(
            metric=PUBLISHED_METRIC,
            value=real["as_published"],
            why_optimistic=wording.why_optimistic(tested.null["as_published"]),
        ),
        notes=[*wording.discovery_notes(plan, found), *common.notes],
        genes=plan.panel.genes[[*found.biomarkers, *found.genes.index, *found.candidates]].unique().tolist(),
    )
    model = model if options.max_genes else model.with_shuffle_test(remembered)
    return _conclude(plan, model, kept.added_to(findings), kept.effect)


def _conclude(plan: Plan, model: Model | None, findings: Findings, held_out: Effect) -> Result:
    training = (plan.panel.expression, plan.panel.response)
    return conclude(
        plan.inputs,
        model,
        findings,
        target=plan.panel.target,
        held_out=held_out,
        held_out_samples="patients",
        training=training,
    )


def _search_findings(plan: Plan, searched: Searched, permutation_p: float | None = None) -> Findings:
    """What a run has to show whether or not a model is accepted."""
    survivors, work = searched.survivors, plan.work
    weakest = np.min(survivors.table["preclinical_r"].abs().to_numpy(), initial=1)
    full = len(survivors.table) == plan.options.survivors
    wide_enough = searched.sample["range_share"] >= plan.options.min_range
    ridge = correlation_estimate(-(plan.patients @ searched.baseline), plan.benefit, plan.survival.strata)
    return Findings(
        methods_text=wording.search_methods(plan, survivors),
        tables={
            **survivors.to_tables(),
            "_control": searched.control,
            "_density": tables.density(searched.sample),
            "_patients": plan.outcomes.reset_index(names="sample"),
        },
        baseline=ridge.model_copy(update={"metric": METRIC}),
        grouping=plan.panel.units.sentence,
        notes=[*wording.search_notes(plan, survivors), *plan.panel.notes],
        figures=DualFilterFigures(
            time_label=plan.inputs.spec.cohorts[0].time or "",
            compared_with="log-rank scores",
            search_id=work.search_id,
            genes=len(plan.panel.genes),
            repeats=work.repeats,
            forest_seeds=work.forest_seeds,
            control_models=work.control_models,
            control_passed=int((searched.control["strength"] >= (weakest if full else 0)).sum()),
            range_pass_rate=wide_enough.sum() / max(len(wide_enough), 1),
            permutation_p=permutation_p,
        ),
        exploratory=bool(plan.inputs.earlier),
    )


def _freeze(plan: Plan, scorer: Scorer, relative: np.ndarray) -> tuple[Model, np.ndarray]:
    """Return the model, and the held-out scores on its scale.

    The `relative` scores are centred on the training cutoff, so that at this cutoff a patient's marker group depends
    only on ensembles that never saw the patient.
    """
    cohort, lines = (
        plan.inputs.spec.cohorts[0],
        plan.space.expression[:, plan.panel.genes.get_indexer(scorer.weights.index)],
    )
    scores = relative + valley_or_median(scorer.score(pd.DataFrame(lines, copy=False)))
    raw = take(plan.inputs.datasets[cohort.dataset].expression, plan.patient_of.index, plan.panel.genes)
    seen = [(raw, scores[plan.patient_of.to_numpy()])]
    return plan.panel.freeze(scorer, plan.options, None, seen, plan.reference), scores


def _held_out_table(plan: Plan, tested: Tested, scores: np.ndarray) -> pd.DataFrame:
    """Means over the repeats; `fold` is that of the first."""
    table = plan.outcomes.reset_index(names="sample").assign(fold=0, score=scores)
    for number, rows in enumerate(plan.folds[0]):
        table.loc[rows, "fold"] = number
    return table.join(tested.judged.groupby("patient").mean())


def _in_sample_table(plan: Plan, found: Discovery, tested: Tested, scores: np.ndarray) -> pd.DataFrame:
    table = plan.outcomes[["time", "event"]].reset_index(names="sample").assign(score=scores.astype(float))
    table["patient_score"] = patient_scores(found, plan.patients, np.arange(len(table)))
    if tested.errors.empty:
        return table
    best = tested.votes[tested.votes["responders"] == best_boundary(tested.errors)]
    return table.assign(responder=best["responder"].to_numpy(), vote=best["vote"].to_numpy())
