"""A model is frozen, and has one way to score a cohort."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from pydantic import Field

from analysis.data.dataset import Dataset
from analysis.data.fingerprints import PROBE_GENES
from analysis.data.grouping import dataset_units
from analysis.data.selection import select_samples
from analysis.errors import UserError
from analysis.fields import Strict
from analysis.model.harmonise import Harmonised, Reference, Standardisation, batches, harmonise
from analysis.model.options import CutoffRule, ModelOptions
from analysis.model.scale import Scale
from analysis.model.scorers import Detailed, Ranking, Scorer
from analysis.model.seen import Seen
from analysis.model.stored_mapping import StoredMapping
from analysis.spec import Selection
from analysis.stats.cutoffs import valley_or_median
from analysis.stats.effect import Effect, Figures, Verdict
from analysis.stats.matrices import take
from analysis.tables import Tables
from analysis.wording import listed

MAX_MISSING_WEIGHT = 0.3


class About(Figures):
    """Where a model comes from, for whoever imports its file."""

    method: str = ""
    name: str = ""
    training: str = ""
    simulated: bool = False
    held_out: Effect | None = None


class ShuffleTest(Strict):
    """A method's own test of the patients on whom it selected. It holds wherever the model meets just them again."""

    patients: int
    correlation: float = Field(description="Of their held-out scores with their times; positive is right")
    p: float
    verdict: Verdict


@dataclass(frozen=True)
class Scored:
    """A cohort's scores, with what became of its samples and genes on the way."""

    samples: pd.DataFrame  # by sample: score, and basis ("external", "held out" or "in sample")
    harmonised: Harmonised
    seen_row: np.ndarray  # each sample's row in `Seen`, or −1
    missing_genes: pd.Index
    missing_weight: float
    unscored: int  # samples left out for lacking too many of the genes
    peers: pd.Series  # the scores of all mapped samples of the selection's studies, whether selected or not


@dataclass(frozen=True)
class Training:
    """What a trained model remembers: the scale of its data, its cutoff, and whose outcomes it saw."""

    reference: Reference
    cutoff: float  # from the training predictions
    seen: Seen
    shuffle_test: ShuffleTest | None = None
    sensitive_share: float = 0.5  # of the training samples, at that cutoff


@dataclass(frozen=True)
class Given:
    """What stands in for the training record of a marker that was given."""

    standardise: Standardisation = "z-score"  # within each study
    chosen_on: Seen | None = None  # the samples whose outcomes suggested the marker
    other_genes: Sequence[str] = ()  # for controls to draw from; never stored


