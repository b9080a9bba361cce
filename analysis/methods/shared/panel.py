"""The training cell lines: `check_panel` reads no expression values, `load_panel` does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.outcomes import Outcome, check_cohorts
from analysis.data.responses import Response, read_response
from analysis.data.selection import find_dataset, select_samples
from analysis.errors import UserError
from analysis.method import Inputs
from analysis.methods.shared.units import Units, draw_folds, read_units
from analysis.model.frozen import Model, freeze
from analysis.model.harmonise import MIN_TO_MAP, Reference
from analysis.model.options import ModelOptions
from analysis.model.scale import Scale
from analysis.model.scorers import Scorer
from analysis.model.seen import level_strata
from analysis.result import Target
from analysis.spec import Train
from analysis.stats.effect import Effect
from analysis.stats.intervals import held_out_correlation, held_out_within
from analysis.stats.matrices import fill_gaps, moments, pick, take
from analysis.tables import Tables
from analysis.wording import listed

MIN_LINES = 20
MIN_GENES = 10
MIN_PER_FOLD = 3
MAX_MISSING_SHARE = 0.2


@dataclass(frozen=True)
class Outline:
    """What a run will train and test on."""

    response: Response  # of each line
    genes: pd.Index  # shared with every cohort
    units: Units
    cohorts: list[Outcome]

    @property
    def lines(self) -> pd.Index:
        return self.response.values.index


@dataclass(frozen=True)
class Fold:
    """Gaps on both sides are filled with the training side's gene means."""

    train_x: np.ndarray
    train_y: np.ndarray
    test_x: np.ndarray
    test_rows: np.ndarray


@dataclass(frozen=True)
class Panel:
    """The training lines of one drug, with their folds. A line with several samples is one row: their mean."""

    expression: pd.DataFrame  # lines × genes on the imported scale, with any gaps
    response: np.ndarray  # low is sensitive
    folds: np.ndarray  # each line's fold, from 0
    units: Units
    profiles: pd.DataFrame  # samples × genes, before replicates were averaged
    drug: str
    label: str  # of the response
    notes: Sequence[str] = ()

    @property
    def lines(self) -> pd.Index:
        return self.expression.index

    @property
    def genes(self) -> pd.Index:
        return self.expression.columns

    @property
    def tissue(self) -> np.ndarray | None:
        return self.units.tissue

    @property
    def target(self) -> Target:
        return Target(kind="response", name=self.drug, label=self.label)

    def split(self, fold: int | None) -> Fold:
        """Hold one fold out, or with None train on all lines. The arrays are not to be written to."""
        values, held = self.expression.to_numpy(), self.folds == fold
        train, test = pick(values, np.flatnonzero(~held)) if held.any() else values, pick(values, np.flatnonzero(held))
        if np.isnan(values.sum()):
            means = moments(train).mean
            train, test = fill_gaps(train, means), fill_gaps(test, means)
        return Fold(train, self.response[~held], test, np.flatnonzero(held))

    def reference(self, options: ModelOptions) -> Reference:
        """Return what a model keeps of these lines' expression."""
        return Reference.of(self.profiles, options.harmonisation)

    def held_out(self, scores: np.ndarray) -> Effect:
        """Return the headline: how the lines' held-out `scores` correlate with the response, within any strata."""
        if self.units.within:
            return held_out_within(scores, self.response, self.folds, self.units.strata, self.units.within)
        return held_out_correlation(scores, self.response, self.folds)

    def overall(self, scores: np.ndarray) -> Effect | None:
        """Return the same across strata, which a model earns by recognising tissues alone. None without strata."""
        return held_out_correlation(scores, self.response, self.folds) if self.units.within else None

    def held_out_table(self, scores: np.ndarray) -> pd.DataFrame:
        """Return the `held_out` table. `scores` are in the lines' order, NaN where a fold found no model."""
        table = pd.DataFrame({"sample": self.lines, "fold": self.folds, "score": scores, "observed": self.response})
        table = table if self.tissue is None else table.assign(tissue=self.tissue)
        return table.assign(stratum=self.units.strata) if self.units.within else table

    def replicate_tables(self) -> Tables:
        """Return the table `replicates` if there are any: each sample's row in `held_out`, from 1, and its fold."""
        numbers, folds = self.units.numbers, self.units.to_samples(self.folds)
        table = pd.DataFrame({"sample": numbers.index, "unit": numbers.to_numpy() + 1, "fold": folds})
        return {"replicates": table} if self.units.replicated else {}

    def freeze(
        self,
        scorer: Scorer,
        options: ModelOptions,
        held_out: np.ndarray | None,
        also_seen: Sequence[tuple[pd.DataFrame, np.ndarray | None]] = (),
        reference: Reference | None = None,
    ) -> Model:
        """The frozen model of a scorer fitted on these lines. `also_seen` is as `seen` of `model.freeze`."""
        reference, genes = reference or self.reference(options), scorer.weights.index
        complete = fill_gaps(take(self.expression, self.lines, genes).to_numpy(), reference.moments(genes).mean)
        scores = (
            None if held_out is None else self.units.to_samples(level_strata(held_out, self.folds, self.units.strata))
        )
        return freeze(
            scorer,
            scale=Scale(target=self.drug, label=f"Predicted {self.label}"),
            reference=reference,
            options=options,
            fitted=scorer.score(pd.DataFrame(complete, columns=genes, copy=False)),
            seen=[(self.profiles, scores), *also_seen],
        )


