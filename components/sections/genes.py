"""The signature, and one gene against the outcomes. `gene_view` belongs in a tab called "Genes"."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.model.signature import gene_values, stored_genes
from analysis.stats.correlation import spearman
from analysis.stats.survival import log_rank
from components import theme
from components.cards import OPENS_DRAWN_GENE, Card, Choice, Opens, View
from components.figures import scatter, survival
from components.figures.heatmap import MAX_COLUMNS, ordered_heatmap
from components.sections.cohort_view import RESPONSE_COLOURS, CohortView, chosen_cohort, cohort_views, responder_names

HEATMAP_GENES = 40
LEVEL_COLOURS = {"high": str(theme.EXPRESSION_SCALE[-1][1]), "low": str(theme.EXPRESSION_SCALE[0][1])}
SIGNATURE_NAMES = {"weight": "Weight per SD", "direction": "Higher expression predicts", "p_value": "p", "q_value": "q"}

_LOW_RESPONSE = "A low response is sensitive."
_EXCESS_EVENTS = "A patient near 1 had an early event, and one below 0 fared better than expected."
_OWN_DIRECTION = " What a gene predicts follows its own correlation; its weight can point the other way."


def class_colours(view: View) -> dict[str, str]:
    """For a model of two classes: the favourable one has the colour of sensitivity."""
    target = view.summary.target
    if target is None:
        return {}
    return {name: theme.SENSITIVE if name == target.favourable else theme.RESISTANT for name in target.classes}


def opens_gene(view: View) -> Opens:
    """Return the links of a table's column "Gene". A gene whose values the run does not keep is no link."""
    return replace(OPENS_DRAWN_GENE, column="Gene", only=frozenset(_viewed_genes(view)))


def signature(view: View) -> Iterator[Card]:
    if "signature" not in view.tables or view.tables["signature"].empty:
        yield Card("No signature", "This run found no model. The notes above say what to try.", wide=True)
        return
    table = signature_in_own_words(view)
    yield Card(
        "Signature genes",
        "A weight is the change in score for one standard deviation of the gene. Click an underlined gene to see it "
        "against the outcomes." + _OWN_DIRECTION * ("correlation" in table),
        table=gene_columns_in_words(table),
        opens=opens_gene(view),
        stats={
            "Genes": f"{len(table):,}",
            **{f"{str(way).capitalize()} genes": f"{n:,}" for way, n in table["direction"].value_counts().items()},
        },
        wide=True,
    )
    yield from _heatmap(view, table["gene"])


def gene_view(view: View) -> Iterator[Card]:
    if not (genes := _viewed_genes(view)):
        return
    gene = view.selection.get("gene") or genes[0]
    controls = [Choice("gene", "Gene", dict(zip(genes, genes, strict=True)), gene)]
    centre = "training mean" if view.summary.target else "mean"
    guide = f"Expression is in SDs from the {centre}. Single genes are for exploring: no p-value here is corrected."
    if gene not in genes:
        guide = f"This run keeps the values of {len(genes):,} genes, and {gene[:40]} is not among them."
        guide += " Choose another, or look it up on its dataset's page."
        yield Card("No values for this gene", guide, controls=[replace(controls[0], value="")], wide=True)
        return
    cards = [replace(_gene_in_training(view, gene), badge="In sample")] if "_training_genes" in view.tables else []
    if cohorts := cohort_views(view):
        cohort, choices = chosen_cohort(view, cohorts)
        controls += choices
        rows = cohort.rows.assign(level=gene_values(view.tables, "_cohort_genes", gene))
        cards += _gene_in_cohort(replace(cohort, rows=rows), gene)
    yield Card("One gene against the outcomes", guide, controls=controls, wide=True)
    yield from cards[:-1]
    yield from (replace(last, wide=len(cards) % 2 == 1) for last in cards[-1:])


def signature_in_own_words(view: View) -> pd.DataFrame:
    """Return the `signature` table. A model of two classes predicts those, not sensitivity and resistance."""
    table, target = view.tables["signature"], view.summary.target
    if not (target and target.classes):
        return table
    names = {"sensitivity" if name == target.favourable else "resistance": name for name in target.classes}
    return table.assign(direction=table["direction"].map(lambda direction: names.get(direction, direction)))


def _viewed_genes(view: View) -> list[str]:
    name = "_cohort_genes" if "_cohort_genes" in view.tables else "_training_genes"
    return stored_genes(view.tables, name) if name in view.tables else []


def gene_columns_in_words(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns=lambda name: SIGNATURE_NAMES.get(name, name.replace("_", " ").capitalize()))


