"""What a run needs of its inputs, and what every shard starts from."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from analysis.data.dataset import GeneSets
from analysis.data.grouping import counted_samples, unit_means
from analysis.data.outcomes import Outcome
from analysis.errors import UserError
from analysis.method import Inputs, Stage
from analysis.methods.dual_filter.clinical import Folds, repeated_folds
from analysis.methods.dual_filter.figures import DualFilterFigures
from analysis.methods.dual_filter.options import SEARCH_OPTIONS, DualFilterOptions
from analysis.methods.dual_filter.outcomes import Outcomes
from analysis.methods.dual_filter.search import ModelSpace
from analysis.methods.dual_filter.workload import Workload
from analysis.methods.shared.panel import Outline, Panel, check_panel, load_panel
from analysis.model.harmonise import Reference, harmonise
from analysis.stats.enrichment import merge_collections
from analysis.stats.matrices import by_row, moments

MIN_PATIENTS = 15


@dataclass(frozen=True)
class Plan:
    """What every shard starts from. "Patients" are always those of the first cohort who have a time."""

    inputs: Inputs
    options: DualFilterOptions
    work: Workload
    panel: Panel
    space: ModelSpace
    gene_sets: GeneSets
    outcomes: pd.DataFrame  # time, event, responder and stratum of each patient, by their first sample
    patient_of: pd.Series  # by sample: its patient's row there
    # By the accepted models' keys: their `Discovery` on all patients, which every later shard starts from.
    discovered: dict[bytes, Any] = field(default_factory=dict, init=False)

    @property
    def times(self) -> np.ndarray:
        """Each patient's survival time, censored or not."""
        return self.outcomes["time"].to_numpy()

    @property
    def responder_after(self) -> float | None:
        """The time beyond which a patient is a responder; None stands for the median."""
        return self.inputs.spec.cohorts[0].responder_after

    @cached_property
    def survival(self) -> Outcomes:
        """The patients' outcomes, for the clinical filter and the shuffles."""
        return Outcomes.of(self.outcomes, self.responder_after)

    @cached_property
    def benefit(self) -> np.ndarray:
        """Each patient's log-rank score. It orders the patients of a stratum as times do, but allows for censoring."""
        return self.survival.benefit().log_rank

    @cached_property
    def reference(self) -> Reference:
        """What the model keeps of the lines' expression."""
        return self.panel.reference(self.options)

    @cached_property
    def patients(self) -> np.ndarray:
        """Patients × genes on the training scale, each the mean of their samples.

        It is stored by column, because models read whole genes.
        """
        cohort = self.inputs.spec.cohorts[0]
        mapped = harmonise(self.reference, self.inputs.datasets[cohort.dataset], cohort)
        return np.asfortranarray(unit_means(mapped.expression.loc[self.patient_of.index].to_numpy(), self.patient_of))

    @cached_property
    def spread(self) -> np.ndarray:
        """Each gene's standard deviation over the lines."""
        return np.sqrt(moments(self.space.expression).variance)

    @cached_property
    def whole_sets(self) -> csr_array:
        """A sparse gene sets × genes matrix, with 1 for every measured gene of a set."""
        names = pd.Series(list(self.gene_sets.values()), dtype=object).explode()
        pairs = pd.DataFrame({"row": names.index, "column": self.panel.genes.get_indexer(names)})
        pairs = pairs[pairs["column"] >= 0].drop_duplicates()
        shape = (len(self.gene_sets), len(self.panel.genes))
        return csr_array((np.ones(len(pairs)), (pairs["row"], pairs["column"])), shape=shape)

    @cached_property
    def folds(self) -> Folds:
        """The patient folds, which are the same in every shard."""
        rng = np.random.default_rng(np.random.SeedSequence(self.inputs.spec.seed).spawn(1)[0])
        return repeated_folds(len(self.times), self.options.folds, self.work.repeats, rng)


def check(inputs: Inputs, options: DualFilterOptions) -> list[Stage]:
    """Return the stages of the run, or raise UserError if its inputs or options cannot work."""
    return _workload(inputs, options, _outline(inputs, options)).stages()


