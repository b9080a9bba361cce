"""The responses of many drugs, read at once."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset, Measure
from analysis.data.responses import is_survival_time, read_response
from analysis.data.selection import select_samples
from analysis.errors import UserError
from analysis.method import Inputs
from analysis.methods.shared.panel import MIN_LINES, refuse_survival, training_of
from analysis.methods.shared.units import Units, read_units
from analysis.spec import Train
from analysis.wording import listed


@dataclass(frozen=True)
class Screen:
    """The drugs of a training dataset that can be modelled, with each one's measure in `labels`."""

    responses: pd.DataFrame  # lines with any response × drugs, averaged over replicates; low is sensitive
    units: Units
    labels: list[str]
    notes: list[str]


def read_screen(inputs: Inputs, min_lines: int = MIN_LINES) -> Screen:
    """Read every drug of the training dataset whose response varies and is known for at least `min_lines` lines."""
    train, dataset = training_of(inputs)
    refuse_survival(train)
    return read_drugs(dataset, train, min_lines, "train")


def read_drugs(dataset: Dataset, part: Train, min_lines: int, field: str) -> Screen:
    """Read the usable drugs of the samples that `part` selects. `field` is its place in the spec.

    The spec says which end is sensitive for all drugs. If the drugs' own measures disagree on that, each drug follows
    its measure.
    """
    samples = select_samples(dataset, part, field)
    times = [column for column in dataset.responses if is_survival_time(dataset, column)]
    drugs = dataset.responses.columns.drop(times if len(times) < dataset.responses.shape[1] else [])
    measures = [dataset.measures.get(drug, Measure()) for drug in drugs]
    mixed = len({measure.sensitive for measure in measures} - {None}) > 1
    directions = [measure.sensitive if mixed and measure.sensitive else part.sensitive for measure in measures]
    high = [(told or measure.sensitive) == "high" for told, measure in zip(directions, measures, strict=True)]
    measured, unloggable = _turned(dataset, drugs, samples, np.array(high, dtype=bool))
    labels: dict[tuple[object, ...], str] = {}
    kinds = [(measure.name, measure.sensitive, measure.needs_log) for measure in measures]
    for drug, kind, direction, is_faulty in zip(drugs, kinds, directions, unloggable, strict=True):
        if kind not in labels or is_faulty:  # one drug of each kind is read in full, for its checks and its label
            labels[kind] = read_response(dataset, drug, samples, direction, field).label
    units = read_units(dataset, part, samples)
    by_line = units.mean(measured)
    usable = _can_be_modelled(by_line, min_lines)
    reason = f"a constant response, or too few samples (under {min_lines}, with replicates counted once)"
    if not usable.any():
        message = f"'{dataset.name}' has no drug to train on" + f": each has {reason}." * bool(len(drugs))
        raise UserError(message, field=f"{field}.dataset")
    notes = [] if usable.all() else [f"Drugs left out for {reason}: {listed(drugs[~usable])}."]
    notes += [f"Left out, since survival time is no drug response: {listed(times)}."] * bool(times)
    if (untested := (np.isnan(measured.to_numpy()) | ~usable).all(axis=1)).any():
        units = read_units(dataset, part, samples[~untested])
        by_line = units.mean(measured[~untested])
    kept = [labels[kind] for kind, is_usable in zip(kinds, usable, strict=True) if is_usable]
    return Screen(by_line if usable.all() else by_line.loc[:, usable], units, kept, notes)


def other_responses(inputs: Inputs, units: Units, drug: str | None) -> pd.DataFrame:
    """Return the `units`' responses to all usable drugs but `drug`. Their direction does not affect borrowing."""
    _, dataset = training_of(inputs)
    others = pd.Index([name for name in dataset.responses if name != drug and not is_survival_time(dataset, name)])
    measured, unloggable = _turned(dataset, others, units.numbers.index, np.zeros(len(others), dtype=bool))
    responses = units.mean(measured)
    # A drug that nobody asked about must not stop the run.
    return responses.loc[:, _can_be_modelled(responses, MIN_LINES) & ~unloggable]


def _turned(dataset: Dataset, drugs: pd.Index, samples: pd.Index, high: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """The values of `read_response` for many drugs at once, and which are concentrations that cannot be logged."""
    values = dataset.responses.reindex(index=samples, columns=drugs).to_numpy(dtype=float, copy=True)
    values[np.isinf(values)] = np.nan
    logged = np.array([dataset.measures.get(drug, Measure()).needs_log for drug in drugs], dtype=bool)
    concentrations, unloggable = values[:, logged], np.zeros(len(drugs), dtype=bool)
    unloggable[logged] = (concentrations <= 0).any(axis=0)
    values[:, logged] = np.log(np.where(concentrations > 0, concentrations, np.nan))
    values[:, high] *= -1
    return pd.DataFrame(values, samples, drugs, copy=False), unloggable


def _can_be_modelled(responses: pd.DataFrame, min_lines: int) -> np.ndarray:
    values = responses.to_numpy(dtype=float)
    varies = np.fmax.reduce(values, initial=-np.inf) > np.fmin.reduce(values, initial=np.inf)
    return varies & (len(values) - np.isnan(values).sum(axis=0) >= min_lines)