def training_of(inputs: Inputs) -> tuple[Train, Dataset]:
    """Return the spec's `train` part and its dataset, or refuse."""
    if inputs.spec.train is None:
        raise UserError("Choose a dataset to train on.", field="train.dataset")
    return inputs.spec.train, find_dataset(inputs.datasets, inputs.spec.train, "train")


def shared_genes(inputs: Inputs) -> pd.Index:
    """The training genes that every other dataset of the run also measures."""
    train, dataset = training_of(inputs)
    genes = dataset.expression.columns
    if len(genes) < MIN_GENES:
        message = f"'{dataset.name}' has {len(genes)} genes, and training needs at least {MIN_GENES}."
        raise UserError(message, field="train.dataset")
    for place, selections in (("train.more", train.more), ("cohorts", inputs.spec.cohorts)):
        for number, selection in enumerate(selections):
            theirs = find_dataset(inputs.datasets, selection, f"{place}.{number}").expression.columns
            genes = genes[genes.isin(theirs)]
            if len(genes) < MIN_GENES:
                raise UserError(
                    f"'{selection.dataset}' shares {len(genes) or 'no'} genes with the rest of the run, and at least "
                    f"{MIN_GENES} are needed. Its genes are named like {listed(theirs[:3])}, and the training "
                    f"genes like {listed(dataset.expression.columns[:3])}. If these are probes, import the dataset "
                    "again with its probe table.",
                    field=f"{place}.{number}.dataset",
                )
    return genes


def refuse_survival(train: Train) -> None:
    """Refuse `train.time`, for a method that does not learn from survival and would otherwise ignore it."""
    if train.time or train.event:
        message = "This method does not learn from survival. Name the times in a cohort, to test the model on them."
        raise UserError(message, field="train.time")


def check_panel(inputs: Inputs, *, folds: int = 5, fewest_lines: int = MIN_LINES) -> Outline:
    """Check that the spec's drug can be modelled in so many `folds`, and return what the run would use."""
    train, dataset = training_of(inputs)
    refuse_survival(train)
    if dataset.responses.columns.empty:
        raise UserError(
            f"'{dataset.name}' has no drug responses. Import it with a response table.", field="train.dataset"
        )
    if not train.response:
        raise UserError("Choose the drug response to predict.", field="train.response")
    response = read_response(dataset, train.response, select_samples(dataset, train, "train"), train.sensitive, "train")
    samples, needed = response.values.index, max(fewest_lines, MIN_PER_FOLD * folds)
    if len(samples) < needed:
        message = f"Too few samples: {len(samples)} have a response to '{train.response}', and this run needs {needed}."
        raise UserError(message, field="train.response")
    units = read_units(dataset, train, samples)
    if len(units) < needed:
        raise UserError(
            f"Too few lines: the {len(samples):,} samples with a response to '{train.response}' fall into {len(units)} "
            f"groups of replicates, and this run needs {needed}. If they are not replicates, correct the design on "
            "the dataset's page.",
            field="train.replicates" if train.replicates else "train.response",
        )
    response = replace(response, values=units.mean(response.values))
    if response.values.nunique() == 1:
        message = f"The response to '{train.response}' is constant: all {len(units)} samples have the same value."
        raise UserError(f"{message} Choose another drug.", field="train.response")
    return Outline(response, shared_genes(inputs), units, check_cohorts(inputs))