def prepare(inputs: Inputs, options: DualFilterOptions) -> Plan:
    """Load the cell lines and the gene sets, and return the plan of the run."""
    outline, panel = _outline(inputs, options), load_panel(inputs)
    _check_genes(len(panel.genes), options)
    space = ModelSpace(by_row(panel.split(None).train_x), panel.response, options)
    gene_sets = merge_collections(inputs.gene_sets, options.gene_sets, "options.gene_sets")
    work = _workload(inputs, options, outline)
    return Plan(inputs, options, work, panel, space, gene_sets, *timed_patients(outline.cohorts[0]))


def timed_patients(cohort: Outcome) -> tuple[pd.DataFrame, pd.Series]:
    """Return the outcomes of the cohort's patients who have a time, and by sample its patient's row among them."""
    patients = cohort.by_unit().dropna(subset="time")
    units = counted_samples(cohort.table.join(cohort.grouping.table))["unit"]
    rows = pd.Series(pd.Index(patients["unit"]).get_indexer(units), units.index)
    return patients[["time", "event", "responder", "stratum"]], rows[rows >= 0]


def _timed(outline: Outline) -> pd.DataFrame:
    return timed_patients(outline.cohorts[0])[0]


def _outline(inputs: Inputs, options: DualFilterOptions) -> Outline:
    outline = check_panel(inputs)
    instead = "PLSR consensus and ridge train on cell lines alone."
    if not outline.cohorts:
        message = f"The dual filter selects models on patients: add a cohort with survival times. {instead}"
        raise UserError(message, field="cohorts")
    name = outline.cohorts[0].name
    if not inputs.spec.cohorts[0].time:
        message = f"The dual filter selects models by survival time: choose the column of times in {name}. {instead}"
        raise UserError(message, field="cohorts.0.time")
    patients = _timed(outline)
    times = patients["time"]
    if len(times) < MIN_PATIENTS:
        raise UserError(
            f"Too few patients: {len(times)} in {name} have a time, and filtering on some while holding others out "
            f"needs {MIN_PATIENTS}. Choose a larger cohort. {instead}",
            field="cohorts.0.dataset",
        )
    if times.nunique() == 1:
        raise UserError(f"Every patient in {name} has the same time. Choose another column.", field="cohorts.0.time")
    if not patients["event"].any():
        message = f"Every time in {name} is censored, so the times tell only how long patients were followed."
        raise UserError(f"{message} Check the event column.", field="cohorts.0.event")
    if len(outline.lines) < options.lines_per_model:
        raise UserError(
            f"Each model draws {options.lines_per_model} cell lines, but only {len(outline.lines)} have a response. "
            "Draw fewer, or choose another drug.",
            field="options.lines_per_model",
        )
    _check_genes(len(outline.genes), options)
    merge_collections(inputs.gene_sets, options.gene_sets, "options.gene_sets")
    return outline


def _check_genes(count: int, options: DualFilterOptions) -> None:
    if count < options.genes_per_model:
        message = f"Each model draws {options.genes_per_model:,} genes, but the datasets share only {count:,}."
        raise UserError(f"{message} Draw fewer.", field="options.genes_per_model")


def _workload(inputs: Inputs, options: DualFilterOptions, outline: Outline) -> Workload:
    checksums = sorted(inputs.datasets[name].checksum for name in inputs.spec.dataset_names())
    settings = [inputs.spec.seed, options.model_dump(include=SEARCH_OPTIONS), checksums]
    data = [outline.genes.tolist(), outline.lines.tolist(), outline.response.values.tolist()]
    search_id = hashlib.sha256(json.dumps([settings, data], sort_keys=True).encode()).hexdigest()
    earlier = (result for spec, result in inputs.earlier if spec.method == inputs.spec.method)
    same = (result for result in earlier if result.summary.figures.read_as(DualFilterFigures).search_id == search_id)
    return Workload(options, len(_timed(outline)), len(outline.lines), len(outline.genes), search_id, next(same, None))
