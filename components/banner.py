"""The top of a result: the verdict in a sentence, and the figures behind it."""

from typing import Any

from dash import html

from analysis.result import Deciding, Summary
from analysis.stats.effect import Effect
from analysis.validation.result import CohortResult
from analysis.wording import listed, p_text
from components.layout import attributes, badge
from components.theme import effect_text, number

VERDICT_MEANING = {
    "supported": "The 95% interval lies on the expected side of chance.",
    "inconclusive": "The 95% interval includes chance.",
    "opposite": "The 95% interval lies on the wrong side of chance.",
}
WIDENED = "The interval and p are widened by √2, because held-out scores depend on each other's outcomes."
EARLIER_RULES = (
    "This run was judged by earlier rules, which counted every sample as independent and pooled studies and tissues. "
    "Its figures are as they were stored. Choose 'Run again with changes' to have it judged by today's rules."
)


def verdict_badge(verdict: str | None) -> list[html.Span]:
    return [badge(verdict.capitalize(), verdict)] if verdict else []


def banner(summary: Summary, *, is_published: bool = True) -> html.Section:
    """Draw the run's own verdict. A method that `is_published` has a paper whose figure it repeats."""
    exploratory = [badge("Exploratory", "caution")] if summary.exploratory else []
    exploratory += [badge("Earlier rules", "caution")] if summary.earlier_rules else []
    deciding = summary.deciding
    # A verdict that other patients withheld does not follow from the deciding interval.
    follows = deciding is None or deciding.effect.verdict == summary.verdict
    meaning = html.Span(VERDICT_MEANING.get(summary.verdict or "", "") if follows else "", className="quiet")
    parts: list[Any] = [
        html.Div([*verdict_badge(summary.verdict), *exploratory, meaning], className="row"),
        html.P(summary.sentence, className="sentence"),
    ]
    if summary.earlier_rules:
        parts.append(html.P(EARLIER_RULES))
    tiles = [_deciding(deciding)] if deciding and summary.leading else []
    if summary.leading_cohort:
        tiles += _clinical(summary.leading_cohort)
    if summary.held_out:
        tiles.append(_estimate("Held out", summary.held_out, "Scored on samples that no step of the fit saw."))
    if overall := summary.overall:
        about = "Differences between tissues or studies count here too, so this decides nothing."
        tiles.append(_tile(f"Overall: {overall.metric}", effect_text(overall), about))
    if summary.baseline:
        tiles.append(
            _estimate(summary.baseline_name, summary.baseline, "The usual approach, held out on the same folds.")
        )
    if published := summary.as_published:
        kind = "As published" if is_published else "Training fit"
        tiles.append(_tile(f"{kind}: {published.metric}", number(published.value), published.why_optimistic))
    if tiles:
        parts.append(html.Div(tiles, className="tiles"))
    if grouping := grouping_text(summary):
        parts.append(html.P(grouping, className="quiet"))
    if summary.notes:
        count = f"{len(summary.notes)} note{'s' * (len(summary.notes) > 1)} on this run"
        notes = html.Ul([html.Li(note) for note in summary.notes])
        parts.append(html.Details([html.Summary(count), notes], open=len(summary.notes) <= 2))
    return html.Section(parts, className=f"card banner {summary.verdict or ''}", **attributes(aria_label="Verdict"))


def grouping_text(summary: Summary) -> str:
    """Return what the run took as unit and strata, in training and in each cohort."""
    return " ".join(filter(None, [summary.grouping, *(cohort.grouping_sentence for cohort in summary.cohorts)]))


def _deciding(deciding: Deciding) -> html.Div:
    effect = deciding.effect
    about = deciding.test + ("." if effect.p is None else f": {p_text(effect.p)}.")
    if effect.metric == "Hazard ratio":
        about += " The ratio is for a score one SD more sensitive, so below 1 is right."
    elif effect.metric == "Odds ratio":
        about += " The ratio is for a score one SD more sensitive, so above 1 is right."
    return _estimate(f"Decided in {deciding.where}", effect, f"{about} {WIDENED}" if deciding.widened else about)


def _clinical(cohort: CohortResult) -> list[html.Div]:
    tiles, result = [], cohort.clinical
    if (adjustment := result.adjustment) and adjustment.effect.value is not None:
        about = f"For {listed(adjustment.covariates)}, in {adjustment.table.n:,} patients."
        tiles.append(_estimate("Adjusted", adjustment.effect, about))
    if result.forests and not cohort.score.pooled and (pooled := result.forests[0].pooled).i_squared is not None:
        about = f"The random-effects mean of {len(pooled.weights)} {result.forests[0].of}; I² {pooled.i_squared:.0%}."
        tiles.append(_estimate("Pooled", pooled.effect, about))
    return tiles


def _estimate(title: str, estimate: Effect, about: str) -> html.Div:
    return _tile(f"{title}: {estimate.metric} (95% interval)", effect_text(estimate), about, estimate.verdict)


def _tile(title: str, value: str, about: str, verdict: str | None = None) -> html.Div:
    figure = html.Div([html.Strong(value), *verdict_badge(verdict)], className="row")
    return html.Div([html.P(title, className="tile-title"), figure, html.P(about, className="quiet")], className="tile")
