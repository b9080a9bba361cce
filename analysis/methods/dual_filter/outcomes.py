"""The patients' survival in the forms that the clinical filter compares scores with. Both allow for censoring."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.stats.strata import shuffle_within, stratum_codes

TOLERANCE = 1e-9


@dataclass(frozen=True)
class Benefit:
    """How some patients fared, worked out from their outcomes alone. The last axis of each array is the patients."""

    # Log-rank scores: the events expected of a patient in their stratum, less the one seen. High is a long survival.
    # Their product with a model's scores is the numerator of Cox's score test.
    log_rank: np.ndarray
    responded: np.ndarray  # 1 or 0; for a patient censored before the boundary, the chance of outlasting it
    strata: np.ndarray


@dataclass(frozen=True)
class Outcomes:
    """Each patient's time, whether it ended in an event, and their stratum."""

    time: np.ndarray
    event: np.ndarray
    strata: np.ndarray
    responder_after: float | None = None  # None stands for each stratum's median

    @classmethod
    def of(cls, patients: pd.DataFrame, responder_after: float | None) -> "Outcomes":
        """Read a table with one row for each patient: `time`, `event` and `stratum`."""
        strata = stratum_codes(patients["stratum"], len(patients))
        return cls(patients["time"].to_numpy(float), patients["event"].to_numpy(float), strata, responder_after)

    def __len__(self) -> int:
        return len(self.time)

    def shuffles(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Return `count` × patients positions that say whose outcome each patient gets, from their own stratum."""
        return shuffle_within(np.arange(len(self)), self.strata, count, rng)

    def benefit(self, among: np.ndarray | None = None, orders: np.ndarray | None = None) -> Benefit:
        """Return how the patients at positions `among` fared, or all. The others' outcomes are not read.

        With `orders`, as from `shuffles`, the arrays gain a first axis of shuffles.
        """
        among = np.arange(len(self)) if among is None else among
        dealt = among if orders is None else orders[..., among]
        present = np.zeros((*dealt.shape[:-1], len(self)))
        np.put_along_axis(present, self._place[dealt], 1, axis=-1)
        figures = (np.take_along_axis(each, self._place[dealt], axis=-1) for each in self._sorted_figures(present))
        return Benefit(next(figures), next(figures), self.strata[among])

    @cached_property
    def _order(self) -> np.ndarray:
        return np.lexsort((-self.event, self.time, self.strata))

    @cached_property
    def _place(self) -> np.ndarray:
        return np.argsort(self._order)

    @cached_property
    def _bounds(self) -> tuple[np.ndarray, ...]:
        """For each sorted patient: where their stratum and their run of tied times start and end, and the boundary."""
        strata, time = self.strata[self._order], self.time[self._order]
        ties = np.cumsum((np.diff(strata, prepend=-1) != 0) | (np.diff(time, prepend=-np.inf) != 0))
        start, end, tie_start, tie_end = (
            np.searchsorted(key, key, side) for key in (strata, ties) for side in ("left", "right")
        )
        early = np.bincount(strata, time <= (self.responder_after or 0)).astype(int)
        return start, end, tie_start, tie_end, start + early[strata]

    def _sorted_figures(self, present: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Nelson-Aalen and Kaplan-Meier for many subsets at once. `present` marks each subset's sorted patients."""
        start, end, tie_start, tie_end, boundary = self._bounds
        time, event = self.time[self._order], self.event[self._order]
        counted, events = _running(present), present * event
        hazard = _running(events / np.maximum(counted[..., end] - counted[..., tie_start], 1))
        one_by_one = events / np.maximum(counted[..., end] - counted[..., :-1], 1)
        log_survival = _running(np.log(np.maximum(1 - one_by_one, 1e-12)))

        def survival(position: np.ndarray) -> np.ndarray:
            return np.exp(log_survival[..., position] - log_survival[..., start])

        if self.responder_after is None:
            outlasted, share = survival(tie_start) <= 0.5 + TOLERANCE, np.array(0.5)
        else:
            outlasted, share = time > self.responder_after, survival(boundary)
        chance = (1 - event) * np.minimum(share / survival(tie_end), 1)
        return hazard[..., tie_end] - hazard[..., start] - event, np.where(outlasted, 1, chance)


def _running(values: np.ndarray) -> np.ndarray:
    """Running sums along the last axis, beginning with 0."""
    sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    np.cumsum(values, axis=-1, out=sums[..., 1:])
    return sums
