"""Human genes and the other names they go by."""

from functools import cache

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from knowledge import DATA


@cache
def gene_table() -> pd.DataFrame:
    """One row per approved gene. It is shared between callers: do not change it.

    `symbol`, `name`, `entrez` and `ensembl` are text (the last two may be None), and `protein_coding` is a flag.
    `previous`, `aliases` and `other_ensembl` (ids on alternative haplotypes) hold lists. A previous symbol or an
    alias may belong to several genes, or be another gene's current symbol.
    """
    return pd.read_parquet(DATA / "genes.parquet")


def gene_column(name: str) -> pa.Array:
    """One column of `gene_table`, for a tenth of the time that the whole table takes."""
    with pq.ParquetFile(DATA / "genes.parquet") as file:
        return file.read([name], use_threads=False)[name].combine_chunks()
