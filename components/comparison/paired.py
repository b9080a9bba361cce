"""Is A better than B? Differences on the same patients or the same folds, and what one score adds to the other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd

from analysis.stats.differences import LEVEL, Difference, holm
from analysis.validation.head_to_head import MIN_EVENTS, OUTCOME_OF, EndpointKind, HeadToHead, head_to_head, paired_rows
from analysis.validation.same_folds import held_out_difference, on_same_folds
from components import theme
from components.cards import Card
from components.comparison.forests import labelled_forest
from components.comparison.runs import Run
from components.sections.cohort_view import CohortView, time_title

PATIENTS_TITLE = "Which is better on the same patients"


@dataclass(frozen=True)
class Meeting:
    """Two runs on one endpoint of the patients whom both scored."""

    first: str
    second: str
    where: str
    figures: HeadToHead
    exploratory: bool


def same_patients(runs: list[Run]) -> Iterator[Card]:
    meetings = [meeting for first, second in combinations(runs, 2) for meeting in _meetings(first, second)]
    if not meetings:
        yield Card(
            PATIENTS_TITLE,
            "Two intervals side by side do not tell. The difference must be measured on the same patients.",
            text=[
                f"No two of these runs were tested on the same patients and outcome, with at least {MIN_EVENTS} "
                "events, or as many in each response class. Patients in sample do not count. Apply the models "
                "to one cohort, with Apply or challenge on their pages."
            ],
            wide=True,
        )
        return
    badge = "Exploratory" if any(meeting.exploratory for meeting in meetings) else None
    differences = [Difference(each.first, each.second, each.where, each.figures.difference) for each in meetings]
    own = [(*each.figures.accuracy, each.figures.events) for each in meetings]
    yield difference_card(
        PATIENTS_TITLE,
        "Concordance for survival and AUC for response, within strata, on the patients who are a fair test of both.",
        differences,
        details=pd.DataFrame(own, columns=["First", "Second", "Events"]),
        counted="Patients",
        badge=badge,
    )
    yield _added(meetings, badge)


def same_folds(runs: list[Run]) -> Iterator[Card]:
    differences = []
    for first, second in combinations(runs, 2):
        tables, target = (first.table("held_out"), second.table("held_out")), first.view.summary.target
        if target and on_same_folds(*tables):
            differences.append(Difference(first.letter, second.letter, target.name, held_out_difference([tables])))
    if differences:
        guide = "Held-out correlations of runs that share their lines, response and folds."
        yield difference_card("Which is better on the same folds", guide, differences, counted="Lines")


def difference_table(differences: Sequence[Difference], counted: str) -> pd.DataFrame:
    """Return a row in words for each difference, with Holm's correction for their number."""
    corrected = holm([each.effect.p for each in differences])
    rows = [
        {
            "Comparison": f"{each.first} − {each.second}",
            "On": each.where,
            counted: each.effect.n,
            "Difference": theme.interval(each.effect.value, each.effect.low, each.effect.high, chance=0, digits=3),
            "p": each.effect.p,
            "Corrected p": p,
            "Better": each.better(p) or "Not shown",
        }
        for each, p in zip(differences, corrected, strict=True)
    ]
    return pd.DataFrame(rows)


def difference_card(
    title: str,
    guide: str,
    differences: Sequence[Difference],
    *,
    counted: str,
    details: pd.DataFrame | None = None,
    badge: str | None = None,
) -> Card:
    """Return a forest and a table of the `differences`. `counted` names their samples; `details` adds columns."""
    table = difference_table(differences, counted)
    if details is not None:
        table = pd.concat([table.iloc[:, :3], details, table.iloc[:, 3:]], axis=1)
    bounds = pd.DataFrame(
        [each.effect.model_dump(include={"value", "low", "high"}) for each in differences], dtype=float
    )
    colours = np.where(table["Corrected p"] < LEVEL, theme.ACCENT, theme.NEUTRAL)
    metrics = dict.fromkeys(each.effect.metric.removeprefix("Difference in ") for each in differences)
    figure = labelled_forest(
        bounds.assign(name=table["Comparison"], colour=colours),
        table["Difference"] + " · " + table["On"],
        f"Difference in {' or '.join(metrics)}",
    )
    several = f" The answer allows for {len(differences):,} comparisons (Holm); the intervals do not."
    guide += " Right of the dashed line, the first of a pair is better. Bars are 95% intervals."
    guide += several * (len(differences) > 1)
    return Card(title, guide, figure=figure, table=table, data=table.join(bounds), badge=badge, wide=True)


def _meetings(first: Run, second: Run) -> Iterator[Meeting]:
    """A difference that several pairs of cohorts would repeat is given once."""
    seen: list[HeadToHead] = []
    for ours, theirs, kind in product(first.cohorts, second.cohorts, OUTCOME_OF):
        if not (_endpoint(ours, kind) and _endpoint(theirs, kind)):
            continue
        figures = head_to_head(paired_rows(ours.rows, theirs.rows, (ours.scale, theirs.scale), kind), kind)
        if figures and figures not in seen:
            seen.append(figures)
            smaller = min(ours, theirs, key=lambda cohort: cohort.result.n)
            where = f"{smaller.name}, {_endpoint(smaller, kind)}"
            yield Meeting(first.letter, second.letter, where, figures, ours.exploratory or theirs.exploratory)


def _endpoint(cohort: CohortView, kind: EndpointKind) -> str:
    """Its name, or nothing. A second look has none, and responders by their time only repeat the survival."""
    labels = cohort.result.labels
    if cohort.result.second_look:
        return ""
    if kind == "survival":
        return labels.time and time_title(labels.time)
    return "" if labels.responder_after else labels.responder


def _added(meetings: list[Meeting], badge: str | None) -> Card:
    tests = [
        (f"{one} beside {other}", each.where, effect)
        for each in meetings
        for (one, other), effect in zip(
            [(each.first, each.second), (each.second, each.first)], each.figures.added, strict=True
        )
    ]
    answers = {"supported": "Yes", "opposite": "The wrong way", "inconclusive": "Not shown"}
    rows = [
        {
            "Score": name,
            "On": where,
            "Measure": effect.metric,
            "For one SD": theme.effect_text(effect),
            "p": effect.p,
            "Corrected p": p,
            "Adds": "Cannot be told" if effect.p is None else answers[effect.verdict if p < LEVEL else "inconclusive"],
        }
        for (name, where, effect), p in zip(tests, holm([effect.p for *_, effect in tests]), strict=True)
    ]
    return Card(
        "Whether one adds to the other",
        "Both scores in one Cox or logistic model, each turned towards sensitive. One that adds keeps a hazard ratio "
        f"below 1, or an odds ratio above 1. The answer allows for {len(tests):,} tests (Holm). Two good scores that "
        "are nearly the same add nothing to each other.",
        table=pd.DataFrame(rows),
        badge=badge,
        wide=True,
    )
