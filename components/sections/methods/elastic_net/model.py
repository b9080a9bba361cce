"""How λ was chosen, how the genes enter, and how steadily they are selected."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from components import theme
from components.cards import OPENS_DRAWN_GENE, Card, Choice, View
from components.figures.scatter import vertical_line
from components.sections.genes import opens_gene
from components.sections.methods.elastic_net.held_out import figures_of
from components.tables import named

STABLE_BARS = 25
STEADY_SHARE = 0.6
DIRECTIONS = {"High does well": theme.SENSITIVE, "High does badly": theme.RESISTANT}


def tuning(view: View) -> Iterator[Card]:
    """Yield the deviance and the coefficients along the path of one of the averaged models."""
    deviance, paths = view.tables["deviance"], view.tables["_paths"]
    alphas = {f"{alpha:g}": alpha for alpha in sorted(deviance["alpha"].unique(), reverse=True)}
    name = view.choice("alpha", list(alphas))
    deviance = deviance[deviance["alpha"] == alphas[name]].drop_duplicates("lambda")
    paths = paths[paths["alpha"] == alphas[name]].drop_duplicates(["gene", "lambda"])
    chosen = deviance[deviance["chosen"]].iloc[0]
    figure = _along_lambda("Cross-validated deviance", chosen)
    figure.add_scatter(
        x=np.log10(deviance["lambda"]),
        y=deviance["deviance"],
        customdata=deviance["genes"],
        mode="markers",
        marker={"color": theme.ACCENT},
        error_y={"array": deviance["standard_error"], "width": 0, "thickness": 1, "color": theme.FAINT},
        hovertemplate="%{y:.3f} with %{customdata:,} genes<extra></extra>",
    )
    yield Card(
        "Choice of λ",
        "Lower is better; bars are standard errors. The dashed line is the chosen λ. These folds chose it, so they "
        "give no held-out figure.",
        figure=figure,
        data=deviance,
        stats={"α": name, "λ": theme.significant(chosen["lambda"]), "Genes": f"{chosen['genes']:,}"},
        controls=[Choice("alpha", "Model", {key: f"α = {key}" for key in alphas}, name)] if len(alphas) > 1 else [],
    )
    figure = _along_lambda("Coefficient per SD", chosen)
    for gene, path in paths.groupby("gene", sort=False):
        colour = theme.RESISTANT if path["coefficient_per_sd"].sum() > 0 else theme.SENSITIVE
        figure.add_scatter(
            x=np.log10(path["lambda"]).to_numpy(np.float32),
            y=path["coefficient_per_sd"].to_numpy(np.float32),
            customdata=[gene] * len(path),
            mode="lines",
            line={"color": theme.translucent(colour, 0.6), "width": 1.2},
            name=theme.plain(gene),
        )
    yield Card(
        "Coefficient paths",
        f"The {paths['gene'].nunique()} leading genes as the penalty eases. Above 0, higher expression means a worse "
        "outcome. Click a line for its gene.",
        figure=theme.add_colour_key(figure, DIRECTIONS),
        data=paths,
        stats={"α": name},
        opens=OPENS_DRAWN_GENE,
    )


def stability(view: View) -> Iterator[Card]:
    """Yield how often each gene is selected in random halves of the training units."""
    table = view.tables["stability"]
    top = table.head(STABLE_BARS)
    figure = theme.new_figure(x="Selected in random halves of the data", height=max(260, 90 + 18 * len(top)))
    figure.add_bar(
        x=top["selected"],
        y=[theme.plain(gene, 30) for gene in top["gene"]],
        customdata=top["gene"],
        orientation="h",
        marker_color=np.select(
            [top["weight"] > 0, top["weight"] < 0], [theme.RESISTANT, theme.SENSITIVE], theme.NEUTRAL
        ),
        hovertemplate="%{y}: %{x:.0%}<extra></extra>",
    )
    figure.update_layout(shapes=[vertical_line(STEADY_SHARE)], xaxis={"range": [0, 1], "tickformat": ".0%"})
    theme.add_colour_key(figure, DIRECTIONS)
    yield Card(
        "Stability of selection",
        f"How often a gene is among the first {figures_of(view).entering_genes} to enter in a random half of the "
        "training data. Grey genes are not in the final model. Correlated genes take turns.",
        figure=figure.update_yaxes(autorange="reversed", type="category", ticks="", dtick=1),
        data=top,
        stats={f"Selected in {STEADY_SHARE:.0%} of halves or more": f"{(table['selected'] >= STEADY_SHARE).sum():,}"},
        opens=OPENS_DRAWN_GENE,
    )
    yield Card(
        "Genes that were ever selected",
        "The weight is the final model's. Click a gene to see it against the outcomes.",
        table=named(table, {"gene": "Gene", "selected": "Share of halves that select it", "weight": "Weight per SD"}),
        data=table,
        opens=opens_gene(view),
    )


def _along_lambda(y: str, chosen: pd.Series) -> go.Figure:
    shapes = [vertical_line(float(np.log10(chosen["lambda"])))]
    return theme.new_figure(x="log₁₀ λ (weaker penalty →)", y=y, shapes=shapes, showlegend=False).update_xaxes(
        autorange="reversed"
    )
