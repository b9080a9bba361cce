"""A model applied to other datasets: indications, validation, and the genes that were missing."""

from collections.abc import Iterator

from components import theme
from components.cards import Card, View
from components.figures.scatter import interval_figure
from components.sections.clinical import CLINICAL
from components.sections.evidence.heading import heading
from components.sections.many_drugs import drug_predictions
from components.sections.methods.pathway_net.samples import sample_page
from components.sections.settling import what_would_settle_it
from components.sections.validation import cohort_detail
from components.tables import named

MAX_INDICATIONS = 40
INDICATION_NAMES = {
    "n": "Samples",
    "sensitive": "Called sensitive",
    "value": "Share (%)",
    "low": "95% interval from",
    "high": "95% interval to",
    "median_score": "Median score",
}


def indications(view: View) -> Iterator[Card]:
    if "indications" not in view.tables:
        return
    for (cohort, column), rows in view.tables["indications"].groupby(["cohort", "column"], sort=False):
        rows = rows.assign(value=100 * rows["share"], low=100 * rows["low"], high=100 * rows["high"])
        drawn = rows.nlargest(MAX_INDICATIONS, "n").sort_index()
        names = [f"{row.indication.replace('_', ' ')[:28]} (n = {row.n:,})" for row in drawn.itertuples()]
        overall, column = 100 * rows["sensitive"].sum() / rows["n"].sum(), column.replace("_", " ")
        figure = interval_figure(
            drawn.assign(name=names, colour=theme.SENSITIVE), x="Samples called sensitive (%)", chance=overall
        )
        capped = f" The {len(drawn)} largest of {len(rows):,} groups are drawn." if len(drawn) < len(rows) else ""
        yield Card(
            f"Share called sensitive by {column}: {cohort}",
            f"Bars are 95% intervals, and the dashed line is the whole cohort ({overall:.0f}%). The shares rank the "
            f"groups of this dataset against each other; they are not response rates.{capped}",
            figure=figure.update_xaxes(range=[-2, 102]),
            data=rows[["indication", *INDICATION_NAMES]].rename(columns=INDICATION_NAMES | {"indication": "Group"}),
            wide=True,
        )


def coverage(view: View) -> Iterator[Card]:
    signature, missing = view.tables["signature"], view.tables["missing_genes"]
    if len(missing):
        shares = missing.assign(weight=100 * missing["weight"].abs() / signature["weight"].abs().sum())
        names = {"cohort": "Cohort", "gene": "Gene", "weight": "Share of the model's weight (%)", "direction": "Marks"}
        yield Card(
            "Genes without values",
            f"Of the model's {len(signature):,} genes, these were not measured or did not vary. They were set to their "
            "training means, so they move no score.",
            table=named(shares, names),
            wide=True,
        )


TABS = {
    "Applied": (
        heading,
        what_would_settle_it,
        drug_predictions,
        indications,
        *CLINICAL,
        cohort_detail,
        sample_page,
        coverage,
    )
}
