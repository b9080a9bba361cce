"""What an elastic net learns from."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from analysis.stats.elastic_net.losses import BLOCK, Loss, deviances
from analysis.stats.risk_sets import RiskSets
from analysis.stats.strata import stratum_codes

Family = Literal["gaussian", "logistic", "cox"]


@dataclass(frozen=True)
class Observations:
    """One value for each sample, without gaps. Each stratum has its own intercept or baseline hazard."""

    family: Family
    y: np.ndarray  # the response, the class as 0 or 1, or the event as 0 or 1
    time: np.ndarray | None = None  # for "cox"; ties and zeros are allowed
    strata: np.ndarray | None = None

    def __getitem__(self, rows: np.ndarray) -> "Observations":
        time, strata = (None if values is None else values[rows] for values in (self.time, self.strata))
        return Observations(self.family, self.y[rows], time, strata)

    def arranged(self) -> tuple[np.ndarray, Loss]:
        """Return the order of the samples by stratum and falling time, and their loss in that order."""
        count = len(self.y)
        deaths = np.zeros(count)
        if self.time is None:
            codes = stratum_codes(self.strata, count)
            order, bounds = np.argsort(codes, kind="stable"), np.append(0, np.cumsum(np.bincount(codes)))
        else:
            risk_sets = RiskSets(self.time, self.y, self.strata)
            order, bounds = risk_sets.order, risk_sets.bounds
            deaths += np.bincount(risk_sets.through - 1, minlength=count)
        family, y = get_args(Family).index(self.family), self.y[order].astype(float)
        return order, Loss(family, y, bounds, deaths, np.zeros(len(bounds) - 1), *np.zeros((4, count + -count % BLOCK)))

    def deviance(self, predictors: np.ndarray) -> np.ndarray:
        """Return the deviance of each column of `predictors` (samples × models), with the best intercepts."""
        order, loss = self.arranged()
        return deviances(loss, np.ascontiguousarray(predictors[order].T))
