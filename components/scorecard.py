"""The five questions that a marker must answer, with what a run and its evidence say to each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from dash import html

from analysis.result import Summary
from analysis.stats.effect import Effect, Verdict
from analysis.validation.clinical.figures import Forest
from analysis.validation.clinical.wording import forest_sentence
from analysis.validation.headline import headline
from analysis.wording import listed
from components.banner import verdict_badge
from components.layout import attributes, badge
from components.theme import capital, effect_text, in_sentence


@dataclass(frozen=True)
class Piece:
    """A run, or one finished piece of its evidence."""

    method: str
    tab: str | None  # None for the run itself
    summary: Summary


@dataclass(frozen=True)
class Row:
    """One question. It is open while it has no `answer`."""

    question: str
    answer: str = ""
    verdict: Verdict | None = None
    tab: str | None = None
    evidence: str | None = None  # the kind of evidence that would answer it
    button: str = ""


def scorecard_rows(run: Piece, evidence: Sequence[Piece], pooled: Sequence[Forest] = ()) -> list[Row]:
    """Return the five rows. `pooled` are the forests over the cohorts of all pieces."""
    pieces = [run, *evidence]
    return [
        _held_out(run.summary),
        _in_patients(pieces, pooled),
        _adjusted(pieces),
        _said_by(Row("Against controls", evidence="controls", button="Run the controls"), evidence),
        _said_by(Row("Predictive or prognostic", evidence="specificity", button="Compare the arms"), evidence),
    ]


def scorecard(rows: Sequence[Row], *, can_run: bool, live: bool = True) -> html.Section:
    """Draw the rows. The owner (`can_run`) gets a button for each open one; the report (not `live`) has no links."""
    lines = []
    for row in rows:
        state = verdict_badge(row.verdict) or [badge("No verdict" if row.answer else "Open")]
        words: list[Any] = [row.answer]
        if row.tab and live:
            words += [" ", html.A(row.tab, href="?" + urlencode({"tab": row.tab}), **attributes(data_tab=row.tab))]
        if can_run and row.evidence and not row.answer:
            words = [html.Button(row.button, id={"open-question": row.evidence}, className="button")]
        lines.append(html.Tr([html.Th(row.question, scope="row"), html.Td(state), html.Td(words)]))
    return html.Section(html.Table(html.Tbody(lines)), className="card scorecard", **attributes(aria_label="Scorecard"))


def _figure(effect: Effect) -> str:
    """A ratio says what it is of, since the Kaplan-Meier figure below gives another one, of the marker groups."""
    return f"{in_sentence(effect.metric)}{' per SD' * effect.metric.endswith('ratio')} {effect_text(effect)}"


def _held_out(summary: Summary) -> Row:
    if summary.held_out is None:
        return Row("Held out", "Nothing was trained.")
    return Row("Held out", f"{capital(_figure(summary.held_out))}.", summary.held_out.verdict)


def _in_patients(pieces: Sequence[Piece], pooled: Sequence[Forest]) -> Row:
    """The verdict over all cohorts of patients, by the same rule as a run's headline."""
    tabs: Mapping[int, str | None] = {id(cohort): piece.tab for piece in pieces for cohort in piece.summary.cohorts}
    tested = [piece for piece in pieces if piece.method != "adjust"]
    cohorts = [cohort for piece in tested for cohort in piece.summary.cohorts if cohort.patients and cohort.verdict]
    if (found := headline(cohorts)) is None:
        return Row("In patients", evidence="apply", button="Test on a cohort")
    counted = [cohort for cohort in cohorts if not cohort.second_look or cohort is found.cohort]
    sentences = [
        f"{cohort.name}: {cohort.verdict}, {_figure(effect)}." for cohort in counted if (effect := cohort.score.effect)
    ]
    answer = " ".join(dict.fromkeys([*sentences, *map(forest_sentence, pooled)]))
    return Row("In patients", answer, found.verdict, tabs[id(found.cohort)])


def _adjusted(pieces: Sequence[Piece]) -> Row:
    """Each adjustment is named. The marker is supported only if it is in all that could be fitted."""
    adjusted = [
        (piece, cohort.name, adjustment)
        for piece in pieces
        for cohort in piece.summary.cohorts
        if (adjustment := cohort.clinical.adjustment)
    ]
    if not adjusted:
        return Row("Adjusted", evidence="adjust", button="Choose covariates")
    sentences = [
        f"{name}, for {listed(each.covariates)}: "
        + ("no figure." if each.effect.value is None else f"{_figure(each.effect)}.")
        for _, name, each in adjusted
    ]
    verdict = _together([each.effect.verdict for *_, each in adjusted if each.effect.value is not None])
    return Row("Adjusted", " ".join(dict.fromkeys(sentences)), verdict, adjusted[-1][0].tab)


def _said_by(row: Row, evidence: Sequence[Piece]) -> Row:
    if not (pieces := [piece for piece in evidence if piece.method == row.evidence]):
        return row
    sentences = (each.summary.sentence + " (Earlier rules.)" * each.summary.earlier_rules for each in pieces)
    verdict = _together([piece.summary.verdict for piece in pieces if piece.summary.verdict])
    return Row(row.question, " ".join(dict.fromkeys(sentences)), verdict, pieces[-1].tab)


def _together(verdicts: Sequence[Verdict]) -> Verdict | None:
    """Trying again until one try passes must not turn the row green."""
    if not verdicts:
        return None
    return verdicts[0] if len(set(verdicts)) == 1 else "inconclusive"
