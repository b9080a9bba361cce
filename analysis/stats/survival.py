"""Kaplan-Meier, the log-rank test, Cox regression and concordance, with the numbers of R's `survival`.

They are written on arrays, because a page redraws them as the cutoff moves and a control fits a thousand signatures
at once. With `strata`, samples are compared only within their stratum.
"""

import math
import warnings
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd

from analysis.stats.effect import Z95
from analysis.stats.intervals import two_sided_p
from analysis.stats.pairs import concordant_pairs
from analysis.stats.regression import Fit, maximise, standardise
from analysis.stats.risk_sets import RiskSets
from analysis.stats.strata import Strata, centre_within, stratum_codes, stratum_rows


@dataclass(frozen=True)
class Curve:
    """One row per distinct time. The band is Greenwood's, on the log scale."""

    time: np.ndarray
    at_risk: np.ndarray
    events: np.ndarray
    censored: np.ndarray
    survival: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @property
    def median(self) -> float | None:
        """None if not reached. Where the curve rests at exactly one half, the middle of that stretch."""
        reached, passed = self.time[self.survival <= 0.5 + 1e-9], self.time[self.survival < 0.5 - 1e-9]
        if not len(reached):
            return None
        return float(reached[0] + passed[0]) / 2 if len(passed) else float(reached[0])


def kaplan_meier(time: np.ndarray, event: np.ndarray) -> Curve:
    """Return the survival curve, given each sample's time and whether it ended in an event."""
    times, place, leaving = np.unique(time, return_inverse=True, return_counts=True)
    events = np.bincount(place, event, minlength=len(times))
    at_risk = np.cumsum(leaving[::-1])[::-1]
    survival = np.cumprod(1 - events / at_risk)
    survivors = np.where(at_risk > events, at_risk - events, np.nan)
    margin = np.exp(Z95 * np.sqrt(np.cumsum(events / (at_risk * survivors))))
    return Curve(
        times, at_risk, events, leaving - events, survival, survival / margin, np.minimum(survival * margin, 1)
    )


def log_rank(
    time: np.ndarray, event: np.ndarray, group: np.ndarray, widen: float = 1.0, strata: Strata = None
) -> float:
    """Return the p for the boolean `group` against the rest, or NaN. `widen` multiplies the standard error."""
    excess = variance = 0.0
    for rows in stratum_rows(strata, len(time)):
        both, members = kaplan_meier(time[rows], event[rows]), rows[group[rows]]
        share = (len(members) - np.searchsorted(np.sort(time[members]), both.time)) / both.at_risk
        ties = (both.at_risk - both.events) / np.maximum(both.at_risk - 1, 1)
        variance += np.sum(both.events * share * (1 - share) * ties)
        excess += event[members].sum() - np.sum(both.events * share)
    return two_sided_p(excess / widen / math.sqrt(variance)) if variance > 0 else math.nan


def concordance(time: np.ndarray, event: np.ndarray, risk: np.ndarray, strata: Strata = None) -> float:
    """Return the share of pairs within strata in which the higher risk has the event first; NaN if there is no pair."""
    concordant, pairs = concordant_pairs(time, event, risk, strata)
    return float(concordant.sum() / pairs.sum()) if pairs.any() else math.nan


def proportional_hazards_p(time: np.ndarray, event: np.ndarray, risk: np.ndarray, strata: Strata = None) -> float:
    """Test the Schoenfeld residuals against the events' ranks in time. A small p means that the effect changes."""
    from lifelines import CoxPHFitter
    from lifelines.exceptions import ConvergenceError
    from lifelines.statistics import proportional_hazard_test

    def event_ranks(times: pd.Series, events: pd.Series, _weights: pd.Series) -> pd.Series:
        # The built-in "rank" counts on through one stratum after another, which is no order in time.
        return times.where(events).rank(method="first")

    frame = pd.DataFrame({"time": time, "event": event, "risk": risk})
    if strata is not None:
        frame = frame.assign(risk=centre_within(risk, strata), stratum=stratum_codes(strata, len(time)))
        frame = frame[frame.groupby("stratum")["event"].transform("any")]
    with warnings.catch_warnings(action="ignore"):  # its advice is for programmers
        try:
            fitted = CoxPHFitter().fit(frame, "time", "event", strata=None if strata is None else "stratum")
        except ConvergenceError:
            return math.nan
        return float(proportional_hazard_test(fitted, frame, time_transform=event_ranks).p_value[0])


class Cox(Fit):
    """A Cox regression, whose coefficients are log hazard ratios. Its effect is supported below 1."""

    metric = "Hazard ratio"
    right_sign = -1

    @property
    def separation_z(self) -> float:
        """For one covariate with an infinite coefficient: each event befell the most extreme sample still at risk.

        The likelihood ratio is then the exact chance of that.
        """
        chance = math.exp(max(float(self.null_log_likelihood - self.log_likelihood), -700))
        return math.copysign(NormalDist().inv_cdf(min(chance, 0.5)), self.coefficient[0])

    def deciding_z(self, covariate: int) -> float:
        exact = len(self.coefficient) == 1 and np.isinf(self.coefficient[0])
        return self.separation_z if exact else super().deciding_z(covariate)


def cox(time: np.ndarray, event: np.ndarray, covariates: np.ndarray, strata: Strata = None) -> Cox:
    """Cox regression with Efron's ties. `covariates` is samples, samples × p, or fits × samples × p."""
    covariates = np.asarray(covariates, dtype=float)
    if covariates.ndim == 1:
        covariates = covariates[:, None]
    stacked = covariates.reshape(-1, *covariates.shape[-2:])
    if strata is not None:
        stacked = centre_within(stacked.swapaxes(1, 2), strata).swapaxes(1, 2)
    risk_sets = RiskSets(time, event, strata)
    chunks = np.array_split(stacked, min(len(stacked), stacked.size // 2**17 + 1))
    fits = [_newton(risk_sets, chunk) for chunk in chunks]
    parts = (np.concatenate(part) for part in zip(*fits, strict=True))
    coefficient, error, value, null = (part.reshape(covariates.shape[:-2] + part.shape[1:]) for part in parts)
    return Cox(coefficient, error, value, null, len(time))


def martingale_residuals(time: np.ndarray, event: np.ndarray, strata: Strata = None) -> np.ndarray:
    """Return each sample's event less the events expected of it, with no covariate. They sum to 0 in each stratum.

    Their product with a score is the numerator of Cox's score test, so they can stand in for a censored time.
    """
    risk_sets = RiskSets(time, event, strata)
    return event - risk_sets.expected_events()[np.argsort(risk_sets.order)]


def _newton(risk_sets: RiskSets, covariates: np.ndarray) -> tuple[np.ndarray, ...]:
    x, spread = standardise(np.ascontiguousarray(covariates[:, risk_sets.order].transpose(0, 2, 1)))
    coefficient, error, value, null = maximise(risk_sets.likelihood, x, len(risk_sets.events))
    return coefficient / spread, error / spread, value, null
