"""What a run can say towards a reporting checklist. It is read from typed results, and points to numbered cards."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from analysis.registry import IMPORTED, find_method
from analysis.wording import listed, p_text
from components import theme
from components.banner import grouping_text
from components.cards import View
from components.manuscript import effects
from components.manuscript.contents import Manuscript
from components.manuscript.patients import median_follow_up, stored_rows, unit_name
from components.sections.cohort_view import CohortView


@dataclass(frozen=True)
class Answers:
    """Sentences on each topic. One is empty if the run has nothing on it."""

    marker: str
    aim: str
    sources: str
    selection: str
    preparation: str
    endpoints: str
    follow_up: str
    covariates: str
    size: str
    classes: str
    methods: str
    gaps: str
    output: str
    cutoffs: str
    flow: str
    characteristics: str
    effects: str
    adjusted: str
    subgroups: str
    strata: str
    studies: str
    checks: str
    verdict: str
    limits: str
    model: str
    refusal: str
    record: str


def answers_of(paper: Manuscript) -> Answers:
    """Return the answers of a run and its evidence."""
    run, *evidence = paper.views
    summary, cohorts = run.summary, [cohort for _, cohort in paper.cohorts]
    cards = [*paper.figures, *paper.tables, *paper.further_figures, *paper.further_tables]

    def each(say: Callable[[CohortView], str]) -> str:
        return _joined(f"{cohort.name}: {said}." for cohort in cohorts if (said := say(cohort)))

    def see(*titles: str) -> str:
        numbers = [card.number for card in cards if card.title.startswith(titles)]
        return f"See {listed(numbers)}." if numbers else ""

    described = any(len(stored_rows(view, "characteristics", cohort)) for view, cohort in paper.cohorts)
    patients, flows = see("Patients by marker", "Cell lines by marker"), see("Flow of")
    datasets = dict.fromkeys(name for view in paper.views for name in view.spec.dataset_names())
    held_out = f"Held out: {summary.held_out.metric} {theme.effect_text(summary.held_out)}." if summary.held_out else ""
    tested = [cohort.name for cohort in cohorts if cohort.result.verdict]
    held_out_size = f"Held out: n = {summary.held_out.n:,}." if summary.held_out and summary.held_out.n else ""
    has_score = bool(cohorts or summary.target)
    return Answers(
        marker=f"{paper.title}. {_marker(run)}",
        aim=_joined(
            ["A model was built." * bool(run.spec.train), f"The marker was tested in {listed(tested)}." * bool(tested)]
        ),
        sources=f"Datasets: {listed(datasets, 20)}." if datasets else "",
        selection=flows and f"The samples that were selected, and by which columns. {flows}",
        preparation=each(_coverage) + " The methods text says how expression was brought to one scale." * bool(cohorts),
        endpoints=each(_endpoints),
        follow_up=each(_follow_up),
        covariates=each(_covariates),
        size=_joined([held_out_size, each(_size)]),
        classes=each(_responders),
        methods="See the methods text and the table of options.",
        gaps=_joined(["Samples without an outcome are left out of its tests.", each(_coverage), flows]),
        output=f"{summary.scale.label}; {summary.scale.sensitive} values mean sensitive." * has_score,
        cutoffs=each(_cutoff) + " Verdicts rest on the continuous score." * bool(cohorts),
        flow=flows,
        characteristics=patients if described else patients and f"Only the score and the outcomes. {patients}",
        effects=see(effects.TITLE, "Kaplan-Meier", "ROC", "Held-out", "Forest"),
        adjusted=_joined([each(_adjusted), see("Whole table")]),
        subgroups=each(_subgroups),
        strata=grouping_text(summary),
        studies=_joined([each(_heterogeneity), see("Forest")]),
        checks=_joined([held_out, each(_proportional_hazards), *(view.summary.sentence for view in evidence)]),
        verdict=verdict_sentence(run),
        limits=_joined([verdict_sentence(run), "See the notes under Results." * bool(summary.notes)]),
        model=_joined(["The run's model file scores new samples." * has_score, see("Signature genes")]),
        refusal="A sample that lacks too much of the marker's gene weights gets no score." * has_score,
        record="The seed, the library versions and the inputs' checksums are in the record.",
    )


def verdict_sentence(view: View) -> str:
    """Return a result's sentence, led by its verdict and by whatever qualifies that."""
    summary = view.summary
    marks = [summary.verdict, "exploratory" * summary.exploratory, "judged by earlier rules" * summary.earlier_rules]
    lead = ", ".join(filter(None, marks))
    return f"{lead.capitalize()}. {summary.sentence}" if lead else summary.sentence