def outer_folds(inputs: Inputs, units: Units, count: int) -> np.ndarray:
    """Return each unit's fold. It follows from the seed alone, so that methods are compared on the same folds."""
    return draw_folds(units.strata, count, np.random.default_rng(inputs.spec.seed))


def usable_in_cohorts(inputs: Inputs, genes: pd.Index) -> np.ndarray:
    """Which of the shared genes have values that can be harmonised in every cohort."""
    _, dataset = training_of(inputs)
    usable = np.ones(len(genes), dtype=bool)
    for name in {cohort.dataset for cohort in inputs.spec.cohorts} - {dataset.name}:
        theirs = inputs.datasets[name].expression
        found = moments(theirs.to_numpy())[theirs.columns.get_indexer(genes)]
        usable &= found.count >= (1 - MAX_MISSING_SHARE) * len(theirs)
        usable &= (found.variance > 0) | (len(theirs) < MIN_TO_MAP)
    return usable


def usable_expression(inputs: Inputs, lines: pd.Index) -> tuple[pd.DataFrame, list[str]]:
    """The lines' shared genes, less those that are constant or often missing, with notes on what was done."""
    _, dataset = training_of(inputs)
    expression = take(dataset.expression, lines, shared_genes(inputs))
    usable, notes = usable_genes(inputs, expression, "their gene's mean in each fold's training part")
    if usable.all():
        return expression, notes
    genes = expression.columns[usable]
    del expression  # so that two copies are never held
    return take(dataset.expression, lines, genes), notes


def usable_genes(inputs: Inputs, expression: pd.DataFrame, filled_with: str) -> tuple[np.ndarray, list[str]]:
    """Flag the genes of the training `expression` that can be used, with notes. `filled_with` words what gaps get."""
    lines, genes = expression.index, expression.columns
    spread = moments(expression.to_numpy())
    usable = (spread.variance > 0) & (spread.count >= (1 - MAX_MISSING_SHARE) * len(lines))
    usable &= usable_in_cohorts(inputs, genes)
    reason = f"are constant in a dataset of the run, or missing in over {MAX_MISSING_SHARE:.0%} of its samples"
    if usable.sum() < MIN_GENES:
        message = f"Only {usable.sum()} genes are usable, and {MIN_GENES} are needed: the others {reason}."
        raise UserError(message, field="train.dataset")
    notes = [] if usable.all() else [f"{(~usable).sum():,} genes were left out because they {reason}."]
    if gaps := int((len(lines) - spread.count[usable]).sum()):
        notes.append(f"{gaps:,} missing expression values were set to {filled_with}.")
    return usable, notes


def load_panel(inputs: Inputs, *, folds: int = 5) -> Panel:
    """Return the training lines with their usable genes, dealt into so many `folds`."""
    outline = check_panel(inputs, folds=folds)
    return build_panel(inputs, outline.units, outline.response, folds)


def build_panel(inputs: Inputs, units: Units, response: Response, folds: int) -> Panel:
    """Read the expression of the `units`, whose `response` has one value for each, and deal them into `folds`."""
    profiles, notes = usable_expression(inputs, units.numbers.index)
    values, drawn = response.values.to_numpy(), outer_folds(inputs, units, folds)
    return Panel(units.mean(profiles), values, drawn, units, profiles, response.drug, response.label, notes)
