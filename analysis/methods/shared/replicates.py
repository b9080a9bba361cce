"""Units that no single dataset's design can know: a line in two datasets, and a class that is one line in replicate."""

import numpy as np
import pandas as pd

from analysis.data.detection.twins import bears_out, measure_likeness, twin_numbers
from analysis.data.detection.units import join_samples
from analysis.wording import listed

MAX_REPLICATES = 6  # a class with more units than this in one study is taken to hold different lines
# Between the classes of independent samples, the typical gene differs about as much as chance allows: a ratio of 1.
MAX_INFLATION = 2.0


def join_across_datasets(samples: pd.DataFrame, expression: pd.DataFrame) -> np.ndarray:
    """Make one unit of the samples of different datasets that are the same line or patient. No class is read.

    `samples` has own_name, dataset, study and unit, and `expression` the same rows. Returns each sample's new unit.
    Equal names count only where expression bears them out.
    """
    if samples["dataset"].nunique() == 1 or not (likeness := measure_likeness(expression, samples["study"])):
        return samples["unit"].to_numpy()
    names = samples["own_name"].astype(str).str.casefold().str.replace(r"[\W_]", "", regex=True)
    keys = [pd.Series(twin_numbers(likeness)), *[names] * bears_out(likeness, names)]
    across = [key.where(samples["dataset"].groupby(key).transform("nunique") > 1) for key in keys]
    return join_samples([samples["unit"], *across])


def join_within_classes(samples: pd.DataFrame, expression: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
    """Make one unit of each class in a small study whose classes differ throughout the genome.

    That is how a parental and a derived line look, each in replicate. Such a study is one comparison, however many
    arrays it has. `samples` has study, unit and the class `other`. Returns each sample's new unit, and a note if any
    were joined.
    """
    units, samples = samples["unit"], samples.dropna(subset="other")
    pairs = [
        name
        for name, own in samples.groupby("study", sort=False)
        if _is_one_pair(expression.iloc[own.index].groupby([own["other"].to_numpy(), own["unit"].to_numpy()]).mean())
    ]
    if not pairs:
        return units.to_numpy(), []
    key = samples[samples["study"].isin(pairs)].groupby(["study", "other"]).ngroup().reindex(units.index)
    note = (
        f"In {listed(pairs)}, the few samples of each class are far more alike than the two classes are, as replicates "
        "of one line would be. Each such study counts as one comparison."
    )
    return join_samples([units, key]), [note]


def _is_one_pair(units: pd.DataFrame) -> bool:
    """Whether the median F of the genes between the classes is inflated. `units` is indexed by class and unit."""
    from scipy.special import fdtri

    classes = units.groupby(level=0)
    sizes = classes.size().to_numpy()
    if len(sizes) < 2 or not 1 < sizes.max() <= MAX_REPLICATES:
        return False
    within = ((units - classes.transform("mean")) ** 2).sum().to_numpy() / (len(units) - 2)
    between = np.diff(classes.mean().to_numpy(), axis=0)[0] ** 2 / (1 / sizes).sum()
    ratios = between / np.maximum(within, 1e-12)
    return bool(np.nanmedian(ratios) > MAX_INFLATION * fdtri(1, len(units) - 2, 0.5))
