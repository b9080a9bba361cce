"""A histogram that shows where a distribution is cut in two."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from components import theme
from components.figures.scatter import round_step, vertical_line


def cut_histogram(
    values: pd.Series, groups: pd.Series, cutoff: float, colours: Mapping[str, str], *, x: str, y: str
) -> tuple[go.Figure, pd.DataFrame]:
    """Bars stacked by group, and their counts. Bins are laid so that one edge is the cutoff."""
    width = np.ptp(values.to_numpy()) / np.clip(len(values) // 3, 12, 30) or 1.0
    # A value on the cutoff is drawn on the side of its group.
    below = (values == cutoff) & (values.groupby(groups).transform("mean") < cutoff)
    counts = pd.crosstab((np.floor((values - cutoff) / width) - below + 0.5) * width + cutoff, groups)
    figure = theme.new_figure(x=x, y=y, barmode="stack", legend_traceorder="normal", shapes=[vertical_line(cutoff)])
    # Plotly would put the ticks of a few bars at their centres, which are no round numbers.
    figure.update_xaxes(tick0=0, dtick=round_step((np.ptp(counts.index.to_numpy()) + width) / 8))
    if counts.sum(axis=1).max() < 8:
        figure.update_yaxes(dtick=1)
    for name, colour in colours.items():
        if name in counts:
            figure.add_bar(
                x=counts.index,
                y=counts[name],
                width=0.92 * width,
                name=theme.capital(name),
                marker={"color": colour},
                hovertemplate="%{y:,} near %{x:.3g}",
            )
    return figure, counts.rename_axis(index="bin_centre", columns=None).reset_index()
