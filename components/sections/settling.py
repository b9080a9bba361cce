"""Under an inconclusive verdict: what the test could have detected, and what a decisive study needs."""

from collections.abc import Iterator

import pandas as pd

from analysis.planning.settling import CORRELATION, HAZARD_RATIO, POWER, settling
from analysis.registry import MODELS
from components import theme
from components.cards import Card, Opens, View

OUT_OF_REACH = 5  # times the size that a modest effect needs


def what_would_settle_it(view: View) -> Iterator[Card]:
    """Yield the card, if the verdict is inconclusive and its test has an estimate."""
    summary = view.summary
    if summary.verdict != "inconclusive" or not (found := settling(summary)) or not (deciding := summary.deciding):
        return
    cohort, planned = summary.leading_cohort, found.planned
    where = f"The test in {cohort.name}" if cohort else "The held-out test"
    people = "samples" if cohort is None else "patients" if cohort.patients else "cell lines"
    metric = "Hazard ratio per SD" if found.metric is HAZARD_RATIO else deciding.effect.metric
    needed = f"{planned.samples:,} {people}"
    if planned.events:
        needed = f"{planned.events:,} events, or about {needed} followed as long as these"
    basis = (
        f"The estimate, {theme.number(deciding.effect.value)}, may be lucky, so plan for its cautious limit"
        if found.cautious
        else "A cautious reading of the estimate leaves no effect to plan for. For a modest one"
    )
    text = [
        f"{where} had {POWER:.0%} power only for an effect of {theme.number(found.detectable)} or stronger "
        f"({theme.in_sentence(metric)}). {basis}, {theme.number(planned.value)}: a decisive study needs {needed}."
    ]
    modest = found.usual[0]
    if planned.samples > OUT_OF_REACH * modest.samples and not modest.ruled_out:
        text.append(
            f"That limit is next to no effect. To find or rule out a modest one, {theme.number(modest.value)}, takes "
            f"about {modest.samples:,} {people}."
        )
    if deciding.effect.verdict != "inconclusive":
        text = ["The cohorts disagree, and size alone will not settle that: look for what differs between them."]
    elif modest.ruled_out:
        text.append("The interval already rules out even a modest effect, so a larger study is unlikely to be of use.")
    plannable = view.spec.method in MODELS and bool(cohort and cohort.patients) and found.metric is not CORRELATION
    table = pd.DataFrame(
        {
            "Effect": each.name,
            metric: round(each.value, 2),
            "Power here (%)": round(100 * each.power),
            "Ruled out here": "Yes" if each.ruled_out else "No",
            **({"Events needed": each.events} if each.events else {}),
            f"{people.capitalize()} needed": each.samples,
        }
        for each in filter(None, [found.cautious, *found.usual])
    )
    yield Card(
        "What would settle it?",
        f"Inconclusive does not mean that there is no effect. The sizes give {POWER:.0%} power at p < 0.05 in a new "
        "cohort. " + "Click an effect to plan a randomised trial." * plannable,
        text=text,
        table=table,
        opens=Opens("effect", tab="Planner", column="Effect") if plannable else None,
        wide=True,
    )
