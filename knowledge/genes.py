"""Human genes and the other names they go by."""

from functools import cache

import pandas as pd

from knowledge import DATA


@cache
def gene_table() -> pd.DataFrame:
    """One row per approved gene. It is shared between callers: do not change it.

    `symbol`, `name`, `entrez` and `ensembl` are text (the last two may be None), and `protein_coding` is a flag.
    `previous`, `aliases` and `other_ensembl` (ids on alternative haplotypes) hold lists. A previous symbol or an
    alias may belong to several genes, or be another gene's current symbol.
    """
    return pd.read_parquet(DATA / "genes.parquet")
