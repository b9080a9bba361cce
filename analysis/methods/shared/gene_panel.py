"""A gene panel: a model cut down to its heaviest genes, for an assay. docs/methods/assay.md gives the method.

Cutting reads the fitted model and the expression that it was trained on, but no outcome. So it is the same for every
kind of outcome, and a panel cut from a fold's model is as held out as that model.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.methods.shared.conclusion import Findings
from analysis.model.options import GeneModelOptions
from analysis.model.scorers import LinearScorer, Scorer
from analysis.stats.effect import Effect
from analysis.stats.matrices import moments

SIZES = (5, 10, 20, 50, 100, 200)


@dataclass(frozen=True)
class GenePanel:
    """The model that a run freezes: the panel if `max_genes` is set, and else the whole one."""

    scorer: Scorer
    held_out: np.ndarray  # each sample's score from a model or panel that was made without it
    effect: Effect  # of those scores
    sizes: pd.DataFrame  # the table `panel_sizes`
    whole_genes: int
    max_genes: int | None

    def added_to(self, findings: Findings) -> Findings:
        """Return a method's `findings` with the table of sizes, and with what there is to say about a panel."""
        findings = replace(findings, tables={**findings.tables, "panel_sizes": self.sizes})
        if self.max_genes is None:
            return findings
        tables = {name: table for name, table in findings.tables.items() if name != "signature"}  # the whole model's
        methods = (
            f"The model was then cut to a panel of its {self.max_genes} heaviest genes at most, whose weights were "
            "adjusted by ridge regression to stand in for the other genes. Each fold chose and weighted its own genes."
        )
        note = (
            f"This model is a panel of {len(self.scorer.weights):,} of the whole model's {self.whole_genes:,} genes. "
            "The verdict, the held-out figure and the cohorts' scores are the panel's; the method's own steps "
            "describe the whole model. If the size was picked for its held-out figure, that figure is a little "
            "hopeful. An external cohort's is not."
        )
        methods = f"{findings.methods_text} {methods}"
        return replace(findings, tables=tables, methods_text=methods, notes=[note, *findings.notes])


def panel_sizes(options: GeneModelOptions) -> list[int]:
    """Return the numbers of genes at which a run measures held-out accuracy."""
    return sorted({*SIZES, options.max_genes or SIZES[0]})


def cut_down(
    scorer: Scorer, x: np.ndarray, genes: pd.Index, sizes: Sequence[int], spread: np.ndarray | None = None
) -> Iterator[Scorer]:
    """Yield a panel for each of the `sizes`. `x` is the scorer's training expression, samples × `genes`, without gaps.

    A panel keeps the genes of largest weight per SD. What the others added to the score is regressed on them.
    `spread` is the SD of each of the scorer's genes, if that is at hand.
    """
    weights = scorer.weights
    x = x if weights.index.equals(genes) else x[:, genes.get_indexer(weights.index)]
    scores = scorer.score(pd.DataFrame(x, columns=weights.index, copy=False))
    spread = np.sqrt(moments(x).variance) if spread is None else spread
    heaviness = np.abs(weights.to_numpy()) * spread
    heaviest = np.argsort(-heaviness, kind="stable")[: min(max(sizes), np.count_nonzero(heaviness))]
    standard = (x[:, heaviest] - x[:, heaviest].mean(axis=0)) / spread[heaviest]
    correlations = standard.T @ standard / len(x)
    for size in sizes:
        if size >= len(weights) or not len(heaviest):
            yield scorer
            continue
        kept = heaviest[:size]
        count, own = len(kept), weights.to_numpy()[kept]
        # This penalty is not tuned. It is the best one if the kept genes explain half of what the others add.
        penalised = correlations[:count, :count] + np.eye(count) * count / len(x)
        rest = standard[:, :count].T @ (scores - x[:, kept] @ own) / len(x)
        adjusted = own + np.linalg.solve(penalised, rest) / spread[kept]
        yield LinearScorer(pd.Series(adjusted, weights.index[kept]), float(np.mean(scores - x[:, kept] @ adjusted)))


def panel_scores(
    scorer: Scorer,
    train_x: np.ndarray,
    test_x: np.ndarray,
    genes: pd.Index,
    options: GeneModelOptions,
    spread: np.ndarray | None = None,
) -> pd.DataFrame:
    """Cut down one fold's `scorer`, and score `test_x`. Returns its samples × a column named after each size."""
    sizes, scores = panel_sizes(options), {}
    for size, panel in zip(sizes, cut_down(scorer, train_x, genes, sizes, spread), strict=True):
        scores[str(size)] = panel.score(pd.DataFrame(test_x[:, genes.get_indexer(panel.weights.index)]))
    return pd.DataFrame(scores)


def pool_folds(by_fold: Sequence[pd.DataFrame | None], folds: np.ndarray) -> pd.DataFrame:
    """Join each fold's `panel_scores` in the order of the samples. A fold without a model is None, and gives NaN."""
    parts = [
        pd.DataFrame() if scores is None else scores.set_axis(np.flatnonzero(folds == fold))
        for fold, scores in enumerate(by_fold)
    ]
    return pd.concat(parts).reindex(range(len(folds)))


def choose_gene_panel(
    scorer: Scorer,
    held_out: np.ndarray,
    by_size: pd.DataFrame,
    x: np.ndarray,
    genes: pd.Index,
    options: GeneModelOptions,
    judge: Callable[[np.ndarray], Effect],
    whole_effect: Effect | None = None,
) -> GenePanel:
    """Measure held-out accuracy at each size, and return the model that the options ask for.

    `scorer` is the whole model, trained on `x`, samples × `genes`, and `held_out` are its held-out scores. `by_size`
    are the folds' `panel_scores` in the same order. `judge` turns held-out scores into the method's headline figure;
    `whole_effect` takes its place for a whole model that is tested in another way.
    """
    whole, wanted = len(scorer.weights), options.max_genes
    by_size = by_size.reindex(columns=[str(size) for size in panel_sizes(options)])
    shown = [size for size in panel_sizes(options) if size < whole or size == wanted]
    effects = {size: judge(by_size[str(size)].to_numpy(float)) for size in shown}
    effect = whole_effect or judge(held_out)
    rows = [{"genes": size, "whole": False, **each.model_dump()} for size, each in effects.items()]
    rows.append({"genes": whole, "whole": True, **effect.model_dump()})
    sizes = pd.DataFrame(rows)[["genes", "whole", "metric", "value", "low", "high"]]
    sizes = sizes.astype(dict.fromkeys(["value", "low", "high"], float))
    if wanted:
        scorer, held_out = next(cut_down(scorer, x, genes, [wanted])), by_size[str(wanted)].to_numpy(float)
        effect = effects[wanted]
    return GenePanel(scorer, held_out, effect, sizes, whole, wanted)
