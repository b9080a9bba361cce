"""Controls for the dual filter, which selects on patients' outcomes: its controls go through the same selection."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis.data.grouping import unit_means
from analysis.data.outcomes import read_outcomes
from analysis.evidence.control_cohorts import ControlCohort, drawable_genes
from analysis.evidence.parent import Parent
from analysis.method import Inputs
from analysis.methods.dual_filter import clinical
from analysis.methods.dual_filter.figures import DualFilterFigures, filter_size
from analysis.methods.dual_filter.options import DualFilterOptions
from analysis.methods.dual_filter.outcomes import Outcomes
from analysis.methods.dual_filter.plan import timed_patients
from analysis.model.signature import gene_columns

POOL_FACTOR = 4  # a shard draws this many times the survivors once, and each control takes its own from them
SECONDS_PER_SCORE = 2e-9
BUDGET_SECONDS = 40
MIN_CONTROLS = 100


@dataclass(frozen=True)
class Filtered:
    """Random models stand in for the survivors of the preclinical filter, and then meet the clinical one."""

    options: DualFilterOptions
    survivors: int
    repeats: int
    standard: np.ndarray  # of the patients on whom the model was filtered
    outcomes: Outcomes
    seen_row: pd.Index  # of their samples
    patient_of: np.ndarray  # each of those samples' patient

    @property
    def description(self) -> str:
        return (
            f"A random signature starts from {self.survivors:,} models of {self.options.genes_per_model:,} random "
            "genes with random weights, and goes through the same clinical filter; on the filter's own patients it is "
            "scored held out, as the model is."
        )

    def risks(self, cohorts: list[ControlCohort], count: int, rng: Generator) -> list[np.ndarray]:
        patients, *elsewhere = self._random_models(cohorts, rng)
        patient_or_none, benefit = np.append(self.patient_of, -1), self.outcomes.benefit()
        places = [patient_or_none[self.seen_row.get_indexer(cohort.rows["seen_row"])] for cohort in cohorts]
        folds = clinical.repeated_folds(len(self.outcomes), self.options.folds, self.repeats, rng)
        all_pass = np.full(self.survivors, -np.inf)
        found: list[list[np.ndarray]] = [[] for _ in cohorts]
        for _ in range(count):
            drawn = rng.choice(len(patients), self.survivors, replace=False)
            scores = patients[drawn]
            fit = clinical.agreement(scores, benefit)
            accepted = drawn[clinical.accept(fit, all_pass, self.options)]
            held_out = np.zeros(len(self.outcomes))
            if any((place >= 0).any() for place in places):
                held_out = clinical.held_out_scores(scores, all_pass, self.outcomes, folds, self.options)
            for risks, models, place in zip(found, elsewhere, places, strict=True):
                external = models[accepted].sum(axis=0) / max(len(accepted), 1)
                risks.append(np.where(place >= 0, held_out[place], external))
        return [np.array(risks) for risks in found]

    def _random_models(self, cohorts: list[ControlCohort], rng: Generator) -> list[np.ndarray]:
        """Their scores, models × samples, of the filter's patients and then of each cohort."""
        from scipy.sparse import csr_array

        pool = drawable_genes(cohorts)
        models, size = POOL_FACTOR * self.survivors, min(self.options.genes_per_model, len(pool))
        genes = np.concatenate([rng.choice(pool, size, replace=False) for _ in range(models)])
        values = rng.standard_normal(len(genes), dtype=np.float32)
        weights = csr_array((values, genes, size * np.arange(models + 1)), shape=(models, self.standard.shape[1]))
        return [weights @ standard.T for standard in (self.standard, *(cohort.standard for cohort in cohorts))]


def selects_on_patients(parent: Parent) -> bool:
    """Return whether patients' outcomes chose the parent's model from among random ones."""
    return parent.model.about.method == "dual-filter"


def seconds_per_control(parent: Parent) -> float:
    """Return the rough one-core time of putting one control through the parent's clinical filter."""
    options = DualFilterOptions.model_validate(parent.spec.options)
    patients, _ = filter_size(parent.tables, options.preclinical_log_p)
    fits = options.folds * parent.summary.figures.read_as(DualFilterFigures).repeats
    return SECONDS_PER_SCORE * fits * options.survivors * (patients + 10)


def load_filter(parent: Parent, inputs: Inputs) -> Filtered:
    """Return the parent's clinical filter. `inputs` must hold the dataset on which its model was filtered."""
    options, cohort = DualFilterOptions.model_validate(parent.spec.options), parent.spec.cohorts[0]
    dataset, genes = inputs.datasets[cohort.dataset], parent.model.reference.genes.index
    scored = parent.model.score(dataset, cohort, also=genes)
    patients, patient_of = timed_patients(read_outcomes(dataset, cohort, "based_on"))
    seen_row = pd.Series(scored.seen_row, scored.samples.index).reindex(patient_of.index, fill_value=-1)
    seen_row = seen_row[(seen_row >= 0) & ~seen_row.duplicated()]
    numbers, rows = pd.factorize(patient_of[seen_row.index].to_numpy())
    standard = gene_columns(parent.model, scored.harmonised.expression.loc[seen_row.index], genes).to_numpy()
    _, survivors = filter_size(parent.tables, options.preclinical_log_p)
    repeats = parent.summary.figures.read_as(DualFilterFigures).repeats
    outcomes = Outcomes.of(patients.iloc[rows], cohort.responder_after)
    return Filtered(options, survivors, repeats, unit_means(standard, numbers), outcomes, pd.Index(seen_row), numbers)
