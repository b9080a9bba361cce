"""One table of the marker's effects: held out, and in every cohort."""

from collections.abc import Iterator, Sequence

import pandas as pd

from analysis.result import Summary
from analysis.stats.effect import Effect
from analysis.validation.result import CohortResult
from components import theme
from components.cards import Card

TITLE = "Effects of the marker"
GUIDE = (
    "Effects are of the score turned towards sensitive: a right marker has a hazard ratio below 1, an odds ratio above "
    "1, an area under the ROC curve above 0.5 and a positive correlation. A cohort's verdict stands beside the "
    "test that it rests on."
)
WITHHELD = " The run as a whole is inconclusive, since the adjustment or another cohort does not bear this test out."
WIDENED = " Where scores are held out, intervals and p-values are widened by √2."


def effects_table(summary: Summary, cohorts: Sequence[CohortResult]) -> Iterator[Card]:
    """Yield the table, if the run or any of the `cohorts` has an effect."""
    rows = []
    for name, effect in (("Held out", summary.held_out), ("Held out, ridge baseline", summary.baseline)):
        if effect:
            rows.append([name, *_cells(effect.metric, effect), effect.verdict.capitalize()])
    widened = bool(rows) or any(cohort.n_held_out for cohort in cohorts)
    for cohort in cohorts:
        verdict = "In sample" if cohort.score.in_sample else (cohort.verdict or "").capitalize()
        verdict += " (exploratory)" * bool(cohort.second_look)
        for number, (name, effect) in enumerate(_effects(cohort)):
            rows.append(["" if number else cohort.name, *_cells(name, effect), "" if number else verdict])
    leading = summary.leading_cohort
    withheld = WITHHELD * bool(leading and leading.verdict == "supported" and summary.verdict == "inconclusive")
    if rows:
        table = pd.DataFrame(rows, columns=["Where", "Measure", "n", "Estimate (95% interval)", "p", "Verdict"])
        yield Card(TITLE, GUIDE + withheld + WIDENED * widened, table=table, wide=True, in_full=True)


def _effects(cohort: CohortResult) -> Iterator[tuple[str, Effect]]:
    """The deciding one first."""
    score = cohort.score
    if score.hazard and score.shuffled_p is not None:
        yield "Hazard ratio per SD; p by shuffling", score.hazard.model_copy(update={"p": score.shuffled_p})
    elif score.hazard:
        yield "Hazard ratio per SD", score.hazard
    if score.auc:
        yield "Area under the ROC curve", score.auc
    if score.correlation:
        yield "Spearman ρ with the measured response", score.correlation
    if groups := cohort.survival:
        by_group = groups.hazard.model_copy(update={"p": groups.logrank_p})
        yield "Hazard ratio, sensitive over resistant; log-rank p", by_group
    for each in cohort.clinical.adjustments:
        name = f"{each.effect.metric} per SD, adjusted for {', '.join(each.covariates)}"
        yield name, each.effect.model_copy(update={"n": each.table.n})
    for forest in cohort.clinical.forests:
        yield (
            f"{forest.pooled.effect.metric} per SD, random effects over {len(forest.pooled.weights)} {forest.of}",
            forest.pooled.effect,
        )


def _cells(name: str, effect: Effect) -> list[str]:
    p = "" if effect.p is None else theme.p_value(effect.p)
    return [name, f"{effect.n:,}" if effect.n else "", theme.effect_text(effect), p]
