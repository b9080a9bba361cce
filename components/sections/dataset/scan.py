"""All genes, or all sets of a collection, against an endpoint."""

from collections.abc import Iterator

import pandas as pd

from analysis.data.exploration import Patients, endpoints_of, read_patients, scan_markers, set_scores
from analysis.errors import UserError
from components import theme
from components.cards import Card, Choice, Link, Opens
from components.figures.volcano import MAX_POINTS, volcano_figure
from components.sections.dataset.outcomes import arm_choice, marker_card, signature_form
from components.sections.dataset.view import NO_COLUMN, DatasetView

MAX_Q = 0.05
OFFERED_MARKERS = 50
SHOWN_ROWS = 1000


def scan_cards(view: DatasetView) -> Iterator[Card]:
    endpoints = {f"{each.key}:{each.column}": each for each in endpoints_of(view.dataset)}
    endpoint = view.choice("endpoint", "Endpoint", {key: each.column for key, each in endpoints.items()})
    what = view.choice("scan", "Scan", {NO_COLUMN: "All genes"} | {name: name for name in view.collections})
    (arm, arms), collection = arm_choice(view), None if what.value == NO_COLUMN else what.value
    controls = [endpoint, what, *arms]

    def scan() -> pd.DataFrame:
        markers = set_scores(view.dataset, view.collections[collection]()) if collection else view.dataset.expression
        return scan_markers(patients, markers)

    try:
        patients = read_patients(view.dataset, endpoints[endpoint.value], arm)
        table = view.remember(repr([endpoint.value, collection, arm]), scan)
    except UserError as error:
        yield Card("Scan", str(error), controls=controls, wide=True)
        return
    noun, markers = "Gene set" if collection else "Gene", table["marker"]
    marker = view.choice(
        "marker", noun, [*markers[:OFFERED_MARKERS], *markers[markers == view.selection.get("marker")]]
    )
    yield _volcano(table, patients, noun, marker.value, controls)
    yield _chosen(view, table, patients, marker, collection)
    yield _ranking(table, patients, noun)


def _volcano(table: pd.DataFrame, patients: Patients, noun: str, chosen: str, controls: list[Choice]) -> Card:
    found = int((table["q"] < MAX_Q).sum())
    guide = f"Each {noun.lower()} by itself, within strata. q allows for their number."
    guide += "" if found else " None passes: the top of this ranking is what chance would give."
    guide += f" Beyond the strongest {MAX_POINTS:,}, only some are drawn." * (len(table) > 2 * MAX_POINTS)
    return Card(
        "Scan",
        f"{guide} Click a point to see it.",
        figure=volcano_figure(table, x=f"{patients.metric} for one SD more", max_q=MAX_Q, chosen=chosen),
        data=table,
        stats={
            f"{noun}s tested": f"{len(table):,}",
            f"With q below {MAX_Q:g}": f"{found:,}",
            "Patients": f"{len(patients.rows):,}",
            "Events" if patients.is_survival else "In the smaller class": f"{patients.events:,}",
        },
        controls=controls,
        opens=Opens("marker"),
        badge="Exploratory",
    )


def _chosen(view: DatasetView, table: pd.DataFrame, patients: Patients, marker: Choice, collection: str | None) -> Card:
    name, row = marker.value, table[table["marker"] == marker.value].iloc[0]
    if collection:
        values = set_scores(view.dataset, {name: view.collections[collection]()[name]})
        options = {"collection": collection, "gene_set": name, "scoring": "ssgsea"}
    else:
        values, options = view.dataset.expression[[name]], {"genes": name}
    options |= {"favourable": row["favourable"], "chosen_on": view.dataset.name}
    return marker_card(
        f"The chosen {marker.label.lower()}",
        patients,
        values,
        stats={
            f"{patients.metric} for one SD more": theme.interval(row["ratio"], row["low"], row["high"], chance=1),
            "p": theme.p_value(row["p"]),
            "q": theme.p_value(row["q"]),
        },
        text=["It was picked by these outcomes, so this effect is too good, and these patients give it no verdict."],
        controls=[marker],
        links=[Link("Test it on other patients", signature_form(options))],
    )


def _ranking(table: pd.DataFrame, patients: Patients, noun: str) -> Card:
    names = {"marker": noun, "ratio": patients.metric, "low": "95% interval from", "high": "95% interval to"}
    names |= {"p": "p", "q": "FDR q", "favourable": "Does well if"}
    named = table[list(names)].rename(columns=names)
    cut = f" These are the first {SHOWN_ROWS:,}; the download has all." * (len(table) > SHOWN_ROWS)
    return Card(
        "Ranking",
        f"The least p first.{cut} Click a row to see it.",
        table=named[:SHOWN_ROWS],
        data=named,
        opens=Opens("marker", column=noun),
        badge="Exploratory",
        wide=True,
    )
