"""What a run will do, shown beside the form."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from dash import dcc, html

from analysis.data.outcomes import Outcome, check_cohorts
from analysis.data.responses import Response
from analysis.data.selection import select_samples
from analysis.method import Inputs
from analysis.methods.shared.panel import check_panel, shared_genes
from analysis.wording import listed
from components.card_view import figure_json
from components.layout import duration, simulated_badge, stats
from components.theme import NEUTRAL, new_figure
from pages.runs.form.screen_preview import screen_plans
from pages.runs.form.suggestions import compound
from services.runs import CheckedRun


def preview(checked: CheckedRun) -> list[Any]:
    inputs, train = checked.inputs, checked.inputs.spec.train
    figures: dict[str, str] = {}
    parts: list[Any] = []
    if train and train.response and "response" in checked.method.learns_from:
        outline = check_panel(inputs, folds=2, fewest_lines=0)
        figures["Training samples"] = f"{len(outline.lines):,}"
        parts.append(_histogram(outline.response))
    elif train:
        figures["Training samples"] = f"{_training_size(inputs):,}"
        if checked.method.every_drug:
            plans = screen_plans(inputs, inputs.datasets[train.dataset].responses.columns)
            parts += [html.P(plan) for plan in plans]
    if train:
        figures["Shared genes" if len(inputs.spec.dataset_names()) > 1 else "Genes"] = f"{len(shared_genes(inputs)):,}"
    figures["Expected time"] = f"about {duration(checked.seconds)}"
    outcomes = check_cohorts(inputs)
    cohorts = [html.P([html.Strong(cohort.name), f": {_outcomes(cohort)}"]) for cohort in outcomes]
    cohorts += [html.P(plan) for cohort in outcomes for plan in _covariates(cohort)]
    cohorts += [html.P(warning, className="problem", role="status") for warning in _other_arms(inputs)]
    if len(outcomes) > 1:
        ranking = "Patients outrank cell lines, and an external cohort one that takes part in the fit."
        cohorts.append(html.P(f"{ranking} Among equals, the first cohort is the primary one.", className="quiet"))
    simulated = any(inputs.datasets[name].simulated for name in inputs.spec.dataset_names())
    if train and checked.earlier:
        cohorts.append(html.P("Like the run that it starts from, this one will be marked as exploratory."))
    return [html.Div(simulated_badge(True)) if simulated else None, stats(figures), *parts, *cohorts]


def _other_arms(inputs: Inputs) -> Iterator[str]:
    """A warning for each cohort that is narrowed to an arm which does not name the model's drug."""
    train = inputs.spec.train
    if not (train and train.response):
        return
    drug = compound(train.response)
    screened = set(map(compound, inputs.datasets[train.dataset].responses.columns))
    for cohort in inputs.spec.cohorts:
        for column, wanted in cohort.where.items():
            arms = [wanted] if isinstance(wanted, str) else wanted
            is_arm = column == inputs.datasets[cohort.dataset].design.arm or screened & set(map(compound, arms))
            if is_arm and not any(drug in arm.casefold() for arm in arms):
                yield (
                    f"The model is of {train.response}, but {cohort.dataset} is narrowed to {column} = "
                    f"{', '.join(arms)}. Check that this is the arm you mean."
                )


def _training_size(inputs: Inputs) -> int:
    train = inputs.spec.train
    return sum(len(select_samples(inputs.datasets[part.dataset], part)) for part in (train.parts if train else []))


def _outcomes(cohort: Outcome) -> str:
    known = cohort.by_unit().dropna(axis=1, how="all")
    words = [f"{len(cohort.samples):,} samples"]
    if 0 < len(known) < len(cohort.samples):
        words.append(f"{len(known):,} {'patients' if cohort.patients else 'lines'} with an outcome")
    if "event" in known:
        words.append(f"{known['event'].sum():,.0f} events")
    if "responder" in known:
        words.append(f"{known['responder'].sum():,.0f} responders")
    if "observed" in known:
        words.append(f"{known['observed'].count():,} measured responses")
    return ", ".join(words) + ("." if len(words) > 1 else ", scored but not tested, since no outcome is chosen.")


def _covariates(cohort: Outcome) -> Iterator[str]:
    if (covariates := cohort.covariates) is not None:
        complete = f"{len(covariates.dropna()):,} of {len(covariates):,}"
        yield f"{cohort.name} is adjusted for {', '.join(covariates)}, in the {complete} patients without a gap."
    if (subgroups := cohort.subgroups) is not None:
        columns = (f"{name} ({listed(subgroups[name].cat.categories)})" for name in subgroups)
        yield f"{cohort.name} is split by {' and by '.join(columns)}."


def _histogram(response: Response) -> dcc.Graph:
    counts, edges = np.histogram(response.values, bins=25)
    margin = {"l": 45, "r": 5, "t": 5, "b": 40}
    figure = new_figure(x=f"{response.label} (low is sensitive)", y="Samples", height=180, margin=margin, bargap=0.05)
    figure.add_bar(x=(edges[:-1] + edges[1:]) / 2, y=counts, marker_color=NEUTRAL)
    return dcc.Graph(
        figure=figure_json(figure), config={"staticPlot": True, "showSendToCloud": False}, style={"height": 180}
    )
