"""The most enriched pathways, as bars."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from components import theme

SIGNIFICANT_Q = 0.05


def enrichment_figure(table: pd.DataFrame) -> go.Figure:
    """Rows of the `enrichment` table, from the top down. A click gives the pathway."""
    table = table.reset_index(drop=True)
    figure = theme.new_figure(x="−log₁₀ p (hypergeometric test)", height=120 + 22 * len(table), barmode="overlay")
    figure.update_layout(margin_r=60)  # for the count beside the longest bar
    names = [theme.plain(name, 90) for name in table["pathway"]]
    figure.update_yaxes(
        tickvals=table.index, ticktext=names, range=[len(table) - 0.4, -0.6], ticks="", tickfont_size=12
    )
    strength = -np.log10(table["p"].clip(lower=1e-300))
    figure.update_xaxes(range=[0, 1.2 * strength.max() or 1])
    passes = table["q"] < SIGNIFICANT_Q
    for rows, sign, colour in ((table[passes], "<", theme.ACCENT), (table[~passes], "≥", theme.FAINT)):
        if len(rows):
            figure.add_bar(
                x=strength[rows.index],
                y=rows.index,
                orientation="h",
                width=0.72,
                marker={"color": colour},
                name=theme.plain(f"q {sign} {SIGNIFICANT_Q}"),
                showlegend=True,
                text=[
                    f"{overlap} of {size} genes" for overlap, size in zip(rows["overlap"], rows["size"], strict=True)
                ],
                textposition="outside",
                cliponaxis=False,
                textfont={"size": 11},
                customdata=rows[["pathway", "q"]].to_numpy(),
                hovertemplate="q = %{customdata[1]:.2g}<extra></extra>",
            )
    return figure
