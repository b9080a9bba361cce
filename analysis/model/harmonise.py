"""Map a cohort onto the training data, which never changes. No outcome is read here."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.fingerprints import fingerprints, probe_genes, recognise
from analysis.data.selection import as_text, kept_samples, select_samples
from analysis.spec import Selection
from analysis.stats.combat import batch_adjustments
from analysis.stats.matrices import BLOCK_VALUES, Moments, by_row, fill_gaps, moments, sorted_ranks, take

Harmonisation = Literal["combat", "joint-combat", "quantile", "none"]
Standardisation = Literal["z-score", "centre", "none"]  # for a marker without training data
MappedBy = Literal[Harmonisation, Standardisation, "same scale", "stored", "too few"]

BY_GENE = ("combat", "joint-combat", "z-score", "centre")
MIN_TO_MAP = 10
JOINT_VARIANCE_FLOOR = 0.001  # oncoPredict leaves flatter genes out of ComBat


@dataclass(frozen=True)
class Reference:
    """What a model keeps of its training expression, so that later cohorts can be mapped onto it."""

    method: Harmonisation | Standardisation
    genes: pd.DataFrame  # by gene: count, mean, variance
    quantiles: np.ndarray  # the mean of the sorted training samples
    landmarks: pd.DataFrame  # fingerprints: a dataset that holds training samples is on their scale already
    batch_column: str | None = None  # names the studies of a dataset that has it, in place of the design

    @classmethod
    def of(cls, training: pd.DataFrame, method: Harmonisation, batch_column: str | None = None) -> "Reference":
        """Summarise `training` (samples × genes, gaps allowed)."""
        values = training.to_numpy()
        spread = moments(values)
        blocks = map(by_row, np.array_split(values, values.size // BLOCK_VALUES + 1))
        total = np.sum([np.sort(fill_gaps(block, spread.mean), axis=1).sum(axis=0) for block in blocks], axis=0)
        genes = pd.DataFrame(vars(spread), index=training.columns, dtype=float)
        return cls(method, genes, total / len(values), fingerprints([training], probe_genes(training)), batch_column)

    @classmethod
    def standard(cls, genes: pd.Index, method: Standardisation) -> "Reference":
        """Return the reference of a model without training data: mean 0 and variance 1 for each of the `genes`."""
        unit = pd.DataFrame({"count": 0.0, "mean": 0.0, "variance": 1.0}, index=genes)
        return cls(method, unit, np.zeros(1), pd.DataFrame())

    def moments(self, genes: pd.Index) -> Moments:
        """Return the training count, mean and variance of the `genes`."""
        return Moments(*self.genes.loc[genes, ["count", "mean", "variance"]].to_numpy().T)

    @property
    def sd(self) -> pd.Series:
        """Each gene's standard deviation in training."""
        return np.sqrt(self.genes["variance"])


@dataclass(frozen=True)
class Harmonised:
    """Selected samples on the training scale. Whatever was not measured stands at its training mean."""

    expression: pd.DataFrame
    measured: pd.Index  # the genes that have values of their own, in at least one study
    with_gaps: pd.Index  # the genes that some sample may lack
    how: MappedBy
    mapping: pd.DataFrame | None = None  # by gene: scale, shift; None also if several studies were mapped
    unmapped: pd.Index = field(default_factory=lambda: pd.Index([]))  # samples of a study too small to map
    partly_measured: pd.Index = field(default_factory=lambda: pd.Index([]))  # genes that some of the studies lack
    studies: int = 1


