"""The trial planner: all-comers, enriched and interaction designs side by side."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.planning.settling import AREA, HAZARD_RATIO, group_ratio, settling
from analysis.planning.trial import DESIGNS, MAX_PATIENTS, Trial, power, size
from analysis.result import Summary
from components import theme
from components.cards import Card, Choice, Slider, View
from components.figures.scatter import horizontal_line

OUTCOMES = {"survival": "Time to an event", "response": "Response"}
STARTS = {"survival": Trial(), "response": Trial("response", positive_ratio=2.0, control_share=0.3)}
ANSWERS = {
    "All-comers": "Does the treatment help on average?",
    "Enriched": "Does it help marker-positive patients?",
    "Interaction": "Does it help them more than the others?",
}
UNMEASURED = "No patients' estimate of this outcome is at hand, so the starting values are round numbers."
FEW_EVENTS = 30


def planner(view: View) -> Iterator[Card]:
    """Yield the assumptions, sizes and power curves. They start from the run's cautious effect, if it has one."""
    start, basis = _start(view.summary, view.selection.get("effect"))
    outcome = view.choice("outcome", [start.outcome, *OUTCOMES])
    if outcome != start.outcome:
        start, basis = STARTS[outcome], UNMEASURED
    sliders = _sliders(view, start)
    values = {name: slider.value for name, slider in sliders.items()}
    wanted, treated = values.pop("power"), values.pop("treated")
    trial = replace(start, **values)  # type: ignore[arg-type]
    yield Card(
        "Assumptions",
        "Patients are randomised 1:1 between the treatment and a control. Marker-positive means called sensitive.",
        text=[basis],
        controls=[Choice("outcome", "Outcome", OUTCOMES, outcome), *sliders.values()],
        wide=True,
    )
    sizes = {design: size(trial, design, wanted) for design in DESIGNS}
    counted = "Events" if outcome == "survival" else "Responses"
    table = pd.DataFrame(
        {
            "Design": design,
            "Answers": ANSWERS[design],
            "To screen": found and found.screened,
            "To treat": found and found.treated,
            counted: found and found.events,
            f"Power with {treated:,.0f} (%)": round(100 * power(trial, design, treated)),
        }
        for design, found in sizes.items()
    )
    text = [
        f"{design}: no trial of up to {MAX_PATIENTS:,} patients has that power: there is too little benefit to find."
        for design, found in sizes.items()
        if found is None
    ]
    if any(found and found.events < FEW_EVENTS for found in sizes.values()):
        text.append(f"With fewer than {FEW_EVENTS} {counted.lower()}, these large-sample figures are only rough.")
    guide = (
        f"Patients for {wanted:.0%} power; 'to treat' counts both arms. Only the interaction design tests the marker."
    )
    yield Card("Three designs", guide, text=text, table=table, wide=True)
    largest = max([treated, *(found.treated for found in sizes.values() if found)])
    yield _curves(trial, np.unique(np.geomspace(20, 1.5 * largest, 80).round()), wanted)


def _start(summary: Summary, effect: str | None) -> tuple[Trial, str]:
    cohort, found = summary.leading_cohort, settling(summary)
    if not (cohort and cohort.patients and found and found.metric in (HAZARD_RATIO, AREA)):
        return STARTS["survival"], UNMEASURED
    scenario = next((each for each in found.usual if each.name == effect), found.planned)
    share = _share(cohort.n_sensitive / cohort.n if cohort.n_sensitive else 0.5)
    ratio = round(group_ratio(found.metric, scenario.value, share), 2)
    if found.metric is HAZARD_RATIO:
        with_event = (cohort.score.events or 0) / ((cohort.score.hazard and cohort.score.hazard.n) or cohort.n)
        start = Trial("survival", share, max(ratio, 0.2), control_share=_share(with_event))
    else:
        start = replace(STARTS["response"], positive_share=share, positive_ratio=min(ratio, 8))
    origin = (
        f"the cautious limit of the effect in {cohort.name}, not from its estimate"
        if scenario is found.cautious
        else f"a {scenario.name.lower()} effect, which is an assumption and not an estimate from {cohort.name}"
    )
    return start, (
        f"The plan starts from {origin}. It takes the whole difference between the marker groups for a benefit of the "
        "treatment. If the marker is partly prognostic, the benefit is smaller and the trial must be larger."
    )


def _share(share: float) -> float:
    return round(min(max(share, 0.05), 0.95), 2)


def _sliders(view: View, start: Trial) -> dict[str, Slider]:
    """By the field of `Trial` that each sets. The keys name the outcome, since a ratio means another thing in each."""
    survival = start.outcome == "survival"
    ratio, (low, high) = ("Hazard ratio", (0.2, 1.5)) if survival else ("Odds ratio", (0.5, 8))
    happens = "have the event" if survival else "respond"
    rows = {
        "positive_ratio": (f"{ratio} of treatment, marker-positive", low, high, 0.01),
        "negative_ratio": (f"{ratio} of treatment, marker-negative", low, high, 0.01),
        "prognostic_ratio": (f"{ratio} of the marker, on control", 0.3, 3, 0.01),
        "positive_share": ("Share who are marker-positive", 0.05, 0.95, 0.01),
        "control_share": (f"Share who {happens}, marker-negative on control", 0.05, 0.95, 0.01),
        "alpha": ("Two-sided significance level", 0.01, 0.2, 0.01),
        "power": ("Power wanted", 0.5, 0.99, 0.01),
        "treated": ("Patients that can be treated", 20, 3000, 10),
    }
    defaults = vars(start) | {"power": 0.8, "treated": 300}
    sliders = {}
    for name, (label, low, high, step) in rows.items():
        key = f"{start.outcome}_{name}"
        sliders[name] = Slider(key, label, low, high, step, view.number(key, defaults[name], low, high))
    return sliders


def _curves(trial: Trial, treated: np.ndarray, wanted: float) -> Card:
    curves = pd.DataFrame({design: [power(trial, design, count) for count in treated] for design in DESIGNS})
    figure = theme.new_figure(x="Patients treated, in both arms", y="Power", shapes=[horizontal_line(wanted)])
    ticks = np.outer(10 ** np.arange(1, 7), [1, 2, 5]).ravel()
    figure.update_xaxes(type="log", tickvals=ticks, tickformat=",").update_yaxes(range=[0, 1.02], tickformat=".0%")
    for design, dash in zip(DESIGNS, ("solid", "dash", "dot"), strict=True):
        hover = "%{y:.0%} with %{x:,}"
        figure.add_scatter(x=treated, y=curves[design], name=design, mode="lines", line_dash=dash, hovertemplate=hover)
    data = curves.assign(treated=treated)[["treated", *DESIGNS]]
    return Card("Power", "The horizontal line is the power that you want.", figure=figure, data=data, wide=True)
