"""Random signatures of a model's size. Each kind gives, for every cohort, signatures × samples of scores."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis.evidence.control_cohorts import ControlCohort, drawable_genes
from analysis.methods.plsr.pls import fit_pls
from analysis.methods.shared.panel import Panel
from analysis.model.frozen import Model
from analysis.model.scorers import Ranking

COMPONENTS = 2


class RandomSignatures(Protocol):
    """One way to draw controls, which matches how the model was made."""

    @property
    def description(self) -> str:
        """A sentence on what one control is."""

    def risks(self, cohorts: list[ControlCohort], count: int, rng: Generator) -> list[np.ndarray]:
        """Draw `count` signatures, and return each cohort's scores: signatures × samples, low is sensitive."""


@dataclass(frozen=True)
class Refitted:
    """For a model that picked a few genes: as many random ones, fitted to the same response."""

    model: Model
    panel: Panel

    @property
    def description(self) -> str:
        return (
            f"A random signature is {len(self.model.genes):,} random genes, fitted to the same cell-line response by "
            f"partial least squares with {COMPONENTS} components."
        )

    def risks(self, cohorts: list[ControlCohort], count: int, rng: Generator) -> list[np.ndarray]:
        spread = self.model.reference.sd
        in_panel = self.panel.genes.get_indexer(spread.index)
        pool = np.intersect1d(drawable_genes(cohorts), np.flatnonzero(in_panel >= 0))
        lines = self.panel.split(None)
        weights = np.zeros((count, len(spread)), dtype=np.float32)
        for row in weights:
            genes = rng.permutation(pool)[: len(self.model.genes)]
            fit = fit_pls(lines.train_x[:, in_panel[genes]], lines.train_y, COMPONENTS)
            row[genes] = fit.coefficients * spread.to_numpy()[genes]
        return [weights @ cohort.standard.T for cohort in cohorts]


@dataclass(frozen=True)
class Relabelled:
    """For any model: the frozen model itself, reading a random gene in place of each of its own."""

    model: Model

    @property
    def description(self) -> str:
        return f"A random signature is this model with its {len(self.model.genes):,} genes swapped for random ones."

    def risks(self, cohorts: list[ControlCohort], count: int, rng: Generator) -> list[np.ndarray]:
        model, pool = self.model, drawable_genes(cohorts)
        training = model.reference.moments(model.genes)
        spread = np.sqrt(training.variance)
        # A gene that the cohorts lack adds nothing to the model's score, and so nothing to a control's.
        used = np.flatnonzero(np.isin(model.reference.genes.index.get_indexer(model.genes), pool))
        draws = np.array([rng.permutation(pool)[: len(used)] for _ in range(count)])
        if isinstance(model.scorer, Ranking):
            drawn = [pd.Series(model.scorer.weights.to_numpy()[used], genes) for genes in draws]
            profiles = (pd.DataFrame(cohort.standard).loc[:, cohort.measured] for cohort in cohorts)
            return [model.scale.risk(model.scorer.score_profiles(each, drawn)) for each in profiles]
        if model.scorer.linear:
            weights = np.zeros((count, len(model.reference.genes)), dtype=np.float32)
            np.put_along_axis(weights, draws, (model.scorer.weights.to_numpy() * spread)[used], axis=1)
            return [model.scale.risk(weights @ cohort.standard.T) for cohort in cohorts]

        def score(cohort: ControlCohort, genes: np.ndarray) -> np.ndarray:
            values = np.tile(training.mean, (len(cohort.rows), 1))
            values[:, used] += spread[used] * cohort.standard[:, genes]
            return model.scorer.score(pd.DataFrame(values, columns=model.genes, copy=False))

        return [model.scale.risk(np.array([score(cohort, genes) for genes in draws])) for cohort in cohorts]
