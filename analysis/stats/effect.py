"""An estimate with its uncertainty, and the base of every record of figures."""

from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict

Verdict = Literal["supported", "inconclusive", "opposite"]
Z95 = 1.959963984540054

Kind = TypeVar("Kind", bound="Figures")


class Figures(BaseModel):
    """A typed record of figures. It is stored as JSON, so a figure that could not be computed is None, never NaN."""

    # A stored record is loaded before its kind is known, so it keeps every field until `read_as` names the kind.
    model_config = ConfigDict(frozen=True, extra="allow")

    def read_as(self, kind: type[Kind]) -> Kind:
        """Return this record as the subclass `kind`, which is how a method's sections get their typed figures."""
        return self if isinstance(self, kind) else kind.model_validate(self.model_dump())


class Effect(BaseModel):
    """A named estimate with its 95% interval. The numbers are None where they could not be estimated.

    Every effect is of the score turned towards sensitive. A right model thus has a hazard ratio below 1, an odds ratio
    above 1, an AUC above 0.5 and a positive correlation.
    """

    model_config = ConfigDict(frozen=True)

    metric: str  # in words: "Pearson r", "AUC", "Hazard ratio"
    value: float | None = None
    low: float | None = None
    high: float | None = None
    verdict: Verdict = "inconclusive"
    standard_error: float | None = None  # on the scale of the test: the logarithm of a ratio, or Fisher's z
    p: float | None = None  # two-sided
    n: int | None = None


def chance_of(metric: str) -> float:
    """Return the value that an effect of this name has when the marker tells nothing."""
    return 0.5 if metric.startswith(("AUC", "Concordance")) else 1.0 if metric.endswith(" ratio") else 0.0
