"""Put the fits together: held-out scores, the frozen final model, and the tables."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.methods.elastic_net import evaluation, fitting, gene_panel, stability, wording
from analysis.methods.elastic_net.figures import ElasticNetFigures
from analysis.methods.elastic_net.fitting import Fit
from analysis.methods.elastic_net.plan import Plan
from analysis.methods.elastic_net.training import CLASSES
from analysis.methods.shared.conclusion import Findings, conclude
from analysis.methods.shared.panel import training_of
from analysis.model.frozen import Model, freeze
from analysis.model.harmonise import Reference
from analysis.model.scorers import LinearScorer
from analysis.model.seen import level_folds
from analysis.result import Result
from analysis.stats.prediction import breslow
from analysis.stats.survival import martingale_residuals
from analysis.tables import Tables

MIN_BASELINE_EVENTS = 10


def assemble(plan: Plan, members: Sequence[Sequence[Tables]], selected: np.ndarray) -> Result:
    """Return the result of the run.

    `members` has the tables of `fit_member` for each fold and α, the final fit last. `selected` is each gene's share
    of the half-samples.
    """
    *fits, final = map(fitting.average, members)
    horizons, training = _horizons(plan), plan.training
    rows = held_out_table(plan, fits, horizons)
    panels = gene_panel.measure_panels(plan, fits, final, rows)
    if size := plan.options.max_genes:
        *fits, final = (gene_panel.cut_fit(plan, fold, fit, size) for fold, fit in enumerate([*fits, final]))
        rows = held_out_table(plan, fits, horizons)
    model = freeze_fit(plan, fitting.genes_alone(plan, len(fits), final), rows["score"].to_numpy())
    figures = ElasticNetFigures(
        by_study=plan.by_study,
        time_label=training.time_label,
        horizons=horizons,
        covariates=plan.options.covariates,
        clinical=evaluation.accuracy(rows, plan.kind, "clinical") if plan.terms else None,
        combined=evaluation.accuracy(rows, plan.kind, "combined") if plan.terms else None,
        gain=evaluation.gain(rows, plan.kind) if plan.terms else None,
        entering_genes=stability.entering_genes(plan),
    )
    weights = (final.coefficients * plan.x.std(axis=0))[len(plan.terms) :]
    stable = pd.DataFrame({"gene": plan.genes, "selected": selected, "weight": weights})[selected > 0]
    tables = {
        "held_out": rows,
        "deviance": pd.concat([each["deviance"] for each in members[-1]], ignore_index=True).drop(columns="intercept"),
        "_paths": pd.concat([each["paths"] for each in members[-1]], ignore_index=True),
        "stability": stable.sort_values("selected", ascending=False, kind="stable", ignore_index=True),
    }
    if plan.terms:
        tables["covariates"] = pd.DataFrame({"term": plan.terms, "coefficient": final.coefficients[: len(plan.terms)]})
    findings = Findings(
        methods_text=wording.methods_text(plan, tables["deviance"]),
        tables=tables,
        baseline=figures.clinical,
        overall=evaluation.overall(rows, plan.kind),
        grouping=wording.grouping_sentence(plan),
        notes=[*plan.notes, *([] if model else [wording.NO_GENE])],
        figures=figures,
        further_genes=[*tables["stability"]["gene"], *tables["_paths"]["gene"].unique()],
    )
    expression = pd.DataFrame(plan.x[:, len(plan.terms) :], _names(plan), plan.genes, copy=False)
    result = conclude(
        plan.inputs,
        model,
        panels.added_to(findings) if model else findings,
        target=training.target,
        held_out=evaluation.accuracy(rows, plan.kind),
        held_out_samples="studies" if plan.by_study else "patients" if training.patients else "cell lines",
        training=(expression, _drawn_outcome(plan)),
    )
    update = {"baseline_name": "Clinical baseline"}
    update["sentence"] = f"{result.summary.sentence} {wording.covariate_sentence(figures)}".strip()
    return replace(result, summary=result.summary.model_copy(update=update))


def held_out_table(plan: Plan, fits: Sequence[Fit], horizons: Sequence[float] = ()) -> pd.DataFrame:
    """Return a row for each unit, with its outcome and its `score` from the one of the `fits` that left it out.

    Covariates add the columns `clinical` and `combined`, and each of the `horizons` a chance of survival.
    """
    units, y = plan.units, plan.observed.y
    rows = units[["sample", "study"]].assign(sample=_names(plan), fold=plan.folds, score=np.nan)
    if plan.observed.strata is not None:
        rows["stratum"] = plan.observed.strata
    outcomes = {"survival": {"time": units["time"], "event": y}, "classes": {"responder": 1 - y}}
    rows = rows.assign(**outcomes.get(plan.kind, {"observed": y}))
    for fold, fit in enumerate(fits):
        held, predictor = plan.folds == fold, fit.predict(plan.x)
        rows.loc[held, "score"] = fitting.genes_alone(plan, fold, fit).predict(plan.x)[held]
        if plan.terms:
            rows.loc[held, "combined"] = predictor[held]
            rows.loc[held, "clinical"] = fitting.fit_clinical(plan, fold).predict(plan.x)[held]
        for stratum in units["stratum"][held].unique() if horizons else ():
            own = (units["stratum"] == stratum).to_numpy()
            # A stratum that training has too little of, such as a new study, gets the baseline of all the others.
            source = own & ~held if y[own & ~held].sum() >= MIN_BASELINE_EVENTS else ~held
            baseline = breslow(units["time"].to_numpy()[source], y[source], predictor[source])
            for number, horizon in enumerate(horizons):
                rows.loc[own & held, f"survival_{number}"] = baseline.survival(predictor[own & held], horizon)
    return rows


def freeze_fit(plan: Plan, fit: Fit, held_out: np.ndarray) -> Model | None:
    """Return the frozen model of a fit from `genes_alone`, or None if it has no gene. `held_out` is by unit."""
    weights = pd.Series(fit.coefficients[len(plan.terms) :], plan.genes)
    if not weights.any():
        return None
    scores = level_folds(held_out, plan.folds)[plan.row_of_sample]
    studies = plan.training.samples.groupby("study", sort=False).indices.values()
    expression = plan.imported if len(studies) == 1 else plan.expression.reset_index(drop=True)
    return freeze(
        LinearScorer(weights[weights != 0], fit.intercept),
        scale=plan.training.scale,
        reference=Reference.of(expression, plan.options.harmonisation, training_of(plan.inputs)[0].study),
        options=plan.options,
        fitted=fit.predict(plan.x),
        seen=[(plan.imported.iloc[rows], scores[rows]) for rows in studies],
    )


def _names(plan: Plan) -> pd.Index:
    """Each unit's first sample. A name that occurs in several datasets gets the dataset's name after it."""
    names = plan.units["sample"]
    return pd.Index(names.mask(names.duplicated(keep=False), names + " (" + plan.units["dataset"] + ")"))


def _horizons(plan: Plan) -> list[float]:
    """The median and the quartiles of the times of events, to two digits."""
    if plan.observed.time is None:
        return []
    quartiles = np.quantile(plan.observed.time[plan.observed.y == 1], [0.5, 0.25, 0.75])
    return list(dict.fromkeys(float(f"{time:.2g}") for time in quartiles))


def _drawn_outcome(plan: Plan) -> np.ndarray:
    """What single genes are drawn against. A censored time is no value, so survival gives its residuals."""
    observed = plan.observed
    if observed.time is not None:
        return martingale_residuals(observed.time, observed.y, observed.strata)
    return np.array(CLASSES)[observed.y.astype(int)] if plan.kind == "classes" else observed.y
