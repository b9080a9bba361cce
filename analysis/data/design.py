"""Who and what a dataset measured: its units, strata, arm, endpoints and sample type."""

from typing import Literal

import pandas as pd
from pydantic import BaseModel, ConfigDict

from analysis.data.columns import known_text
from analysis.data.endpoints import Responders, Survival

UNKNOWN = "unknown"
# How samples were found to share a unit. "name" is a replicate suffix, and "row" a shared row of a table.
UnitSign = Literal["column", "barcode", "row", "name", "expression"]


class Design(BaseModel):
    """Settled at import and corrected by the owner. Its methods take a dataset's sample table, or some of its rows."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    shared_units: dict[str, str] = {}  # sample -> its unit; any other sample is a unit of its own
    unit_signs: tuple[UnitSign, ...] = ()
    unit_column: str | None = None
    detects_units: bool = True  # False once the owner has said that the unit column alone, or nothing, tells
    study: str | None = None
    batch: str | None = None
    tissue: str | None = None  # or cancer type
    arm: str | None = None
    label: str | None = None  # a column of two classes to learn from
    sample_type: str | None = None  # None also where TCGA's barcodes tell
    normal_values: tuple[str, ...] = ()  # of that column
    normal_samples: tuple[str, ...] = ()
    survival: tuple[Survival, ...] = ()  # the first is the default
    responses: tuple[Responders, ...] = ()

    def units(self, samples: pd.DataFrame) -> pd.Series:
        """Each sample's line or patient. These are names of samples or patients, so keep them out of results."""
        return pd.Series([self.shared_units.get(name, name) for name in samples.index], samples.index, dtype=object)

    def studies(self, samples: pd.DataFrame) -> pd.Series:
        """Each sample's study or, without one, its batch: what is mapped separately. All "" if there is neither."""
        return _groups(samples, self.study or self.batch)

    def tissues(self, samples: pd.DataFrame) -> pd.Series:
        """Each sample's tissue or cancer type. All "" if that is not known."""
        return _groups(samples, self.tissue)

    def strata(self, samples: pd.DataFrame) -> pd.Series:
        """Each sample's study, batch and tissue as one label: the samples that it may be compared with."""
        return _groups(samples, *self.strata_columns)

    @property
    def strata_columns(self) -> list[str]:
        """The columns of study, batch and tissue that are set."""
        return list(dict.fromkeys(filter(None, (self.study, self.batch, self.tissue))))

    def is_normal(self, samples: pd.DataFrame) -> pd.Series:
        """True for normal tissue, which takes no part in a patient's outcome."""
        return pd.Series(samples.index.isin(self.normal_samples), samples.index)

    def survival_in(self, column: str) -> Survival | None:
        """The endpoint whose times stand in this column."""
        own = (endpoint for endpoint in self.survival if endpoint.time == column)
        second = (endpoint for endpoint in self.survival if endpoint.censored_time == column)
        return next(own, None) or next(second, None)

    def response_in(self, column: str) -> Responders | None:
        """The endpoint whose response classes stand in this column."""
        return next((endpoint for endpoint in self.responses if endpoint.column == column), None)


def _groups(samples: pd.DataFrame, *columns: str | None) -> pd.Series:
    labels = [known_text(samples[column]).fillna(UNKNOWN) for column in columns if column]
    if not labels:
        return pd.Series("", samples.index, dtype=object)
    return pd.Series([", ".join(parts) for parts in zip(*labels, strict=True)], samples.index, dtype=object)