@dataclass(frozen=True)
class Model:
    """A scorer, and how cohorts are cut into marker groups. A marker that was given has no `training`."""

    scorer: Scorer
    scale: Scale
    training: Training | None = None
    cutoff_rule: CutoffRule = "auto"
    smallest_group: float = 0.2
    mappings: Mapping[str, StoredMapping] = field(default_factory=dict)  # by cohort name
    about: About = field(default_factory=About)
    given: Given = Given()  # read only without `training`

    @property
    def reference(self) -> Reference:
        """The scale onto which cohorts are mapped: that of the training data, or else z-scores."""
        if self.training:
            return self.training.reference
        genes = self.genes.union(pd.Index(self.given.other_genes), sort=False)
        return Reference.standard(genes, self.given.standardise)

    @property
    def seen(self) -> Seen | None:
        """The samples whose outcomes shaped the model."""
        return self.training.seen if self.training else self.given.chosen_on

    @property
    def max_missing_weight(self) -> float:
        """The share of the weight that a cohort may lack: more for a given set, which is seldom measured whole."""
        return MAX_MISSING_WEIGHT if self.training else 0.5

    @property
    def genes(self) -> pd.Index:
        """The genes that the scorer reads, in its order."""
        return self.scorer.weights.index

    def gene_weights(self) -> pd.Series:
        """The change in score for one training SD of each gene, heaviest first."""
        weights = self.scorer.weights * self.reference.sd[self.genes].to_numpy()
        return weights.iloc[np.argsort(-weights.abs().to_numpy(), kind="stable")]

    def check_coverage(self, measured: pd.Index, name: str, field: str | None = None) -> float:
        """Return the share of the model's weight on genes that are not `measured`, and refuse past the limit.

        `name` is the dataset's, and `field` its place in the spec, for the message.
        """
        weights = self.gene_weights().abs()
        missing = weights[~weights.index.isin(measured)]
        share = float(missing.sum() / weights.sum()) if weights.sum() else 0.0
        if share > self.max_missing_weight:
            advice = (
                "For an assay of few genes, make a gene panel on the run's Assay tab (max_genes), and measure those."
                if self.training
                else "Check their spelling, or leave them out. A lone sample needs ssGSEA or a stored mapping."
            )
            raise UserError(
                f"'{name}' has no usable values for {len(missing):,} of the model's {len(weights):,} genes "
                f"({listed(missing.index, 4)}). They carry {share:.0%} of its weight, and the limit is "
                f"{self.max_missing_weight:.0%}. {advice}",
                field=field,
            )
        return share

    def stored_mapping(self, name: str) -> StoredMapping:
        """Return the mapping stored for the cohort called `name`, or refuse."""
        if name not in self.mappings:
            known = f"It has: {listed(self.mappings)}." if self.mappings else "It has none."
            raise UserError(f"The model stores no mapping called '{name}'. {known}", field="options.reuse")
        return self.mappings[name]

    def score(
        self,
        dataset: Dataset,
        selection: Selection,
        *,
        reuse: str | None = None,
        also: Iterable[str] = (),
        field: str = "",
    ) -> Scored:
        """Harmonise and score the `selection` of a dataset. Samples that the model saw get their held-out scores.

        `reuse` names a stored mapping, `also` further training genes to harmonise, and `field` the selection's place in
        the spec.
        """
        place = f"{field}.dataset" if field else None
        self.check_coverage(dataset.expression.columns, dataset.name, place)
        chosen, stored = select_samples(dataset, selection, field), None
        if reuse and not (mapping := self.stored_mapping(reuse)).genes.empty:
            mapping.check(self.reference, dataset.expression, chosen, "options.reuse")
            stored = mapping.genes
        genes = pd.Index([*self.genes, *also]).unique()
        harmonised = harmonise(self.reference, dataset, selection, genes=genes, stored=stored, whole=True)
        self.check_coverage(harmonised.measured, dataset.name, place)
        samples = harmonised.expression.index
        row, held_out = self._recognise(dataset, selection, samples)
        usable = ~np.isnan(held_out) | self._covered(dataset, harmonised)
        if not (kept := usable & samples.isin(chosen)).any():
            message = f"Every sample chosen from '{dataset.name}' lacks values for over {self.max_missing_weight:.0%}"
            raise UserError(f"{message} of the model's gene weights.", field=place)
        if isinstance(self.scorer, Ranking):
            scores = self.scorer.score_profiles(dataset.expression.loc[samples], [self.scorer.weights])[0]
        else:
            scores = self.scorer.score(harmonised.expression.iloc[:, : len(self.genes)])
        basis = np.select([row < 0, np.isnan(held_out)], ["external", "in sample"], "held out")
        table = pd.DataFrame({"score": np.where(np.isnan(held_out), scores, held_out), "basis": basis}, index=samples)
        missing = self.genes[~self.genes.isin(harmonised.measured) | self.genes.isin(harmonised.partly_measured)]
        weights = self.gene_weights().abs()
        return Scored(
            table[kept],
            harmonised if kept.all() else replace(harmonised, expression=harmonised.expression[kept]),
            row[kept],
            missing,
            missing_weight=float(weights[missing].sum() / weights.sum()) if weights.sum() else 0.0,
            unscored=len(chosen) - int(kept.sum()),
            peers=table["score"][usable & ~samples.isin(harmonised.unmapped)],
        )

    def with_shuffle_test(self, test: ShuffleTest) -> "Model":
        """Return a copy of this trained model that remembers the permutation test of its own patients."""
        return replace(self, training=self.training and replace(self.training, shuffle_test=test))

    def _recognise(self, dataset: Dataset, selection: Selection, samples: pd.Index) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's row in `Seen` or −1, and its held-out score or NaN."""
        if self.seen is None:
            return np.full(len(samples), -1), np.full(len(samples), np.nan)
        parts = batches(self.reference, dataset, dataset.expression.index)
        rows = pd.Series(self.seen.rows(dataset.expression, parts, dataset.expression.index))
        # Another sample of a line or patient that the model saw is no more external than that one.
        of_unit = rows.groupby(dataset_units(dataset, selection)[0].to_numpy()).transform("max")
        row = rows.where(rows >= 0, of_unit).to_numpy()[dataset.expression.index.get_indexer(samples)]
        return row, np.append(self.seen.held_out, np.nan)[row]

    def _covered(self, dataset: Dataset, harmonised: Harmonised) -> np.ndarray:
        """Which samples have values for enough of the model's weight. The others would get the training mean."""
        weights = self.gene_weights().abs()
        measured = weights[weights.index.isin(harmonised.measured)]
        partial = measured[measured.index.isin(harmonised.with_gaps)]
        absent = np.isnan(take(dataset.expression, harmonised.expression.index, partial.index).to_numpy())
        present = measured.sum() - np.einsum("sg,g->s", absent, partial.to_numpy())
        return present >= (1 - self.max_missing_weight) * weights.sum()

    def detail_tables(self, scored: Scored, cohort: str) -> Tables:
        """Return what a `Detailed` scorer adds about the scored samples, marked with the cohort's name."""
        if not isinstance(self.scorer, Detailed):
            return {}
        tables = self.scorer.details(scored.harmonised.expression.iloc[:, : len(self.genes)], scored.seen_row)
        return {name: table.assign(cohort=cohort) for name, table in tables.items()}


def training_cut(fitted: np.ndarray, scale: Scale, cutoff: float | None = None) -> tuple[float, float]:
    """Return the cutoff of the training samples' scores, unless one is named, and the share that it calls sensitive."""
    cutoff = valley_or_median(np.asarray(fitted)) if cutoff is None else cutoff
    return cutoff, 0.5 if cutoff == np.median(fitted) else float(np.mean(scale.risk(fitted) <= scale.risk(cutoff)))


def freeze(
    scorer: Scorer,
    *,
    scale: Scale,
    reference: Reference,
    options: ModelOptions,
    fitted: np.ndarray,
    seen: Sequence[tuple[pd.DataFrame, np.ndarray | None]],
    cutoff: float | None = None,
) -> Model:
    """Return the model of a fitted scorer.

    `fitted` are the training samples' scores, which give the cutoff unless one is named. `seen` has one pair for each
    dataset or study whose outcomes were used: its expression as imported, and its held-out scores.
    """
    weights = (scorer.weights * reference.sd[scorer.weights.index].to_numpy()).abs()
    # A dataset that can be scored at all has most of the heaviest genes.
    probes = weights.nlargest(PROBE_GENES).index.union(reference.landmarks.columns, sort=False)
    cutoff, share = training_cut(fitted, scale, cutoff)
    training = Training(reference, cutoff, Seen.of(seen, probes), sensitive_share=share)
    return Model(scorer, scale, training, options.cutoff, options.smallest_group)
