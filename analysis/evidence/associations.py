"""Each genetic event against the training response, by permuted correlation and by Fisher's exact test."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from pydantic import Field

from analysis.cutoffs import valley_or_median
from analysis.enrichment import benjamini_hochberg
from analysis.errors import UserError
from analysis.evidence.parent import training_inputs
from analysis.method import Inputs, Outputs, Shard, Stage
from analysis.panel import read_tissue, training_of
from analysis.responses import Response, read_response
from analysis.result import Tables
from analysis.selection import as_text, matches, sample_column, select_samples
from analysis.spec import Strict

PERMUTATIONS_PER_SHARD = 2000


class AssociationOptions(Strict):
    fewest_mutated: int = Field(
        5,
        ge=2,
        le=1000,
        title="Fewest mutated samples",
        description="An event is tested if at least this many training samples have it, and as many do not.",
    )
    permutations: int = Field(
        20_000,
        ge=1000,
        le=1_000_000,
        title="Permutations",
        description="Shuffles of the response behind each event's p-value. Thousands of events need more.",
    )
    max_q: float = Field(
        0.05, gt=0, le=0.5, title="Largest q-value", description="The false discovery rate among the findings."
    )


@dataclass(frozen=True)
class Events:
    mutated: pd.DataFrame  # samples × events: 1, 0 or NaN
    response: Response
    strata: np.ndarray | None  # each sample's tissue or study, numbered
    strata_name: str
    options: AssociationOptions

    def stage(self) -> Stage:
        shards = -(-self.options.permutations // PERMUTATIONS_PER_SHARD)
        seconds = self.options.permutations * len(self.mutated) * (6e-8 + 1e-10 * self.mutated.shape[1])
        return Stage("Testing mutations", shards, 1 + seconds)

    def groupings(self) -> dict[str, np.ndarray]:
        """The groups within which samples are compared, by the suffix of their columns in the results."""
        return {"": np.zeros(len(self.mutated), dtype=int)} | ({} if self.strata is None else {"_within": self.strata})


def load_events(inputs: Inputs, options: AssociationOptions) -> Events:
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
        strata, strata_name = as_text(dataset.samples[train.study]) if train.study else None, "studies"
    elif train.response in dataset.responses:
        response = read_response(dataset, train.response, samples, train.sensitive, "train")
        strata, strata_name = read_tissue(dataset, train), "tissues"
    else:
        raise UserError("Genetic events are tested against one drug. Choose a run of a single drug.", field="based_on")

    mutated = dataset.mutations.loc[response.values.index]
    mutated = mutated.loc[:, np.minimum((mutated == 1).sum(), (mutated == 0).sum()) >= options.fewest_mutated]
    if mutated.empty or response.values.nunique() < 2:
        raise UserError(
            f"No event can be tested: {len(mutated):,} samples have both mutations and a response, and an event needs "
            f"{options.fewest_mutated} with it and {options.fewest_mutated} without, whose responses differ.",
            field="options.fewest_mutated",
        )
    codes = None if strata is None else pd.factorize(strata[mutated.index], use_na_sentinel=False)[0]
    return Events(mutated, response, codes if codes is not None and codes.any() else None, strata_name, options)


def count_extremes(events: Events, shard: Shard) -> Tables:
    """For each event, how many of this shard's shuffles give a correlation at least as strong as the real one."""
    rng = shard.rng()
    count = min(PERMUTATIONS_PER_SHARD, events.options.permutations - shard.index * PERMUTATIONS_PER_SHARD)
    extremes = {}
    for suffix, groups in events.groupings().items():
        x, y = (values.astype(np.float32) for values in _centred(events, groups))
        shuffled = np.tile(y, (count, 1))
        for rows in pd.Series(groups).groupby(groups).indices.values():
            shuffled[:, rows] = rng.permuted(shuffled[:, rows], axis=1)
        # The allowance makes ties count whatever their rounding.
        extremes[f"p{suffix}"] = (np.abs(shuffled @ x) >= np.abs(y @ x) * (1 - 1e-4) - 1e-5 * y.std()).sum(axis=0)
    return {"extremes": pd.DataFrame(extremes)}


def associate(events: Events, outputs: Outputs) -> pd.DataFrame:
    """One row per event, the strongest first. `r` is negative when mutated samples are more sensitive."""
    extremes = sum(output["extremes"] for output in outputs(0))
    mutated = events.mutated
    counts = {"mutated": (mutated == 1).sum().to_numpy(), "wild_type": (mutated == 0).sum().to_numpy()}
    table = pd.DataFrame({"event": mutated.columns, **counts})
    for suffix, groups in events.groupings().items():
        x, y = _centred(events, groups)
        lengths = np.sqrt((x**2).sum(axis=0) * (y**2 @ mutated.notna().to_numpy()))
        p = (1 + extremes[f"p{suffix}"].to_numpy()) / (1 + events.options.permutations)  # type: ignore[index]
        table[f"r{suffix}"] = y @ x / np.where(lengths > 0, lengths, np.nan)
        table[f"p{suffix}"], table[f"q{suffix}"] = p, benjamini_hochberg(p)
    table["direction"] = np.where(table["r"] < 0, "sensitivity", "resistance")
    table["associated"] = table["q"] < events.options.max_q
    table = table.join(_fisher_tests(events))
    return table.iloc[np.lexsort((-table["r"].abs(), table["p"]))].reset_index(drop=True)


def sensitive_up_to(response: Response) -> float:
    values = response.values.to_numpy()
    return float(values.min()) if len(np.unique(values)) == 2 else valley_or_median(values)


def _centred(events: Events, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Events and response, less their group's mean. A missing call becomes 0, and so adds nothing."""
    x, y = (values - values.groupby(groups).transform("mean") for values in (events.mutated, events.response.values))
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
