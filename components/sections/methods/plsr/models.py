"""The core and the pathway model side by side, and how steadily the folds choose their genes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from components import theme
from components.cards import Card, View
from components.figures import scatter
from components.sections.genes import opens_gene
from components.sections.methods.plsr.figures import figures_of

COLOURS = {"core": theme.CATEGORIES[3], "final": theme.ACCENT, "baseline": theme.NEUTRAL}


def _model_names(view: View) -> dict[str, str]:
    names = {"core": "Core model", "final": "Pathway model", "baseline": "Ridge baseline"}
    return names if figures_of(view).pathway_model else names | {"final": "Final model"}


def side_by_side(view: View) -> Iterator[Card]:
    """Yield the accuracy of the core, final and baseline models, and how often folds choose their genes."""
    if "models" not in view.tables:
        return
    models, names, figures = view.tables["models"], _model_names(view), figures_of(view)
    if figures.pathway_model:
        guide = (
            f"The pathway model is final: the core genes that lie in {figures.enriched_pathways:,} enriched pathways."
        )
    elif figures.plsr_options.pathway_filter:
        guide = "Too few core genes lie in enriched pathways, so the core model is final. Each fold decides this anew."
    else:
        guide = "The pathway filter is off, so the core model is final."
    table = pd.DataFrame(
        {
            "Model": names[row.model],
            "Genes": f"{row.genes:,}",
            "Held-out r (95% interval)": theme.interval(row.r, row.r_low, row.r_high, chance=0),
            "Held-out AUC (95% interval)": theme.interval(row.auc, row.auc_low, row.auc_high, chance=0.5),
            "As published: r": theme.number(row.published_r),
            "As published: AUC": theme.number(row.published_auc),
        }
        for row in models.itertuples()
    )
    yield Card(
        "Core and pathway model",
        f"{guide} As-published figures are optimistic; judge by the held-out ones.",
        table=table,
        data=models,
        wide=True,
    )
    rows = models.rename(columns={"r": "value", "r_low": "low", "r_high": "high"})
    rows = rows.assign(name=rows["model"].map(names), colour=rows["model"].map(COLOURS))
    span = [np.fmin(rows["low"].min(), 0) - 0.05, np.fmax(rows["high"].max(), 0) + 0.05]
    yield Card(
        "Held-out accuracy of the models",
        "On the same cell lines and folds, with 95% intervals. The dashed line is chance.",
        figure=scatter.interval_figure(rows, x="Held-out Pearson r").update_layout(height=320, xaxis_range=span),
        data=rows[["name", "value", "low", "high"]],
    )
    yield _stability(view, names)


def _stability(view: View, names: dict[str, str]) -> Card:
    genes, folds = view.tables["selected_genes"], figures_of(view).plsr_options.folds
    figure = theme.new_figure(
        x=f"Folds, of {folds}, that also choose the gene", y="Share of the model's genes", height=320
    )
    figure.update_layout(xaxis_dtick=1, yaxis_tickformat=".0%")
    counts = pd.DataFrame({"folds": range(folds + 1)})
    for model in ("core", "final"):
        times = (genes[f"{model}_share_of_folds"][genes[model]] * folds).round().astype(int)
        counts[f"{model}_genes"] = np.bincount(times, minlength=folds + 1)
        counts[f"{model}_share"] = counts[f"{model}_genes"] / len(times)
        figure.add_bar(
            x=counts["folds"],
            y=counts[f"{model}_share"],
            text=counts[f"{model}_genes"].tolist(),
            textposition="none",
            name=f"{names[model]} (n = {len(times):,})",
            marker={"color": COLOURS[model]},
            hovertemplate="%{text} genes",
        )
    return Card(
        "Selection frequency across folds",
        "Each fold chooses its genes anew. A steady signature has its bars on the right.",
        figure=figure,
        data=counts,
    )


def core_genes(view: View) -> Iterator[Card]:
    """Yield the table of the core model's genes."""
    if "selected_genes" not in view.tables:
        return
    genes, folds = view.tables["selected_genes"], figures_of(view).plsr_options.folds
    core = genes[genes["core"]]
    table = pd.DataFrame(
        {
            "Gene": core["gene"],
            "Consensus weight": core["consensus"],
            "Correlation": core["r"],
            "p": core["p"],
            "q": core["q"],
            "In final model": np.where(core["final"], "yes", "no"),
            "Folds: core": (core["core_share_of_folds"] * folds).round().astype(int),
            "Folds: final": (core["final_share_of_folds"] * folds).round().astype(int),
        }
    )
    yield Card(
        "Core genes",
        f"The heaviest first, with the number of the {folds} folds whose core and final models have the gene. A "
        "positive correlation marks a resistance gene. Click to open one.",
        table=table,
        opens=opens_gene(view),
        wide=True,
    )
