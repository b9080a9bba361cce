"""Which patients of a cohort are also in another, whatever they are called there and however they were normalised.

Results outlive their datasets, so each keeps a coarse profile of its patients to be compared later.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from analysis.stats.likeness import cosine_by_chance, nearest_direction, whitening
from analysis.stats.matrices import mid_ranks, take, z_scores
from analysis.tables import Tables

PROFILE_GENES = 1500
MIN_SHARED_GENES = 20
MAX_COMPARED_GENES = 500
STEPS_PER_SD = 16
CHANCE_OF_MISTAKE = 1e-3  # that any two patients of two cohorts are so alike by chance
MIN_LIKENESS = 0.7  # tumours of one type are more alike than chance


@dataclass(frozen=True)
class Profiles:
    """One cohort's samples, and their ranks within their study for some genes."""

    # sample, unit, study, source (the dataset), and first (the place there of the unit's first sample)
    samples: pd.DataFrame
    values: pd.DataFrame

    def of_units(self, units: pd.Series) -> "Profiles":
        """Return the samples of these units."""
        chosen = self.samples["unit"].isin(units).to_numpy()
        return Profiles(self.samples[chosen], self.values[chosen])


def profile_tables(dataset: Dataset, cohort: str, samples: pd.DataFrame, all_units: pd.Series) -> Tables:
    """Return the tables that `read_profiles` reads.

    `samples` holds the cohort's `unit` and `study` by sample, and `all_units` the unit of every sample of the dataset.
    """
    # Genes are chosen by a hash of their names, so that two datasets choose the same among those that they share.
    genes = pd.Index(sorted(dataset.expression.columns, key=lambda gene: zlib.crc32(gene.encode()))[:PROFILE_GENES])
    studies = dataset.design.studies(dataset.samples)
    profiles: dict[str, np.ndarray] = {}
    for study in studies[samples.index].unique():
        peers = studies.index[studies == study]
        standard = z_scores(mid_ranks(take(dataset.expression, peers, genes).to_numpy().T).T)
        profiles |= dict(zip(peers, (standard * STEPS_PER_SD).round().clip(-127, 127).astype(np.int8), strict=True))
    table = samples.assign(
        cohort=cohort,
        source=dataset.checksum or dataset.name,
        first=pd.Series(range(len(all_units)), all_units.index).groupby(all_units).transform("min"),
        profile=[profiles[sample].tobytes() for sample in samples.index],
    )
    return {
        "_profiles": table.reset_index(names="sample"),
        "_profile_genes": pd.DataFrame({"cohort": cohort, "gene": genes}),
    }


def read_profiles(tables: Tables, cohort: str) -> Profiles | None:
    """Return a cohort's stored profiles, or None if it has none."""
    if "_profiles" not in tables or (samples := tables["_profiles"].query("cohort == @cohort")).empty:
        return None
    genes = tables["_profile_genes"].query("cohort == @cohort")["gene"]
    values = np.frombuffer(b"".join(samples["profile"]), np.int8).reshape(len(samples), len(genes))
    return Profiles(samples.drop(columns="profile"), pd.DataFrame(values, columns=genes))


def repeated_units(cohort: Profiles, earlier: Sequence[Profiles]) -> set[int]:
    """Return the units of `cohort` that any of the `earlier` cohorts holds too."""
    ours, repeated = cohort.samples, np.zeros(len(cohort.samples), dtype=bool)
    for other in earlier:
        if other.samples.empty:
            continue
        if ours["source"].iloc[0] == other.samples["source"].iloc[0]:
            repeated |= (
                ours["sample"].isin(other.samples["sample"]) | ours["first"].isin(other.samples["first"])
            ).values
        else:
            repeated |= _look_alike(cohort.values, other.values)
    return set(ours["unit"][repeated])


def _look_alike(ours: pd.DataFrame, theirs: pd.DataFrame) -> np.ndarray:
    """Which of our rows point the same way as one of theirs, once what many genes share is weighted down."""
    genes = ours.columns[ours.any()].intersection(theirs.columns[theirs.any()], sort=False)[:MAX_COMPARED_GENES]
    if len(genes) < MIN_SHARED_GENES:
        return np.zeros(len(ours), dtype=bool)
    both = np.vstack([ours[genes], theirs[genes]]) / STEPS_PER_SD
    both = both @ whitening(both)[0]
    _, likeness = nearest_direction(both[: len(ours)], both[len(ours) :])
    return likeness > max(cosine_by_chance(CHANCE_OF_MISTAKE, len(ours) * len(theirs), len(genes)), MIN_LIKENESS)
