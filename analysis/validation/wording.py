"""Verdicts and methods in plain words. No sentence names a sample."""

from analysis.data.labels import OutcomeLabels
from analysis.stats.effect import Effect, chance_of
from analysis.validation.result import CohortResult, ScoreTests
from analysis.wording import bound_digits, p_text, signed

HARMONISED: dict[str | None, str] = {
    "z-score": "standardised gene by gene",
    "centre": "centred gene by gene",
    "combat": "mapped onto the training data by ComBat, with the training data as the reference batch",
    "joint-combat": "harmonised with the training data by ComBat, without a reference batch",
    "quantile": "quantile-normalised to the training distribution",
    "too few": "quantile-normalised to the training distribution",
    "none": "used without harmonisation",
    "same scale": "used as it is, being on the scale of the training data",
    "stored": "mapped with the stored ComBat adjustment of an earlier cohort",
}

# By what a cohort is judged: who is in it, and for each verdict what those predicted to be more sensitive did.
CLAIMS = {
    "cox": ("patients", "stayed event-free for longer", "had their event sooner", "stay event-free for longer"),
    "auc": ("patients", "responded more often", "responded less often", "respond more often"),
    "correlation": ("samples", "were so when measured", "were more resistant when measured", "be so when measured"),
}


def with_interval(name: str, effect: Effect) -> str:
    """Return the effect under `name`, with its 95% interval."""
    value, low, high = effect.value, effect.low, effect.high
    if value is None:
        return f"{name} could not be estimated"
    chance = chance_of(name)
    bounds = "" if low is None or high is None else f", 95% interval {_bound(low, chance)} to {_bound(high, chance)}"
    return f"{name} {signed(value, '.2f')}{bounds}"


def _bound(value: float, chance: float) -> str:
    return signed(value, f".{bound_digits(value, chance)}f")


def held_out_sentence(estimate: Effect, samples: str) -> str:
    """Return the held-out verdict as a sentence. `samples` is what was held out: "cell lines", "patients"."""
    if estimate.value is None:
        return f"No model could be tested on held-out {samples}."
    claim = {
        "supported": "predicts better than chance",
        "inconclusive": "is not shown to predict better than chance",
        "opposite": "predicts the wrong way round",
    }[estimate.verdict]
    evidence = with_interval(estimate.metric, estimate)
    return f"On {samples} held out from training, the model {claim} ({evidence})."


def cohort_sentence(cohort: CohortResult) -> str:
    """Return the cohort's verdict as a sentence, or why it has none."""
    name, score = cohort.name, cohort.score
    if score.in_sample:
        return f"The model saw the outcomes of {name}, so its figures there are in sample and carry no verdict."
    if not (score.verdict and score.judged_by and score.effect):
        return f"{name} was scored, but {_why_untested(cohort.labels)} to test the model on."
    who, better, worse, unproven = CLAIMS[score.judged_by]
    claim = {
        "supported": better,
        "opposite": f"{worse}, the opposite of what the model expects",
        "inconclusive": f"are not shown to {unproven}",
    }[score.verdict]
    who = who if cohort.patients else "samples"
    evidence = f"{score.effect.n:,} {who}; {_evidence(score, score.effect)}"
    opening = f"As an exploratory second look at part of {cohort.second_look}: in" if cohort.second_look else "In"
    return f"{opening} {name}, {who} predicted to be more sensitive {claim} ({evidence})."


def _why_untested(labels: OutcomeLabels) -> str:
    if labels.time:
        return "has too few patients, or no events,"
    if labels.responder:
        return "has too few patients, or only one kind of response,"
    return "has too few measured responses" if labels.response else "has no outcomes"


def _evidence(score: ScoreTests, effect: Effect) -> str:
    if score.shuffled_p is not None:
        return f"{p_text(score.shuffled_p)} by shuffling their outcomes"
    if score.pooled:
        pooled = with_interval(f"pooled {effect.metric.lower()}", effect)
        found = "one" if effect.verdict == "inconclusive" else "the reverse"
        return f"{pooled}; a test that takes the effect to be the same in every study would find {found}"
    if score.hazard:
        return "no p-value could be estimated" if effect.p is None else p_text(effect.p)
    return with_interval("AUC" if score.auc else "rank correlation", effect)


def validation_methods(cohorts: list[CohortResult]) -> str:
    """Return the methods paragraph on how the cohorts were mapped, cut and tested."""
    sentences = []
    for cohort in cohorts:
        groups = f", and marker groups were cut at {cohort.cutoff_source}" if cohort.cutoff is not None else ""
        sentences.append(
            f"Expression of {cohort.name} (n = {cohort.n:,}) was {HARMONISED[cohort.harmonisation]}{groups}."
        )
        if cohort.grouping_sentence:
            sentences.append(cohort.grouping_sentence)
        if cohort.score.auc:
            sentences.append(f"Responders were those with {cohort.labels.responder}.")
    if cohorts:
        sentences.append("Neither harmonisation nor the cutoff used any outcome of a cohort.")
    if any(cohort.grouping and cohort.grouping.units_by for cohort in cohorts):
        sentences.append("A patient or line with several samples was given their mean score.")
    if any(cohort.grouping and cohort.grouping.strata_by for cohort in cohorts):
        sentences.append("Each study was harmonised on its own, and all tests were stratified.")
    if any(cohort.score.hazard for cohort in cohorts):
        sentences.append(
            "Survival was compared between marker groups by Kaplan-Meier curves and the log-rank test, and related to "
            "the continuous score by Cox regression with Efron's handling of ties."
        )
    if any(cohort.score.auc for cohort in cohorts):
        sentences.append("Intervals of the area under the ROC curve (AUC) are Newcombe's score intervals.")
    if any(cohort.n_held_out for cohort in cohorts):
        sentences.append(
            "Samples whose outcomes the model had seen were given their held-out scores, and the standard errors of "
            "their cohort's Cox, log-rank, AUC and correlation figures were multiplied by √2."
        )
    return " ".join(sentences)
