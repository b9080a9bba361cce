"""The bundled interaction networks."""

from functools import cache

import pandas as pd

from analysis.errors import UserError
from knowledge import DATA

NETWORKS = ("STRING", "BioGRID")


@cache
def load_network(name: str) -> pd.DataFrame:
    """One row per pair of genes (source, target, sign, directed), shared between callers. None has a direction."""
    if name not in NETWORKS:
        raise UserError(f"There is no network called '{name}'. Bundled ones: {', '.join(NETWORKS)}.")
    return pd.read_parquet(DATA / f"{name.lower()}.parquet").assign(sign=0, directed=False)
