"""The tests of a finding: held-out patients, and shuffles of their outcomes."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from analysis.methods.dual_filter import clinical
from analysis.methods.dual_filter.contrasts import group_t, tails
from analysis.methods.dual_filter.discovery import Discovery
from analysis.methods.dual_filter.fitness import fitness
from analysis.methods.dual_filter.kernels.forest import Forests
from analysis.methods.dual_filter.plan import Plan
from analysis.methods.dual_filter.survivors import Survivors
from analysis.stats.correlation import fisher_z
from analysis.stats.effect import Effect
from analysis.stats.intervals import verdict_of

METRIC = "Pearson r with log-rank scores"
PUBLISHED_METRIC = "Pearson r"


def statistics(plan: Plan, survivors: Survivors, orders: np.ndarray) -> pd.DataFrame:
    """Return the `held_out` and the `as_published` r, with a row for each row of `orders` (`Outcomes.shuffles`)."""
    scores, log_p, benefit = survivors.scores, survivors.log_p, plan.survival.benefit(orders=orders)
    held_out = clinical.held_out_scores(scores, log_p, plan.survival, plan.folds, plan.options, orders)
    in_sample = clinical.in_sample_scores(scores, log_p, benefit, plan.options)
    return pd.DataFrame(
        {
            "held_out": clinical.survival_correlation(held_out, benefit),
            "as_published": clinical.time_correlation(in_sample, plan.times[orders]),
        }
    )


def permutation_test(r: float, null: np.ndarray) -> Effect:
    """Return the correlation `r` with its two-sided p and 95% interval, from the correlations `null` of shuffles.

    The interval is r minus the null's 97.5% and 2.5% points, on Fisher's scale. It excludes 0 exactly when p ≤ 0.05.
    """
    z, null_z = fisher_z(r), fisher_z(np.sort(null))
    outer = (len(null) + 1) // 40
    low, high = float(np.tanh(z - null_z[-outer])), float(np.tanh(z - null_z[outer - 1]))
    p = min(1.0, 2 * (1 + min((null >= r).sum(), (null <= r).sum())) / (len(null) + 1))
    return Effect(metric=METRIC, value=r, low=low, high=high, verdict=verdict_of(low, high), p=p)


def fold_votes(
    plan: Plan, genes: np.ndarray, training: np.ndarray, test: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Grow forests on `genes` in the patients `training`, and judge the patients `test`. All three are positions.

    Returns 2 × test patients: the share of votes for response, and its margin over the share of responders in training.
    Both are NaN without genes, or without both classes.
    """
    responder = plan.outcomes["responder"].to_numpy()
    labelled = training[np.isfinite(responder[training])]
    if not len(genes) or len(np.unique(responder[labelled])) < 2:
        return np.full((2, len(test)), np.nan)
    forests = Forests(plan.patients[:, genes], plan.options.trees)
    votes = np.mean([forests.votes(responder == 1, labelled, rng)[test] for _ in range(plan.work.fold_forests)], axis=0)
    # A fold with many responders leaves few to train on, which lowers its votes. The margin takes that bias out.
    return np.array([votes, votes - responder[labelled].mean()])


def fitness_exceeded(plan: Plan, found: Discovery, orders: np.ndarray) -> np.ndarray:
    """Count the shuffles `orders` that give at least the real |H|.

    Returns one count for each pathway of `found`, followed by one for each whole gene set.
    """
    members, min_genes = vstack([csr_array(found.members), plan.whole_sets], "csr"), plan.options.min_fitness_genes
    real, count = np.abs(fitness(found.t, members, min_genes)), np.zeros(members.shape[0], int)
    for t in group_t(plan.patients, *tails(plan.benefit[orders], plan.options.fitness_tail)):
        count += np.abs(fitness(t, members, min_genes)) >= real
    return count
