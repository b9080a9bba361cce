"""The tabs of a ridge run. One of a whole panel, as 0.2.0 stored it, has cards for many drugs."""

from collections.abc import Iterator

from components import theme
from components.cards import Card, Choice, Opens, Relaunch, Tabs, View
from components.figures.scatter import interval_figure, vertical_line
from components.sections import answer, enrichment, genes, validation
from components.sections.many_drugs import drug_predictions, held_out_lines
from components.tables import named

BEST_DRUGS = 15


def accuracy_overview(view: View) -> Iterator[Card]:
    """For a whole panel, yield the spread of held-out accuracy and the best-predicted drugs."""
    if "drugs" not in view.tables:
        return
    drugs = view.tables["drugs"]
    figure = theme.new_figure(
        x="Held-out Pearson r", y="Drugs", barmode="stack", bargap=0.08, shapes=[vertical_line(0)]
    )
    axis = [min(-0.1, drugs["low"].min()), 1]
    supported = drugs["verdict"] == "supported"
    for rows, name, colour in (
        (supported, "Better than chance", theme.ACCENT),
        (~supported, "Not shown to beat chance", theme.NEUTRAL),
    ):
        bins = {"start": -1, "end": 1, "size": 0.05}
        figure.add_histogram(x=drugs["r"][rows], xbins=bins, name=name, marker_color=colour, showlegend=True)
    yield Card(
        "Held-out accuracy of all drugs",
        "Each drug's correlation between prediction and response, on cell lines that no model saw. 0 is chance.",
        figure=figure.update_xaxes(range=axis),
        data=drugs,
        stats={
            "Better than chance": f"{supported.sum():,} of {len(drugs):,}",
            "Median r": theme.number(drugs["r"].median()),
        },
    )
    best = drugs.nlargest(BEST_DRUGS, "r")
    figure = interval_figure(best.assign(name=best["drug"], value=best["r"]), x="Held-out Pearson r")
    yield Card(
        "Best-predicted drugs",
        "Bars are 95% intervals; the top of a long list is partly luck. Click a drug for its held-out lines.",
        figure=figure.update_traces(customdata=best["drug"].tolist()).update_layout(height=380, xaxis_range=axis),
        data=best,
        opens=Opens("drug"),
    )


def drug_accuracy(view: View) -> Iterator[Card]:
    """For a whole panel, yield each drug's accuracy and the chosen drug's held-out lines."""
    if "drugs" not in view.tables:
        return
    drugs = view.tables["drugs"].sort_values("r", ascending=False)
    names = {"drug": "Drug", "measure": "Measure", "n": "Cell lines", "r": "Held-out r"}
    names |= {"low": "95% interval from", "high": "95% interval to", "verdict": "Verdict"}
    drug = view.choice("drug", drugs["drug"].tolist())
    yield Card(
        "Accuracy of each drug",
        "A held-out line is hidden for every drug. Choose or click a drug to see its lines below.",
        table=named(drugs, names),
        controls=[Choice("drug", "Drug", {name: name for name in drugs["drug"]}, drug)],
        opens=Opens("drug", column="Drug"),
        wide=True,
    )
    yield from held_out_lines(view, drug, drugs.set_index("drug")["measure"][drug])


def one_drug_only(view: View) -> Iterator[Card]:
    """For a run on one drug, yield the offer to run the whole panel."""
    if "drugs" not in view.tables:
        guide = "A screen finds which drugs have a marker of their own, and predicts every drug for every sample."
        relaunch = Relaunch("Screen every drug", {"all_drugs": True})
        yield Card("This run models one drug", guide, relaunch=relaunch, wide=True)


TABS: Tabs = {
    "Answer": (*answer.ANSWER, accuracy_overview, drug_accuracy),
    "Cohorts": (validation.cohort_detail,),
    "Drugs": (drug_predictions, one_drug_only),
    "Genes": (genes.gene_view, genes.signature),
    "Pathways": (enrichment.enriched_pathways,),
}
