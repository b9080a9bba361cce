"""The predictions of a model of many drugs: every sample for every drug, and one drug's held-out lines."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.stats.clustering import ward_tree
from analysis.stats.matrices import thin
from analysis.tables import read_columns
from components import theme
from components.cards import Card, Choice, View
from components.figures.clustermap import Colours, clustermap
from components.sections import answer
from components.sections.cohort_view import chosen_cohort, cohort_views

HEATMAP_DRUGS = 50
HEATMAP_SAMPLES = 120
LABELLED_SAMPLES = 70
PROMISING_DRUGS = 5
TABLE_CELLS = 20_000
MAX_DRUGS_READ = 400  # the best-predicted ones
RELATIVE = "Predicted response (SD)"


def held_out_lines(view: View, drug: str, measure: str) -> Iterator[Card]:
    """Yield the held-out cards of one drug of a panel."""
    predicted = read_columns(view.tables, "held_out_predictions", ["sample", drug])
    table = predicted[["sample"]].join(view.tables["_folds"])
    table = table.assign(score=predicted[drug], observed=read_columns(view.tables, "_observed", [drug])[drug])
    for card in answer.held_out_cards(table.dropna(), measure):
        yield replace(card, title=f"{card.title}, {drug}")


def drug_predictions(view: View) -> Iterator[Card]:
    """Yield predictions for samples × drugs: a cohort's or, without one, the held-out ones of the training lines."""
    controls: list[Choice] = []
    if "drug_predictions" in view.tables:
        cohort, controls = chosen_cohort(view, cohort_views(view))
        source, drugs, who = "drug_predictions", view.tables["_drugs"].drop_duplicates("drug"), cohort.name
    elif "held_out_predictions" in view.tables:
        source, drugs, who = "held_out_predictions", view.tables["drugs"], "held-out cell lines"
    else:
        return
    read = drugs.sort_values("r", ascending=False).head(MAX_DRUGS_READ).sort_index()
    has_all = "the download has all" if len(read) == len(drugs) else f"the download has {len(read)}, and the export all"
    table = read_columns(view.tables, source, ["sample", *read["drug"], *["cohort"] * (source == "drug_predictions")])
    if source == "drug_predictions":
        table = table[table["cohort"] == who].drop(columns="cohort")
    table = table.rename(columns={"sample": "Sample"})
    drugs = read.set_index("drug").sort_values("r", ascending=False)
    relative = (table.set_index("Sample")[drugs.index] - drugs["mean"]) / drugs["sd"]
    yield replace(_heatmap(relative, who), controls=controls)
    yield _promising(relative.loc[:, (drugs["verdict"] == "supported").to_numpy()])
    shown = table[["Sample", *drugs.index[: max(5, TABLE_CELLS // len(table))]]]
    some = f" The {shown.shape[1] - 1} best-predicted drugs are shown; {has_all}."
    yield Card(
        "Predicted response, samples by drugs",
        f"In each drug's own measure ({', '.join(drugs['measure'].unique()[:4])}); low is sensitive."
        + some * (shown.shape[1] < table.shape[1]),
        table=shown,
        data=table,
        wide=True,
    )


def _heatmap(relative: pd.DataFrame, who: str) -> Card:
    matrix = relative.iloc[thin(len(relative), HEATMAP_SAMPLES), :HEATMAP_DRUGS].T
    limit = float(np.ceil(np.quantile(matrix.abs(), 0.98) * 10) / 10) or 1.0
    ends = {-limit: f"−{limit:g} sensitive", 0: "0", limit: f"{limit:g} resistant"}
    figure = clustermap(
        matrix,
        Colours(RELATIVE, theme.RESPONSE_SCALE, -limit, limit, ends),
        row_tree=ward_tree(matrix) if len(matrix) > 2 else None,
        column_tree=ward_tree(matrix.T) if matrix.shape[1] > 2 else None,
        x="Samples" if matrix.shape[1] > LABELLED_SAMPLES else "",
        most_column_labels=LABELLED_SAMPLES,
    )
    guide = (
        f"The {len(matrix)} best-predicted drugs in {matrix.shape[1]:,} of {len(relative):,} samples, in SDs from the "
        "training lines' mean. Colours compare samples with each other, not one drug's potency with another's."
    )
    return Card(f"Samples by drugs: {who}", guide, figure=figure, data=matrix.T.reset_index(), wide=True)


def _promising(relative: pd.DataFrame) -> Card:
    title = "Most promising drugs of each sample"
    if relative.columns.empty:
        return Card(
            title, "No drug is predicted better than chance in held-out cell lines, so none is ranked.", wide=True
        )
    best = np.argsort(relative.to_numpy(), axis=1, kind="stable")[:, :PROMISING_DRUGS]
    values, names = np.take_along_axis(relative.to_numpy(), best, axis=1), relative.columns.to_numpy()[best]
    table = pd.DataFrame({"Sample": relative.index})
    for rank in range(best.shape[1]):
        table[f"Rank {rank + 1}"] = [
            f"{name} ({theme.number(value, 1)})" if value < 0 else ""
            for name, value in zip(names[:, rank], values[:, rank], strict=True)
        ]
    guide = (
        f"Among the {relative.shape[1]:,} drugs best predicted, all better than chance, those to which a sample looks "
        "more sensitive than average, with the distance in SDs. These are hypotheses for research, not treatment "
        "advice."
    )
    return Card(title, guide, table=table, wide=True)
