"""Each genetic event against the training response, by permuted correlation and by Fisher's exact test."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from analysis.data.grouping import read_grouping
from analysis.data.responses import Response, read_response
from analysis.data.selection import matches, sample_column, select_samples
from analysis.errors import UserError
from analysis.evidence.parent import training_inputs
from analysis.fields import Strict, option
from analysis.method import Inputs, Outputs, Shard, Stage
from analysis.methods.shared.panel import training_of
from analysis.methods.shared.units import strata_words
from analysis.stats.cutoffs import valley_or_median
from analysis.stats.enrichment import benjamini_hochberg
from analysis.stats.strata import shuffle_within
from analysis.tables import Tables

BLOCK = 2000  # permutations at a time
BLOCKS_PER_FURTHER_SHARD = 10
MAX_PERMUTATIONS = 2_000_000
FEW_EXTREMES = 5


class AssociationOptions(Strict):
    """The options of `genetic-events`."""

    fewest_mutated: int = option(5, "Fewest mutated samples", ge=2, le=1000)
    """An event is tested if at least this many training samples have it, and as many do not."""
    permutations: int = option(20_000, "Permutations", ge=1000, le=1_000_000)
    """Shuffles of the response behind each event's p-value. Among many events, the strongest get more."""
    max_q: float = option(0.05, "Largest q-value", gt=0, le=0.5)
    """The false discovery rate among the findings."""


@dataclass(frozen=True)
class Events:
    """The genetic events that can be tested, with the response of the same units."""

    mutated: pd.DataFrame  # units × events: 1, 0 or NaN
    response: Response
    strata: np.ndarray | None  # each sample's tissue or study, numbered
    strata_name: str
    options: AssociationOptions
    grouping: str = ""  # a sentence on the units and strata

    @property
    def further_shards(self) -> int:
        """The shards of the second stage: enough for a p of half of q / events, so that a lone event can be found."""
        needed = min(2 * self.mutated.shape[1] / self.options.max_q, MAX_PERMUTATIONS)
        return max(0, math.ceil((needed - self.options.permutations) / (BLOCK * BLOCKS_PER_FURTHER_SHARD)))

    @property
    def further_permutations(self) -> int:
        """How many more shuffles the strongest events get."""
        return self.further_shards * BLOCKS_PER_FURTHER_SHARD * BLOCK

    def stages(self) -> list[Stage]:
        """Return the stage that tests all events and, if they are many, the one that refines the strongest."""
        lines, events = self.mutated.shape
        permutations = self.options.permutations
        seconds = 1 + permutations * lines * (4e-8 + 6e-11 * events)
        stages = [Stage("Testing mutations", math.ceil(permutations / BLOCK), seconds)]
        if self.further_shards:
            seconds = self.further_permutations * lines * 4e-8
            stages.append(Stage("Refining the strongest", self.further_shards, seconds))
        return stages

    def groupings(self) -> dict[str, np.ndarray]:
        """The groups within which samples are compared, by the suffix of their columns in the results."""
        return {"": np.zeros(len(self.mutated), dtype=int)} | ({} if self.strata is None else {"_within": self.strata})


def load_events(inputs: Inputs, options: AssociationOptions) -> Events:
    """Return the mutations and the response of the model's training units. Raises UserError if none can be tested."""
    train, dataset = training_of(training_inputs(inputs))
    if dataset.mutations.columns.empty:
        message = f"'{dataset.name}' has no mutations. Import it with a mutation table, and train on that."
        raise UserError(message, field="based_on")
    samples = select_samples(dataset, train, "train")
    samples = samples[dataset.mutations.loc[samples].notna().any(axis=1)]
    if train.label and train.reference:
        classes = sample_column(dataset, train.label, "based_on")[samples].dropna()
        resistant = matches(classes, train.reference) != (train.favourable == "reference")
        response = Response(train.label, "unfavourable class (1) or not (0)", resistant.astype(float))
    elif train.response and train.response in dataset.responses:
        response = read_response(dataset, train.response, samples, train.sensitive, "train")
    else:
        raise UserError("Genetic events are tested against one drug. Choose a run of a single drug.", field="based_on")

    grouping = read_grouping(dataset, train, response.values.index, "train")
    # A line's parental and resistant samples are one unit, but each class keeps its own value.
    units = [grouping.units, response.values] if train.label and train.reference else [grouping.units]
    first = response.values.groupby(units).cumcount() == 0
    mutated = dataset.mutations.loc[response.values.index]
    if not first.all():
        mutated = mutated.groupby(units).transform("max")[first]
        response = replace(response, values=response.values.groupby(units).transform("mean")[first])
    mutated = mutated.loc[:, np.minimum((mutated == 1).sum(), (mutated == 0).sum()) >= options.fewest_mutated]
    if mutated.empty or response.values.nunique() < 2:
        raise UserError(
            f"No event can be tested: {len(mutated):,} samples have both mutations and a response, and an event needs "
            f"{options.fewest_mutated} with it and {options.fewest_mutated} without, whose responses differ.",
            field="options.fewest_mutated",
        )
    codes, sentence = pd.factorize(grouping.strata[mutated.index])[0], grouping.words.sentence(dataset.name, "line")
    within = strata_words(dataset, train, grouping.words.strata_by) or "strata"
    return Events(mutated, response, codes if codes.any() else None, within, options, sentence)