def _joined(sentences: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(filter(None, sentences)))


def _marker(run: View) -> str:
    method = "an imported model" if run.spec.method == IMPORTED else find_method(run.spec.method).title
    return f"Method: {method}." + (f" Learnt from: {run.summary.target.name}." if run.summary.target else "")


def _coverage(cohort: CohortView) -> str:
    return f"{1 - cohort.result.missing_weight:.0%} of the marker's gene weights were measured"


def _endpoints(cohort: CohortView) -> str:
    labels = cohort.result.labels
    named = [labels.time and cohort.time_axis, labels.responder and f"responders have {cohort.responders}"]
    return "; ".join(filter(None, [*named, labels.response]))


def _follow_up(cohort: CohortView) -> str:
    rows = cohort.known("time")
    return f"median follow-up for {cohort.time_axis}, {median_follow_up(rows)}" if len(rows) else ""


def _size(cohort: CohortView) -> str:
    score = cohort.result.score
    if not (score.effect and score.effect.n):
        return ""
    return f"{score.effect.n:,} {unit_name(cohort)}" + (f" and {score.events:,} events" if score.events else "")


def _responders(cohort: CohortView) -> str:
    responder = cohort.known("responder")["responder"]
    return f"{responder.sum():,.0f} of {len(responder):,} responded, tested as they are" if len(responder) else ""


def _cutoff(cohort: CohortView) -> str:
    if cohort.cutoff is None:
        return ""
    return f"groups were cut at {cohort.result.cutoff_source}, {theme.significant(cohort.cutoff)}"


def _covariates(cohort: CohortView) -> str:
    clinical = cohort.result.clinical
    names = [*(cohort.result.grouping.strata_by if cohort.result.grouping else ())]
    names += [name for each in clinical.adjustments for name in each.covariates]
    names += [split.column for each in clinical.subgroups for split in each.splits]
    return ", ".join(["the marker", *dict.fromkeys(names)]) if cohort.result.score.effect else ""


def _adjusted(cohort: CohortView) -> str:
    if (found := cohort.result.clinical.adjustment) is None or found.effect.value is None:
        return ""
    effect = f"{found.effect.metric.lower()} per SD {theme.effect_text(found.effect)}"
    return f"{effect}, adjusted for {', '.join(found.covariates)}, in {found.table.n:,} {unit_name(cohort)}"


def _subgroups(cohort: CohortView) -> str:
    names = dict.fromkeys(split.column for each in cohort.result.clinical.subgroups for split in each.splits)
    return f"the effect is given in subgroups of {', '.join(names)}" if names else ""


def _heterogeneity(cohort: CohortView) -> str:
    forests = [forest for forest in cohort.result.clinical.forests if forest.pooled.i_squared is not None]
    return "; ".join(
        f"I² {forest.pooled.i_squared:.0%} for the {forest.pooled.effect.metric.lower()} "
        f"over {len(forest.pooled.weights)} {forest.of}"
        for forest in forests
    )


def _proportional_hazards(cohort: CohortView) -> str:
    p = cohort.result.proportional_hazards_p
    return "" if p is None else f"Schoenfeld test of proportional hazards, {p_text(p)}"
