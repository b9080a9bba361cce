"""Verdicts and methods in plain words. No sentence names a sample."""

from collections.abc import Mapping
from typing import Any

from analysis.result import Estimate

HARMONISED = {
    "combat": "mapped onto the training data by ComBat, with the training data as the reference batch",
    "joint-combat": "harmonised with the training data by ComBat, without a reference batch",
    "quantile": "quantile-normalised to the training distribution",
    "too few": "quantile-normalised to the training distribution",
    "none": "used without harmonisation",
    "same scale": "used as it is, being on the scale of the training data",
    "stored": "mapped with the stored ComBat adjustment of an earlier cohort",
}


def with_interval(name: str, value: float | None, low: float | None, high: float | None) -> str:
    if value is None:
        return f"{name} could not be estimated"
    bounds = "" if low is None or high is None else f", 95% interval {_bound(low)} to {_bound(high)}"
    return name + f" {value:.2f}{bounds}".replace("-", "−")


def _bound(value: float) -> str:
    """With a third decimal where two would hide the side of chance that it lies on."""
    return f"{value:.3f}" if round(value, 2) in (0, 0.5, 1) else f"{value:.2f}"


def held_out_sentence(estimate: Estimate, samples: str) -> str:
    """`samples` says what was held out: "cell lines", "studies", "patients"."""
    if estimate.value is None:
        return f"No model could be tested on held-out {samples}."
    claim = {
        "supported": f"The model predicts held-out {samples} better than chance",
        "inconclusive": f"The model is not shown to predict held-out {samples} better than chance",
        "opposite": f"The model predicts held-out {samples} the wrong way round",
    }[estimate.verdict]
    return f"{claim} ({with_interval(estimate.metric, estimate.value, estimate.low, estimate.high)})."


def cohort_sentence(name: str, figures: Mapping[str, Any]) -> str:
    if figures.get("in_sample"):
        return f"The model saw the outcomes of {name}, so its figures there are in sample and carry no verdict."
    if "verdict" not in figures:
        return f"{name} was scored, but has no outcomes, or too few, to test the model on."
    metric, keys, better, worse = {
        "cox": (
            "hazard ratio per SD towards resistance",
            ("cox_hazard_ratio", "cox_low", "cox_high"),
            "stayed free of the event for longer",
            "had the event sooner, the opposite of the prediction",
        ),
        "auc": (
            "AUC",
            ("auc", "auc_low", "auc_high"),
            "responded more often",
            "responded less often, the opposite of the prediction",
        ),
        "correlation": (
            "Spearman ρ",
            ("response_rho", "response_rho_low", "response_rho_high"),
            "were more sensitive when measured",
            "were more resistant when measured, the opposite of the prediction",
        ),
    }[figures["judged_by"]]
    who = "samples" if figures["judged_by"] == "correlation" else "patients"
    claim = {
        "supported": f"{who} scored as more sensitive {better}",
        "opposite": f"{who} scored as more sensitive {worse}",
        "inconclusive": "the score is not shown to predict the outcome",
    }[figures["verdict"]]
    evidence = figures.get("evidence") or with_interval(metric, *(figures.get(key) for key in keys))
    return f"In {name}, {claim} ({evidence}; {figures['n_judged']:,} {who})."


def validation_methods(cohorts: list[dict[str, Any]]) -> str:
    sentences = []
    for cohort in cohorts:
        groups = f", and marker groups were cut at {cohort['cutoff_source']}" if "cutoff" in cohort else ""
        sentences.append(
            f"Expression of {cohort['cohort']} (n = {cohort['n']:,}) was {HARMONISED[cohort['harmonisation']]}{groups}."
        )
        if "auc" in cohort:
            sentences.append(f"Responders were those with {cohort['responder_label']}.")
    if cohorts:
        sentences.append("Neither harmonisation nor the cutoff used any outcome of a cohort.")
    if any("events" in cohort for cohort in cohorts):
        sentences.append(
            "Survival was compared between marker groups by Kaplan-Meier curves and the log-rank test, and related to "
            "the continuous score by Cox regression with Efron's handling of ties."
        )
    if any("auc" in cohort for cohort in cohorts):
        sentences.append("Intervals of the area under the ROC curve (AUC) are Newcombe's score intervals.")
    if any(cohort["n_held_out"] for cohort in cohorts):
        sentences.append(
            "Samples whose outcomes the model had seen were given their held-out scores, and the standard errors of "
            "their cohort's Cox, AUC and correlation figures were multiplied by √2."
        )
    return " ".join(sentences)
