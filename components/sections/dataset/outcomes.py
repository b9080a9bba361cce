"""One gene or gene set against a dataset's endpoints, with the way to a proper test of it."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd

from analysis.data.exploration import MIN_EVENTS, Endpoint, Patients, endpoints_of, marker_effect, read_patients
from analysis.data.selection import as_text
from analysis.errors import UserError
from components import theme
from components.cards import Card, Choice, Link
from components.figures.scatter import strip_figure
from components.figures.survival import curve_table, kaplan_meier_figure
from components.sections.cohort_view import RESPONSE_COLOURS, responder_names, time_title
from components.sections.dataset.view import NO_COLUMN, DatasetView
from components.sections.genes import LEVEL_COLOURS


def arm_choice(view: DatasetView) -> tuple[str | None, list[Choice]]:
    """Return the selected arm, or None for all patients, and a list to choose from if the design has arms."""
    if not (column := view.dataset.design.arm):
        return None, []
    arms = sorted(as_text(view.dataset.samples[column]).dropna().unique())
    choice = view.choice("arm", "Patients", {NO_COLUMN: "All arms"} | {arm: arm for arm in arms})
    return None if choice.value == NO_COLUMN else choice.value, [choice]


def signature_form(options: dict[str, str], **cohort: str) -> str:
    """Return the address of the form of `signature`, filled in."""
    return "/new?" + urlencode({"method": "signature", **cohort} | {f"options.{key}": options[key] for key in options})


def gene_outcome_cards(view: DatasetView, gene: str) -> Iterator[Card]:
    """A card for the selected survival time, and one for the selected response."""
    arm, arms = arm_choice(view)
    for key, label, title in (
        ("time", "Survival time", "Gene and survival"),
        ("label", "Response", "Gene and response"),
    ):
        endpoints = {each.column: each for each in endpoints_of(view.dataset) if each.key == key}
        if not endpoints:
            continue
        choice = view.choice(key, label, list(endpoints))
        endpoint, controls = endpoints[choice.value], [choice] * (len(endpoints) > 1) + arms
        try:
            patients = read_patients(view.dataset, endpoint, arm)
        except UserError as error:
            yield Card(title, str(error), controls=controls)
            continue
        values = view.dataset.expression[[gene]]
        effect = marker_effect(patients, patients.means(values)[:, 0])
        stats = {f"{effect.metric} for one SD more": theme.effect_text(effect), "p": theme.p_value(effect.p)}
        stats = stats if patients.events >= MIN_EVENTS else {effect.metric: f"needs {MIN_EVENTS} events"}
        links = [_test_link(view, gene, endpoint, arm)] if view.is_saved else []
        yield marker_card(title, patients, values, stats=stats, controls=controls, links=links)


def marker_card(title: str, patients: Patients, marker: pd.DataFrame, **parts: Any) -> Card:
    """Return Kaplan-Meier curves, or boxes by response, of the one column of `marker`, which is by sample."""
    name, rows = str(marker.columns[0]), patients.rows.assign(y=patients.standardised(patients.means(marker))[:, 0])
    rows = rows.dropna(subset="y")
    if rows["y"].nunique() < 2:
        return Card(title, f"{name} does not vary among patients of the same stratum.", controls=parts["controls"])
    if patients.is_survival:
        is_high = rows["y"] > rows.groupby("stratum")["y"].transform("median")
        rows = rows.assign(group=np.where(is_high, "high", "low"))
        guide = f"Patients above and below their stratum's median of {name}. The ratio needs no cutoff."
        figure, data = kaplan_meier_figure(rows, x=time_title(patients.label), colours=LEVEL_COLOURS), curve_table(rows)
    else:
        data = rows.assign(group=responder_names(rows)).reset_index(names="sample")[["sample", "group", "y"]]
        guide = f"{name} in each patient. Responders: {patients.label}."
        figure = strip_figure(data, x="", y="Z-score within the stratum", colours=RESPONSE_COLOURS)
        figure, data = figure.update_layout(height=420), data.rename(columns={"y": "z_score"})
    parts["stats"] = {"Marker": name, **parts["stats"]}  # an exported figure has no guide or list to name it
    return Card(title, f"{guide} {patients.sentence}", figure=figure, data=data, badge="Exploratory", **parts)


def _test_link(view: DatasetView, gene: str, endpoint: Endpoint, arm: str | None) -> Link:
    """The direction is left for the user to state. The gene that was picked in the scan remembers that here too."""
    cohort = {"dataset": view.dataset.name, endpoint.key: endpoint.column} | ({"arm": arm} if arm else {})
    from_scan = {"chosen_on": view.dataset.name} if view.selection.get("marker") == gene else {}
    return Link("Test this gene properly", signature_form({"genes": gene} | from_scan, **cohort))