def quantile_normalise(values: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return `values` (samples × genes) with each row given the distribution of `target`.

    The numbers are those of `preprocessCore::normalize.quantiles.use.target`.
    """
    target = np.sort(target[~np.isnan(target)])
    places, normalised = np.arange(len(target), dtype=float), np.full(values.shape, np.nan)
    for sample, result in zip(values, normalised, strict=True):
        order, ranks = sorted_ranks(sample)
        present = int(np.count_nonzero(~np.isnan(sample)))  # missing values sort last
        position = (ranks[:present] - 1) * ((len(target) - 1) / max(present - 1, 1))
        result[order[:present]] = np.interp(position, places, target)
    return normalised


def joint_variance(first: Moments, second: Moments) -> np.ndarray:
    """Each gene's variance over two batches put together."""
    total = first.count + second.count
    between = first.count * second.count / total * (first.mean - second.mean) ** 2
    return ((first.count - 1) * first.variance + (second.count - 1) * second.variance + between) / (total - 1)


def fit_mapping(reference: Reference, batch: pd.DataFrame) -> pd.DataFrame:
    """Return the `scale` and `shift` that put each varying gene of `batch` (samples × genes) on the reference."""
    genes = reference.genes.index.intersection(batch.columns, sort=False)
    training, cohort = reference.moments(genes), moments(batch.to_numpy())[batch.columns.get_indexer(genes)]
    usable = (training.variance > 0) & (cohort.variance > 0)
    if reference.method in ("z-score", "centre"):
        scale = 1 / np.sqrt(cohort.variance[usable]) if reference.method == "z-score" else 1.0
        return pd.DataFrame({"scale": scale, "shift": -scale * cohort.mean[usable]}, index=genes[usable])
    if reference.method == "joint-combat":
        usable &= joint_variance(training, cohort) > JOINT_VARIANCE_FLOOR
    anchor = None if reference.method == "joint-combat" else 0
    there, here = batch_adjustments([training[usable], cohort[usable]], anchor)
    # Without a reference batch ComBat moves the training data too; undoing that move leaves the model valid.
    mapping = {"scale": here.scale / there.scale, "shift": (here.shift - there.shift) / there.scale}
    return pd.DataFrame(mapping, index=genes[usable])


def harmonise(
    reference: Reference,
    dataset: Dataset,
    selection: Selection,
    *,
    genes: pd.Index | None = None,
    stored: pd.DataFrame | None = None,
    whole: bool = False,
) -> Harmonised:
    """Return the selected samples and the wanted `genes` on the reference's scale.

    Each study is mapped on its own, less its excluded samples, and only then is the selection cut out; with `whole`,
    the other samples of its studies stay. A `stored` mapping is used in place of a new one.
    """
    genes = reference.genes.index if genes is None else genes
    kept, chosen = kept_samples(dataset, selection), select_samples(dataset, selection)
    if stored is not None:
        return _harmonise_batch(reference, dataset.expression, chosen, chosen, genes, "stored", stored)
    trained_on = kept[recognise(reference.landmarks, dataset.expression, kept) >= 0]
    parts = []
    for batch in batches(reference, dataset, kept, trained_on):
        if batch.isin(chosen).any():
            how: MappedBy = "same scale" if batch.isin(trained_on).any() else reference.method
            wanted = batch if whole else batch[batch.isin(chosen)]
            parts.append(_harmonise_batch(reference, dataset.expression, batch, wanted, genes, how))
    if len(parts) == 1:
        return parts[0]
    expression = pd.concat([part.expression for part in parts])
    has_gene = np.array([genes.isin(part.measured) for part in parts])
    return Harmonised(
        expression.loc[kept[kept.isin(expression.index)]],
        genes[has_gene.any(axis=0)],
        genes[np.any([genes.isin(part.with_gaps) for part in parts], axis=0)],
        min((part.how for part in parts), key=lambda how: (how == "too few", how == "same scale")),
        unmapped=pd.Index(np.concatenate([part.unmapped for part in parts])),
        partly_measured=genes[has_gene.any(axis=0) & ~has_gene.all(axis=0)],
        studies=len(parts),
    )


def batches(reference: Reference, dataset: Dataset, samples: pd.Index, apart: Sequence[str] = ()) -> list[pd.Index]:
    """Split `samples` into the studies that are each mapped on their own.

    Those too small for that are put together, unless they hold one of the samples `apart`.
    """
    if reference.batch_column in dataset.samples:
        names = as_text(dataset.samples.loc[samples, reference.batch_column]).fillna("").to_numpy()
    else:
        names = dataset.design.studies(dataset.samples.loc[samples]).to_numpy()
    codes = pd.factorize(names)[0]
    alone = (np.bincount(codes) >= MIN_TO_MAP) | (np.bincount(codes, samples.isin(apart)) > 0)
    codes = np.where(alone[codes], codes, -1)
    return [samples[codes == code] for code in pd.unique(codes)]


def _harmonise_batch(
    reference: Reference,
    expression: pd.DataFrame,
    batch: pd.Index,
    chosen: pd.Index,
    genes: pd.Index,
    how: MappedBy,
    mapping: pd.DataFrame | None = None,
) -> Harmonised:
    shared = reference.genes.index.intersection(expression.columns, sort=False)
    wanted = genes[genes.isin(shared)]
    too_few = how in BY_GENE and len(batch) < MIN_TO_MAP
    if too_few and how.endswith("combat"):
        how = "too few"
    elif how in BY_GENE:
        mapping = fit_mapping(reference, take(expression, batch, shared))

    if mapping is not None:
        values = mapped(expression, chosen, mapping[mapping.index.isin(wanted)])
    elif how in ("quantile", "too few"):
        raw, columns = take(expression, chosen, shared).to_numpy(), shared.get_indexer(wanted)
        values = pd.DataFrame(quantile_normalise(raw, reference.quantiles)[:, columns], index=chosen, columns=wanted)
    else:
        values = take(expression, chosen, wanted)
    gaps = np.isnan(values.to_numpy())
    measured, with_gaps = values.columns[~gaps.all(axis=0)], genes[~genes.isin(values.columns[~gaps.any(axis=0)])]
    unmapped = chosen if too_few else chosen[:0]
    return Harmonised(_complete(reference, values, genes), measured, with_gaps, how, mapping, unmapped)


def mapped(expression: pd.DataFrame, samples: pd.Index, mapping: pd.DataFrame) -> pd.DataFrame:
    """Return the `samples` and the mapping's genes, scaled and shifted."""
    values = take(expression, samples, mapping.index).to_numpy()
    values *= mapping["scale"].to_numpy()
    values += mapping["shift"].to_numpy()
    return pd.DataFrame(values, index=samples, columns=mapping.index, copy=False)


def _complete(reference: Reference, values: pd.DataFrame, genes: pd.Index) -> pd.DataFrame:
    filled = fill_gaps(values.reindex(columns=genes, copy=False).to_numpy(), reference.moments(genes).mean)
    return pd.DataFrame(filled, index=values.index, columns=genes, copy=False)