def count_extremes(events: Events, shard: Shard) -> Tables:
    """For each event, how many shuffles were tried, and how many gave a correlation as strong as the real one.

    The second stage goes on with the events whose p is still at the limit of the first.
    """
    rng, chosen = shard.rng(), np.arange(events.mutated.shape[1])
    blocks = [min(BLOCK, events.options.permutations - shard.index * BLOCK)]
    if shard.stage:
        chosen = np.flatnonzero(_totals(shard.outputs(0)).drop(columns="tried").min(axis=1) < FEW_EXTREMES)
        blocks = [BLOCK] * BLOCKS_PER_FURTHER_SHARD if len(chosen) else []
    counts = pd.DataFrame({"event": chosen, "tried": sum(blocks)})
    for suffix, groups in events.groupings().items():
        x, y = (each.astype(np.float32) for each in _centred(events.mutated.iloc[:, chosen], events.response, groups))
        # The allowance makes ties count whatever their rounding.
        real = np.abs(y @ x) * (1 - 1e-4) - 1e-5 * y.std()
        extremes = ((np.abs(shuffle_within(y, groups, count, rng) @ x) >= real).sum(axis=0) for count in blocks)
        counts[f"extremes{suffix}"] = sum(extremes)
    return {"counts": counts}


def _totals(outputs: Iterable[Tables]) -> pd.DataFrame:
    return pd.concat([output["counts"] for output in outputs]).groupby("event").sum()


def associate(events: Events, outputs: Outputs) -> pd.DataFrame:
    """One row per event, the strongest first. `r` is negative when mutated samples are more sensitive."""
    totals = _totals(output for stage in range(len(events.stages())) for output in outputs(stage))
    mutated = events.mutated
    counts = {"mutated": (mutated == 1).sum().to_numpy(), "wild_type": (mutated == 0).sum().to_numpy()}
    table = pd.DataFrame({"event": mutated.columns, **counts})
    for suffix, groups in events.groupings().items():
        x, y = _centred(mutated, events.response, groups)
        lengths = np.sqrt((x**2).sum(axis=0) * (y**2 @ mutated.notna().to_numpy()))
        p = ((1 + totals[f"extremes{suffix}"]) / (1 + totals["tried"])).to_numpy()
        table[f"r{suffix}"] = y @ x / np.where(lengths > 0, lengths, np.nan)
        table[f"p{suffix}"], table[f"q{suffix}"] = p, benjamini_hochberg(p)
    table["direction"] = np.where(table["r"] < 0, "sensitivity", "resistance")
    table["associated"] = table["q"] < events.options.max_q
    if events.strata is not None:  # an event that fails within strata may only mark a tissue
        table["associated"] &= (table["q_within"] < events.options.max_q) & (table["r"] * table["r_within"] > 0)
    table = table.join(_fisher_tests(events))
    return table.iloc[np.lexsort((-table["r"].abs(), table["p"]))].reset_index(drop=True)


def sensitive_up_to(response: Response) -> float:
    """Return the highest response that Fisher's test counts as sensitive."""
    values = response.values.to_numpy()
    return float(values.min()) if len(np.unique(values)) == 2 else valley_or_median(values)


def _centred(mutated: pd.DataFrame, response: Response, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Events and response, less their group's mean. A missing call becomes 0, and so adds nothing."""
    x, y = (values - values.groupby(groups).transform("mean") for values in (mutated, response.values))
    return x.fillna(0).to_numpy(), y.to_numpy()


def _fisher_tests(events: Events) -> pd.DataFrame:
    from scipy.stats import fisher_exact

    @cache
    def test(*cells: int) -> tuple[float, float]:
        return tuple(fisher_exact([cells[:2], cells[2:]]))

    sensitive = (events.response.values <= sensitive_up_to(events.response)).to_numpy()
    cells = [(events.mutated[rows] == state).sum() for state in (1, 0) for rows in (sensitive, ~sensitive)]
    table = pd.DataFrame(map(test, *cells), columns=["odds_ratio", "fisher_p"])
    return table.assign(fisher_q=benjamini_hochberg(table["fisher_p"].to_numpy()))
