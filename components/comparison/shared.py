"""The genes and pathways that runs have in common, as in Table 3 of Covell 2017."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from components import theme
from components.cards import Card
from components.comparison.runs import Run
from components.figures.classification import COUNT_CELLS
from components.figures.enrichment import SIGNIFICANT_Q
from components.sections.genes import signature_in_own_words
from knowledge.gene_sets import COLLECTIONS

MAX_GENES = 300
LEADING_PATHWAYS = 100
NOT_SIGNIFICANT = "not significant"


def shared_genes(runs: list[Run]) -> Iterator[Card]:
    directions = [_genes(run) for run in runs]
    guide = (
        "Genes in the signature of more than one run, and what higher expression predicts in each. Of a long "
        f"signature, the first {MAX_GENES} genes count. Runs trained on the same samples share some genes by chance. "
        "Directions are compared only between models of the same kind of outcome."
    )
    for card in _shared("gene", guide, runs, directions):
        if card.table is not None:
            by_outcome = card.table.iloc[:, 2:].replace("", None).T.groupby(np.array(list(map(_outcome, runs))))
            differs, is_compared = (by_outcome.nunique() > 1).any(), (by_outcome.count() > 1).any()
            agree = np.select([differs, is_compared], ["no", "yes"], "not comparable")
            card.table.insert(2, "Same direction", agree)
            card = replace(card, stats={**card.stats, "In the same direction": f"{(agree == 'yes').sum():,}"})
        yield card


def _genes(run: Run) -> pd.Series:
    """An imported model has its genes only where it was applied."""
    for view in [run.view, *run.applied]:
        if len(view.tables.get("signature", ())):
            return signature_in_own_words(view).set_index("gene")["direction"].head(MAX_GENES)
    return pd.Series(dtype=object)


def _outcome(run: Run) -> str:
    """What the run's directions speak of. Runs that differ in this can neither agree nor disagree."""
    target = run.view.summary.target
    return repr((target.kind, sorted(target.classes)) if target else ("response", []))


def shared_pathways(runs: list[Run]) -> Iterator[Card]:
    guide = (
        "Pathways that more than one run found enriched, or selected. A run with no significant pathway stands in "
        f"with its first {LEADING_PATHWAYS}, marked so. Only runs that use the same gene sets can share any."
    )
    yield from _shared("pathway", guide, runs, [_pathways(run) for run in runs])


def _pathways(run: Run) -> pd.Series:
    """The run's evidence in words, by pathway, the strongest first."""
    if not (table := run.table("enrichment")).empty:
        table = table.sort_values("p", kind="stable")
        significant = table["significant"] if "significant" in table else table["q"] < SIGNIFICANT_Q
        table = table[significant] if significant.any() else table.head(LEADING_PATHWAYS)
        mark = "" if significant.any() else f", {NOT_SIGNIFICANT}"
        evidence = [f"p {theme.p_value(row.p)}, q {theme.p_value(row.q)}{mark}" for row in table.itertuples()]
    elif "coefficient" in (table := run.table("pathways")):
        table = table[table["coefficient"].fillna(0) != 0]
        evidence = [f"coefficient {theme.number(value)}" for value in table["coefficient"]]
    else:
        return pd.Series(dtype=object)
    # A run on several collections adds the collection to each name, and a run on one does not.
    names = table["pathway"]
    for collection in {*COLLECTIONS, *run.view.spec.options.get("gene_sets", [])}:
        names = names.str.removesuffix(f" ({collection})")
    return pd.Series(evidence, index=names, dtype=object).groupby(level=0, sort=False).first()


def _shared(noun: str, guide: str, runs: list[Run], found: list[pd.Series]) -> Iterator[Card]:
    """`found` has each run's genes or pathways as its index, with the words for their cells."""
    cells = pd.concat(found, axis=1, keys=[run.label for run in runs], sort=False)
    count = cells.notna().sum(axis=1)
    common = count[count > 1].sort_values(ascending=False, kind="stable")
    stats = {f"In {run.letter}": f"{len(own):,}" for run, own in zip(runs, found, strict=True)}
    stats["In more than one"] = f"{len(common):,}"
    if common.empty:
        yield Card(f"Shared {noun}s", guide, text=[f"These runs have no {noun} in common."], stats=stats, wide=True)
        return
    table = cells.loc[common.index].fillna("").reset_index(names=noun.capitalize())
    table.insert(1, "Runs", common.to_numpy())
    yield Card(f"Shared {noun}s", guide, table=table, stats=stats, wide=True)
    if len(runs) > 2:
        has = cells.notna().astype(int)
        pairs = has.T @ has
        yield Card(
            f"Shared {noun}s by pair of runs",
            f"How many {noun}s two runs have in common. The diagonal is each run's own number.",
            figure=_pairs_figure(pairs.to_numpy(), runs),
            data=pairs.reset_index(names="run"),
            wide=True,
        )


def _pairs_figure(counts: np.ndarray, runs: list[Run]) -> go.Figure:
    places = np.arange(len(runs))
    figure = theme.new_figure(x="Run", height=100 + 36 * len(runs))
    bare = {"tickvals": places, "ticks": "", "showline": False, "fixedrange": True, "constrain": "domain"}
    figure.update_xaxes(ticktext=[run.letter for run in runs], scaleanchor="y", scaleratio=2, **bare)
    figure.update_yaxes(ticktext=[theme.plain(run.label, 50) for run in runs], autorange="reversed", **bare)
    shared = np.where(np.eye(len(runs)), 0, counts)
    return figure.add_heatmap(z=shared, text=counts, texttemplate="%{text:,}", textfont_color=theme.INK, **COUNT_CELLS)
