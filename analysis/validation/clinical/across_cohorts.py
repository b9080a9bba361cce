"""The forests of all cohorts that a model has met, in its own run and later. Each patient counts once in each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from analysis.data.detection.survival_names import read_name
from analysis.result import Summary
from analysis.tables import Tables
from analysis.validation.assess import judged_rows
from analysis.validation.clinical.endpoint import Endpoint, endpoints_of
from analysis.validation.clinical.figures import Forest
from analysis.validation.clinical.same_patients import Profiles, read_profiles, repeated_units
from analysis.validation.clinical.studies import forest

DEATHS = ("death", "cancer death")


@dataclass(frozen=True)
class _Tested:
    cohort: str
    endpoint: Endpoint
    profiles: Profiles


def forests_across_cohorts(results: Sequence[tuple[Summary, Tables]]) -> list[Forest]:
    """Return a forest for each outcome that several cohorts have. `results` are a run's and its evidence's, in order.

    A patient counts in the first cohort that holds them. Second looks, and cohorts in sample, take no part.
    """
    cohorts = [
        (cohort, summary, tables)
        for summary, tables in results
        for cohort in summary.cohorts
        if cohort.verdict and cohort.patients and not cohort.second_look and "_profiles" in tables
    ]
    # A screen tests each drug's cohorts with another model, and different models are not pooled.
    cohorts = [each for each in cohorts if each[0].drug == cohorts[0][0].drug]
    by_outcome: dict[str, list[_Tested]] = {}
    for cohort, summary, tables in cohorts if len(cohorts) > 1 else ():
        if profiles := read_profiles(tables, cohort.name):
            judged = judged_rows(tables["predictions"][tables["predictions"]["cohort"] == cohort.name])
            for endpoint in endpoints_of(judged, cohort.labels, summary.scale):
                tested = _Tested(cohort.name, endpoint, profiles.of_units(endpoint.rows["unit"]))
                by_outcome.setdefault(_outcome(endpoint), []).append(tested)
    return [found for alike in by_outcome.values() if len(alike) > 1 and (found := _pool_once(alike))]


def _outcome(endpoint: Endpoint) -> str:
    """Times to death are not pooled with times to progression or relapse. A plain "survival time" is to death."""
    if endpoint.kind == "response":
        return "response"
    name = read_name(endpoint.label)
    return "progression" if name and name.family and name.family not in DEATHS else "death"


def _pool_once(cohorts: Sequence[_Tested]) -> Forest | None:
    """The forest of the cohorts' studies, with each patient once. None if later cohorts add no patient."""
    studies: dict[str, Endpoint] = {}
    repeated: dict[str, int] = {}
    adds_patients = False
    for number, tested in enumerate(cohorts):
        seen = repeated_units(tested.profiles, [earlier.profiles for earlier in cohorts[:number]])
        for name, study in _studies(tested):
            is_seen = study.rows["unit"].isin(seen)
            if not is_seen.all():
                name = f"{name}, cohort {number + 1}" if name in studies else name
                studies[name] = study.among(~is_seen)
                adds_patients |= number > 0
            if is_seen.any():
                repeated[name] = int(is_seen.sum())
    return forest(studies, "studies of all cohorts", repeated) if adds_patients else None


def _studies(tested: _Tested) -> Iterator[tuple[str, Endpoint]]:
    study: pd.Series = tested.profiles.samples.set_index("sample")["study"][tested.endpoint.rows["sample"]]
    for name in study.unique():
        yield f"{name} in {tested.cohort}" if name else tested.cohort, tested.endpoint.among(study == name)
