"""Forest plots across runs: held-out figures with their baselines, and the cohorts' hazard ratios."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from analysis.stats.effect import chance_of
from components import theme
from components.cards import Card, Choice
from components.comparison.runs import Run, cohort_name
from components.figures.forest import log_axis
from components.figures.scatter import interval_figure

BOUNDS = ["value", "low", "high"]
RATIOS = {"groups": "Sensitive over resistant group", "score": "Per SD of score towards sensitivity"}


def held_out_figures(runs: list[Run]) -> Iterator[Card]:
    rows = pd.DataFrame(
        {"run": run.label, "name": name, "colour": colour, "measure": run.measure, **vars(estimate)}
        for run in runs
        for name, colour, estimate in (
            (run.label, run.colour, run.view.summary.held_out),
            (f"{run.view.summary.baseline_name} of {run.letter}", theme.NEUTRAL, run.view.summary.baseline),
        )
        if estimate
    )
    if rows.empty or rows["value"].isna().all():
        return
    rows = rows.astype(dict.fromkeys(BOUNDS, float))
    # An AUC is drawn as 2 × AUC − 1, which has a correlation's range and its chance level.
    is_auc = rows["metric"].str.contains("AUC|Concordance")
    drawn = rows.assign(**{bound: rows[bound].where(~is_auc, 2 * rows[bound] - 1) for bound in BOUNDS})
    figure = labelled_forest(
        drawn, _intervals(rows, rows["metric"].map(chance_of)) + " · " + rows["measure"], "Held-out Pearson r"
    )
    low, high = min(drawn[BOUNDS].min(axis=None), 0) - 0.05, max(drawn[BOUNDS].max(axis=None), 0) + 0.05
    figure.update_xaxes(range=[low, high], fixedrange=True)
    if is_auc.any():
        kinds = "AUC or concordance" if (rows["metric"] == "Concordance").any() else "AUC"
        places = np.linspace(-1, 1, 11 if high - low > 0.6 else 21)
        ticks = {"tickvals": places, "ticktext": [f"{(place + 1) / 2:.2g}" for place in places]}
        ticks |= {"title": {"text": f"Held-out {kinds}"}, "range": [low, high], "fixedrange": True}
        if is_auc.all():
            figure.update_xaxes(ticks)
        else:
            figure.update_layout(xaxis2=ticks | {"overlaying": "x", "side": "top"}, height=figure.layout.height + 50)
            figure.add_scatter(x=[None], y=[None], xaxis="x2", showlegend=False)
    yield Card(
        "Held-out figures",
        "With 95% intervals; further right is better. The dashed line is chance: 0 for a correlation, and 0.5 for an "
        "AUC. Figures measured on different samples are not a ranking of methods.",
        figure=figure,
        data=rows[["run", "name", "measure", *BOUNDS, "verdict"]],
        wide=True,
    )


def hazard_ratios(runs: list[Run]) -> Iterator[Card]:
    cohorts = [(run, cohort) for run in runs for cohort in run.cohorts if cohort.result.score.hazard]
    if not cohorts:
        return
    kind = runs[0].view.choice("ratio", list(RATIOS))
    words = RATIOS[kind]
    tests = (cohort.result.score if kind == "score" else cohort.result.survival for _, cohort in cohorts)
    ratios = [vars(test.hazard) if test and test.hazard else {} for test in tests]
    rows = pd.DataFrame(ratios, columns=BOUNDS, dtype=float).assign(
        name=[run.label for run, _ in cohorts],
        cohort=[cohort_name(cohort) for _, cohort in cohorts],
        colour=[run.colour for run, _ in cohorts],
    )
    figure = labelled_forest(
        rows, _intervals(rows, 1.0) + " · " + rows["cohort"], f"Hazard ratio: {words[0].lower()}{words[1:]}", 1
    )
    figure.update_xaxes(log_axis(rows[BOUNDS].to_numpy()))
    yield Card(
        "Hazard ratios in the cohorts",
        "With 95% intervals. Left of the dashed line, patients scored as sensitive did better. The ratio per SD needs "
        "no cutoff, and is the stronger test.",
        figure=figure,
        data=rows[["name", "cohort", *BOUNDS]],
        controls=[Choice("ratio", "Hazard ratio", RATIOS, kind)],
        wide=True,
    )


def _intervals(rows: pd.DataFrame, chance: pd.Series | float) -> pd.Series:
    return pd.Series([theme.interval(*row) for row in rows[BOUNDS].assign(chance=chance).to_numpy()])


def labelled_forest(rows: pd.DataFrame, texts: pd.Series, x: str, chance: float = 0) -> go.Figure:
    """The shared dot plot, with each row's figures written out on its right."""
    figure = interval_figure(rows, x=x, chance=chance)
    figure.update_yaxes(ticklabelstandoff=6)
    written = [theme.plain(text, 64) for text in texts]
    figure.update_traces(hovertext=written, hovertemplate="%{hovertext}<extra></extra>", showlegend=False)
    right = {"overlaying": "y", "side": "right", "ticktext": written, "showline": False, "ticklabelstandoff": 12}
    figure.update_layout(yaxis2=figure.layout.yaxis.to_plotly_json() | right, height=max(220, 100 + 26 * len(rows)))
    return figure.add_scatter(x=[None], y=[None], yaxis="y2", showlegend=False)
