"""From a model to an assay: held-out accuracy against the number of genes, and the locked formula."""

from collections.abc import Iterator

import pandas as pd
import plotly.graph_objects as go

from analysis.model.options import GeneModelOptions
from analysis.registry import find_method
from analysis.stats.effect import chance_of
from components import theme
from components.cards import Card, Choice, Opens, Relaunch, View
from components.figures.scatter import error_bars, horizontal_line

TITLE = "Gene panel"
USUAL_SIZE = "20"
FORMULA = Card(
    "Locked formula",
    "It is under Download, though not on a share link: a spreadsheet with the genes, weights, centring and "
    "cutoff, whose live formulas give Markerlab's score. Scores made of pathways or of ranks have none.",
    wide=True,
)


def assay(view: View) -> Iterator[Card]:
    """Yield the accuracy of gene panels and the button that makes one, or why this run has none."""
    table = view.tables.get("panel_sizes")
    if table is None or table["whole"].all():
        yield _without_sizes(view)
    else:
        yield _by_size(view, table)
    yield FORMULA


def _without_sizes(view: View) -> Card:
    relaunch, train = None, view.spec.train
    if "panel_sizes" in view.tables:
        why = "This model has so few genes that it is a panel already."
    elif train is None:
        why = (
            "A given signature is its own panel: nothing was fitted, so there are no folds in which to choose genes. A "
            "dataset that measures only its genes can be scored, except by ssGSEA. If you drop genes after seeing "
            "these results, test the shorter signature on other patients."
        )
    elif not issubclass(find_method(view.spec.method).options, GeneModelOptions) or "drugs" in view.tables:
        why = "A panel is cut from one model of single genes, and not from a model of pathways or from a whole screen."
    elif "signature" not in view.tables:
        why = "This run found no model to cut down."
    else:
        why = "This run did not measure smaller panels. Making one measures every size."
        relaunch = Relaunch(f"Make a panel of {USUAL_SIZE} genes", {"max_genes": int(USUAL_SIZE)})
    return Card(TITLE, why, relaunch=relaunch, wide=True)


def _by_size(view: View, table: pd.DataFrame) -> Card:
    panels, whole, own = table[~table["whole"]], table[table["whole"]].iloc[0], view.spec.options.get("max_genes")
    sizes = {str(size): f"{size} genes" for size in panels["genes"]}
    size = view.choice("genes_in_panel", sorted(sizes, key=lambda size: size != str(own or USUAL_SIZE)))
    chosen = panels[panels["genes"] == int(size)].iloc[0]
    stats = {
        f"{words}: {row['metric']}": theme.interval(row["value"], row["low"], row["high"], chance_of(row["metric"]))
        for words, row in ((f"{size} genes", chosen), (f"Whole model, {whole['genes']:,} genes", whole))
    }
    roomy = f" The whole model has only {whole['genes']:,} genes, so a panel of {size} keeps them all."
    roomy *= bool(int(size) >= whole["genes"])
    return Card(
        TITLE,
        "Each fold chose its own genes, so every point is held out. Bars are 95% intervals. Take the size that your "
        "assay allows, not the highest point, which is partly luck." + roomy,
        figure=_figure(table, int(size)),
        data=table,
        stats=stats,
        controls=[Choice("genes_in_panel", "Size", sizes, size)],
        opens=Opens("genes_in_panel"),
        relaunch=None if own == int(size) else Relaunch(f"Make a panel of {size} genes", {"max_genes": int(size)}),
        wide=True,
    )


def _figure(table: pd.DataFrame, chosen: int) -> go.Figure:
    metric = table["metric"].iloc[0]
    figure = theme.new_figure(x="Genes", y=f"Held-out {theme.in_sentence(metric)}", showlegend=True)
    for value in table.loc[table["whole"], "value"].dropna():
        line = {"color": theme.ACCENT, "width": 1.5, "dash": "dot"}
        figure.add_shape(horizontal_line(value) | {"line": line}, name="Whole model", showlegend=True)
    figure.add_shape(horizontal_line(chance_of(metric)), name="Chance", showlegend=True)
    figure.update_yaxes(autorangeoptions={"include": chance_of(metric) - 0.01})
    colours = [theme.HIGHLIGHT if size == chosen else theme.INK for size in table["genes"]]
    figure.add_scatter(
        x=[f"All {row.genes:,}" if row.whole else str(row.genes) for row in table.itertuples()],
        y=table["value"],
        error_y=error_bars(table),
        mode="lines+markers",
        showlegend=False,
        line={"color": theme.FAINT},
        marker={"color": colours, "size": 11},
        customdata=table["genes"].astype(str).mask(table["whole"], ""),
        hovertemplate="%{x} genes: %{y:.2f}<extra></extra>",
    )
    return figure.update_xaxes(type="category")
