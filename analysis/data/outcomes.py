"""The outcomes of training samples or of a cohort, checked. No expression value is read here."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from analysis.data.columns import known_text
from analysis.data.covariates import column_of, read_covariates, read_subgroups
from analysis.data.dataset import Dataset, Measure
from analysis.data.grouping import Grouping, one_per_unit, read_grouping
from analysis.data.labels import OutcomeLabels
from analysis.data.outcome_columns import named_survival, read_responders
from analysis.data.responses import read_response
from analysis.data.selection import (
    find_dataset,
    select_samples,
    selection_name,
)
from analysis.errors import UserError
from analysis.method import Inputs
from analysis.spec import Cohort, Observed, Train
from analysis.stats.survival import kaplan_meier

OUTCOME_COLUMNS = ["time", "event", "responder", "observed"]


@dataclass(frozen=True)
class Outcome:
    """What was observed in some samples: survival, two classes, a measured response, or several of these."""

    name: str
    # By sample, NaN where unknown: time, event (1 or 0), responder (1 or 0), observed (low is sensitive).
    table: pd.DataFrame
    labels: OutcomeLabels
    grouping: Grouping
    patients: bool = True  # or else cell lines
    left_out: tuple[str, ...] = ()  # the dataset's normal tissue, unless that is what is studied
    notes: tuple[str, ...] = ()
    covariates: pd.DataFrame | None = None  # by unit, if the spec adjusts for any
    subgroups: pd.DataFrame | None = None

    @property
    def samples(self) -> pd.Index:
        return self.table.index

    def by_unit(self) -> pd.DataFrame:
        """Return the outcomes with `unit` and `stratum`: one row for each unit that has any, by its first sample."""
        return one_per_unit(self.table.join(self.grouping.table))


def check_cohorts(inputs: Inputs) -> list[Outcome]:
    """Return the outcome of each cohort of the spec, under names that differ."""
    found: list[Outcome] = []
    for number, cohort in enumerate(inputs.spec.cohorts):
        field, name = f"cohorts.{number}", selection_name(cohort)
        if any(earlier.name == name for earlier in found):
            name = f"{name}, cohort {number + 1}"
        dataset = find_dataset(inputs.datasets, cohort, field)
        outcome = read_outcomes(dataset, cohort, field, name=name, train=inputs.spec.train)
        found.append(_with_covariates(outcome, dataset, cohort, field))
    return found


def _with_covariates(outcome: Outcome, dataset: Dataset, cohort: Cohort, field: str) -> Outcome:
    units = outcome.grouping.units[outcome.table[["time", "responder"]].notna().any(axis=1)]
    survival = dataset.design.survival_in(cohort.time or "")
    outcomes = {cohort.time, cohort.event, cohort.label, survival and survival.event}

    def read(reader: Callable[..., pd.DataFrame], entries: list[str], place: str) -> pd.DataFrame | None:
        if entries and units.empty:
            raise UserError("Adjustment and subgroups need a survival time or a response column.", field=place)
        if own := [entry for entry in entries if column_of(dataset, entry) in outcomes]:
            raise UserError(f"'{own[0]}' is the outcome itself. Choose what was known before treatment.", field=place)
        return reader(dataset, entries, units, place) if entries else None

    return replace(
        outcome,
        covariates=read(read_covariates, cohort.adjust_for, f"{field}.adjust_for"),
        subgroups=read(read_subgroups, cohort.subgroups, f"{field}.subgroups"),
    )


def read_outcomes(
    dataset: Dataset, cohort: Observed, field: str, *, name: str | None = None, train: Train | None = None
) -> Outcome:
    """Return the outcome that `cohort` names in `dataset`, or refuse it.

    `field` is its place in the spec, and `train` may tell the direction of a measured response.
    """
    name = name or selection_name(cohort)
    samples = select_samples(dataset, cohort, field)
    table = pd.DataFrame(np.nan, index=samples, columns=OUTCOME_COLUMNS)
    notes: list[str] = []
    responder_label = response_label = ""
    after = cohort.responder_after if isinstance(cohort, Cohort) else None
    grouping = read_grouping(dataset, cohort, samples, field)
    left_out = normals_left_out(dataset, cohort, samples)
    tumours, time_label = samples[~samples.isin(left_out)], ""
    if len(tumours) < len(samples):
        notes.append(f"Normal tissue, and so without a patient's outcome: {len(samples) - len(tumours):,}.")
    if cohort.time:
        endpoint, sheet = named_survival(dataset, cohort, cohort.time, field)
        times, time_label = endpoint.read(sheet.loc[tumours], field), endpoint.label
        if endpoint.event is None and endpoint.uncensored:
            notes.append("There is no event column, so every time counts as an event.")
        unknown, known = times["time"].isna(), times.dropna()
        differs = (known != known.groupby(grouping.units).transform("first")).any(axis=1)
        table[["time", "event"]] = known[~differs].reindex(samples)
        if differs.any():
            notes.append(f"Left out for having another time than their patient's first sample: {differs.sum():,}.")
        if unknown.all():
            raise UserError(f"No sample of {name} has both a time and an event status.", field=f"{field}.time")
        if unknown.any():
            notes.append(f"Without a time or event status, and so not in the survival figures: {unknown.sum():,}.")
    elif cohort.event or after:
        raise UserError("Choose the column of survival times as well.", field=f"{field}.time")

    if cohort.label:
        responder, responder_label = read_responders(dataset, cohort.label, cohort.responder, field)
        table["responder"], after = responder[tumours], None
        if table["responder"].isna().all():
            raise UserError(f"No sample of {name} has a value in '{cohort.label}'.", field=f"{field}.label")
        grouping = _split_by_class(grouping, table["responder"].where(table["time"].isna()))
    elif cohort.time and isinstance(cohort, Cohort):  # training learns from the times themselves
        known = table.dropna(subset="time").groupby(grouping.units).head(1)
        after = after or kaplan_meier(known["time"].to_numpy(), known["event"].to_numpy()).median
        if after is None:
            notes.append("The median survival is not reached, so name a time beyond which a patient is a responder.")
        else:
            table["responder"] = responders_by_time(table["time"].to_numpy(), table["event"].to_numpy(), after)
            responder_label = f"{time_label} beyond {after:.3g}"
            if early := int(table["responder"][known.index].isna().sum()):
                notes.append(f"Patients censored before {after:.3g}, and so not in the response figures: {early:,}.")

    if cohort.response:
        response = read_response(dataset, cohort.response, samples, _told_direction(dataset, cohort, train), field)
        if response.values.empty:
            raise UserError(f"No sample of {name} has a response to '{cohort.response}'.", field=f"{field}.response")
        table["observed"], response_label = response.values, f"{response.drug} {response.label}"
    labels = OutcomeLabels(time=time_label, responder=responder_label, responder_after=after, response=response_label)
    patients = bool(cohort.time) or (not cohort.response and dataset.responses.columns.empty)
    return Outcome(name, table, labels, grouping, patients, left_out, tuple(notes))


def responders_by_time(time: np.ndarray, event: np.ndarray, after: float) -> np.ndarray:
    """Return 1 for those event-free beyond `after`, 0 if the event came by then, and NaN if censored before."""
    return np.select([(time <= after) & (event == 1), time >= after], [0.0, 1.0], np.nan)


def _told_direction(dataset: Dataset, cohort: Observed, train: Train | None) -> Literal["low", "high"] | None:
    """What the spec says of the training response also holds for that dataset's responses of unknown direction."""
    if train is None or train.dataset != cohort.dataset:
        return None
    unknown = dataset.measures.get(cohort.response or "", Measure()).sensitive is None
    return train.sensitive if unknown or cohort.response == train.response else None


def normals_left_out(dataset: Dataset, cohort: Observed, samples: pd.Index) -> tuple[str, ...]:
    """Return the normal samples that get no outcome: none if the `samples` are all normal, or normal is a class."""
    normal = dataset.design.is_normal(dataset.samples)
    if not (cohort.time or cohort.label) or normal[samples].all():
        return ()
    if cohort.label in dataset.samples and not cohort.time:
        classes = known_text(dataset.samples[cohort.label])
        if set(classes[normal].dropna()) - set(classes[~normal]):
            return ()
    return dataset.design.normal_samples


def _split_by_class(grouping: Grouping, responder: pd.Series) -> Grouping:
    """A unit with samples in both classes, as a line before and after resistance, gives one value to each class."""
    second = (responder == 0) & (responder.groupby(grouping.units).transform("max") == 1)
    return replace(grouping, units=grouping.units.mask(second, -grouping.units))
