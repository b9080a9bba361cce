"""The screen's two tables: each drug's held-out accuracy beside simpler explanations, and its single markers."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.data.dataset import Measure
from analysis.methods.screen.accuracy import MAX_Q, Cells, Judge, marker_p, mean_of_others, standardise
from analysis.methods.screen.plan import Plan
from analysis.methods.shared.panel import training_of
from analysis.stats.correlation import log_p
from analysis.stats.enrichment import benjamini_hochberg
from analysis.stats.matrices import BLOCK_VALUES, moments
from analysis.stats.strata import stratum_codes

KINDS = ("gene", "mutation")
MAX_PLAIN_P = 0.001  # of a listed marker with the response itself
MEASURED_AS = {"gene": "expression", "mutation": "mutation"}


def drug_table(plan: Plan, scores: Mapping[str, np.ndarray], best: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Return a row for each drug, with the columns that docs/methods/screen.md lists and the standard errors.

    `scores` are held out, lines × drugs, for the "model", the "gene" and the "mutation". `best` has each fit's choice
    of gene and mutation, the fit to all lines last.
    """
    responses = plan.screen.responses
    observed, spread = responses.to_numpy(), moments(responses.to_numpy())
    sd = np.sqrt(spread.variance)
    general = mean_of_others(standardise(observed)), mean_of_others((scores["model"] - spread.mean) / sd)
    blocks = np.array_split(np.arange(len(sd)), min(len(sd), observed.size // (BLOCK_VALUES // 8) + 1))
    figures = pd.concat([_figures(plan, scores, general, drugs) for drugs in blocks], ignore_index=True)
    measures = [training_of(plan.inputs)[1].measures.get(drug, Measure()) for drug in responses]
    table = pd.DataFrame({"drug": responses.columns, "measure": plan.screen.labels, "n": spread.count})
    table = table.assign(mean=spread.mean, sd=sd).join(figures)
    table = table.assign(q=benjamini_hochberg(table.pop("p").to_numpy()), own_marker=lambda rows: rows["q"] < MAX_Q)
    for kind in KINDS:
        chosen = np.array([each[kind] for each in best])
        table[f"best_{kind}"] = np.array([*_names(plan, kind), None])[chosen[-1]]
        table[f"{kind}_folds"] = ((chosen[:-1] == chosen[-1]) & (chosen[-1] >= 0)).sum(axis=0)
        table[f"{kind}_q"] = benjamini_hochberg(table.pop(f"{kind}_p").where(chosen[-1] >= 0).to_numpy())
    return table.assign(target=[each.target for each in measures], pathway=[each.pathway for each in measures])


def _figures(
    plan: Plan, scores: Mapping[str, np.ndarray], general: tuple[np.ndarray, np.ndarray], drugs: np.ndarray
) -> pd.DataFrame:
    observed, folds, strata = plan.screen.responses.to_numpy()[:, drugs], plan.panel.folds, plan.panel.units.strata
    measured, predicted = (each[:, drugs] for each in general)
    judge, model = Judge(observed, folds, strata, measured, predicted), scores["model"][:, drugs].astype(float)
    within, overall, specific = judge.within(model), judge.overall(model), judge.specific(model)
    columns = {
        "r": within.r,
        "low": within.low,
        "high": within.high,
        "verdict": np.select([within.low > 0, within.high < 0], ["supported", "opposite"], "inconclusive"),
        "overall_r": overall.r,
        "tissue_r": judge.overall(_strata_means(observed, folds, strata)).r,
        "general_r": judge.within(predicted).r,
        "specific_r": specific.r,
        "specific_low": specific.low,
        "specific_high": specific.high,
        "p": marker_p(specific, within),
        "r_error": within.standard_error,
        "overall_r_error": overall.standard_error,
    }
    for kind in KINDS:
        single = scores[kind][:, drugs].astype(float)
        specific = judge.specific(single)
        columns |= {f"{kind}_r": specific.r, f"{kind}_p": marker_p(specific, judge.within(single))}
    return pd.DataFrame(columns)


def _strata_means(observed: np.ndarray, folds: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Predict each line by its stratum's mean in the other folds, or by their whole mean if they lack that stratum."""
    codes, scores = stratum_codes(strata, len(strata)), np.empty(observed.shape)
    for fold in np.unique(folds):
        cells = Cells(codes, ~np.isnan(observed) & (folds != fold)[:, None])
        means = cells.means(observed)
        whole = (means * cells.counts).sum(axis=0) / np.maximum(cells.counts.sum(axis=0), 1)
        scores[folds == fold] = np.where(cells.counts > 0, means, whole)[codes[folds == fold]]
    return scores


def marker_table(plan: Plan, drugs: pd.DataFrame, leading: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Return the genes and mutations that mark each drug, on all lines, the strongest first.

    `leading` has each kind's strongest pairs. A pair is kept if its p survives Bonferroni's correction for all pairs of
    its kind, and if the drug's model or its best marker of that kind held up on held-out lines.
    """
    parts = []
    for kind, pairs in leading.items():
        own, names, r = drugs.iloc[pairs["drug"]], _names(plan, kind), pairs["r"].to_numpy()
        lines = np.maximum(own["n"].to_numpy() - len(set(plan.panel.units.strata)), 3)
        p = np.exp(log_p(r, lines)) * len(names) * len(drugs)
        holds = (own["own_marker"] & (kind == "gene") | (own[f"{kind}_q"] < MAX_Q)).to_numpy()
        plain = pairs["plain_r"].to_numpy()
        holds &= (plain * r > 0) & (log_p(plain, lines) < np.log(MAX_PLAIN_P))  # see `marker_p`
        table = pd.DataFrame(
            {"gene": names[pairs["marker"]], "kind": MEASURED_AS[kind], "drug": own["drug"].to_numpy(), "r": r}
        )
        table = table.assign(direction=np.where(r > 0, "resistance", "sensitivity"), corrected_p=p)
        parts.append(table[holds & (p < MAX_Q)])
    return pd.concat(parts).sort_values("r", key=abs, ascending=False, kind="stable", ignore_index=True)


def _names(plan: Plan, kind: str) -> np.ndarray:
    return (plan.genes if kind == "gene" else plan.mutations.columns).to_numpy(dtype=object)