def _heatmap(view: View, genes: pd.Series) -> Iterator[Card]:
    cohorts = {str(cohort.number): cohort for cohort in cohort_views(view)}
    options = {"training": "Training samples"} if "_training_genes" in view.tables else {}
    options |= {key: cohort.name for key, cohort in cohorts.items()}
    if not options:
        return
    chosen = view.choice("heatmap", list(options))
    if chosen == "training":
        name, rows = "_training_genes", view.tables["_training_genes"]
        numeric = pd.api.types.is_numeric_dtype(rows["outcome"])
        order = rows["outcome"].rename(view.summary.response_label if numeric else "Class")
        axis = "Training samples, " + ("from sensitive to resistant" if numeric else "by class")
    else:
        name, rows = "_cohort_genes", cohorts[chosen].rows
        order = rows["score"].rename("Score")
        axis = f"Samples of {options[chosen]}, by rising score"
    shown = genes[genes.isin(stored_genes(view.tables, name))].head(HEATMAP_GENES)
    if shown.empty:
        return
    expression = pd.DataFrame({gene: gene_values(view.tables, name, gene) for gene in shown}).loc[order.index]
    figure, drawn = ordered_heatmap(expression, order, x=axis, classes=class_colours(view))
    averaged = f" The {len(order):,} samples are averaged into {MAX_COLUMNS} columns." * (len(order) > MAX_COLUMNS)
    yield Card(
        "Signature heatmap",
        f"The first {len(shown)} genes, clustered. A useful gene changes colour from left to right.{averaged}",
        figure=figure,
        data=pd.concat([rows["sample"], order, expression, drawn], axis=1),
        controls=[Choice("heatmap", "Samples", options, chosen)] if len(options) > 1 else [],
        opens=OPENS_DRAWN_GENE,
        wide=True,
    )


def _axis(gene: str) -> str:
    return f"{gene} expression (z-score)"


def _against_response(title: str, rows: pd.DataFrame, gene: str, label: str) -> Card:
    """`rows` has sample, level and observed."""
    points = rows[["sample"]].assign(x=rows["level"], y=rows["observed"]).dropna()
    return Card(
        title,
        f"{_LOW_RESPONSE} On its own, a gene can point against its weight in the model."
        + scatter.thinning_note(len(points)),
        figure=scatter.scatter_figure(points, x=_axis(gene), y=label, trend=True).update_layout(height=420),
        data=rows[["sample", "level", "observed"]],
        stats={"Spearman ρ": theme.number(spearman(points["x"].to_numpy(), points["y"].to_numpy()))},
    )


def _by_class(title: str, rows: pd.DataFrame, gene: str, colours: dict[str, str]) -> Card:
    """`rows` has sample, level and group."""
    return Card(
        title,
        "Boxes hold the middle half of each class, with a line at the median." + scatter.thinning_note(len(rows)),
        figure=scatter.strip_figure(rows.assign(y=rows["level"]), x="Observed class", y=_axis(gene), colours=colours),
        data=rows[["sample", "level", "group"]],
    )


def _gene_in_training(view: View, gene: str) -> Card:
    title, level = f"{gene} in the training samples", gene_values(view.tables, "_training_genes", gene)
    rows = view.tables["_training_genes"][["sample", "outcome"]].assign(level=level)
    if pd.api.types.is_numeric_dtype(rows["outcome"]):
        label = view.summary.response_label
        card = _against_response(title, rows.assign(observed=rows["outcome"]), gene, label)
        if view.summary.target and view.summary.target.kind == "survival":
            return replace(card, guide=card.guide.replace(_LOW_RESPONSE, _EXCESS_EVENTS))
        return card
    return _by_class(title, rows.assign(group=rows["outcome"]), gene, class_colours(view))


def _gene_in_cohort(cohort: CohortView, gene: str) -> Iterator[Card]:
    if cohort.rows["level"].nunique() < 2:
        yield Card(f"{gene}: {cohort.name}", "This gene is not measured in this cohort, or does not vary there.")
        return
    if len(rows := cohort.known("time")):
        high = (rows["level"] > rows["level"].median()).to_numpy()
        rows = rows.assign(group=np.where(high, "high", "low"))
        p = log_rank(rows["time"].to_numpy(), rows["event"].to_numpy(), high, strata=rows.get("stratum"))
        yield Card(
            f"{gene} and survival: {cohort.name}",
            f"Patients above and below the cohort's median expression of {gene}.",
            figure=survival.kaplan_meier_figure(rows, x=cohort.time_axis, colours=LEVEL_COLOURS),
            data=survival.curve_table(rows),
            stats={"Log-rank p": theme.p_value(p)},
            badge="Exploratory",
        )
    if len(rows := cohort.known("responder")):
        rows = rows.assign(group=responder_names(rows))
        yield _by_class(f"{gene} and response: {cohort.name}", rows, gene, RESPONSE_COLOURS)
    if len(rows := cohort.known("observed")):
        yield _against_response(
            f"{gene} and measured response: {cohort.name}", rows, gene, cohort.result.labels.response
        )
