"""A method is three pure functions: prepare, compute one shard, finish."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset, GeneSets
from analysis.fields import Strict
from analysis.result import Result
from analysis.spec import Cohort, OutcomeKind, Spec
from analysis.tables import Tables

Options = TypeVar("Options", bound=Strict)
Plan = TypeVar("Plan")

# The outputs of a finished stage, by its number, one shard at a time in shard order.
Outputs = Callable[[int], Iterator[Tables]]


@dataclass(frozen=True)
class Inputs:
    """Everything that a spec refers to. The mappings may load lazily."""

    spec: Spec
    datasets: Mapping[str, Dataset]
    gene_sets: Mapping[str, GeneSets] = field(default_factory=dict)  # by collection
    networks: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # source, target, sign (-1, 0, 1), directed
    earlier: Sequence[tuple[Spec, Result]] = ()  # the runs in `spec.based_on`
    current_symbols: Callable[[Sequence[str]], list[str]] = list  # resolves gene identifiers as an import does

    @property
    def simulated(self) -> bool:
        """Whether any dataset of the run is simulated."""
        return any(self.datasets[name].simulated for name in self.spec.dataset_names())

    def with_cohorts(self, cohorts: list[Cohort]) -> "Inputs":
        """Return these inputs with the `cohorts` in place of the spec's."""
        return replace(self, spec=self.spec.model_copy(update={"cohorts": cohorts}))


@dataclass(frozen=True)
class Stage:
    """Shards that may run side by side. A stage starts when the one before it has ended."""

    label: str  # for the progress bar: "Searching splits"
    shards: int
    seconds: float  # a rough one-core estimate for all its shards
    memory: float = 0.0  # a worker's rough peak in bytes, where it may be large


@dataclass(frozen=True)
class Shard:
    """One piece of a stage's work."""

    stage: int
    index: int
    seed: int
    outputs: Outputs  # of earlier stages

    def rng(self) -> np.random.Generator:
        """Return a generator that depends only on the run's seed and this shard's place."""
        return np.random.default_rng([self.seed, self.stage, self.index])


@dataclass(frozen=True)
class Method(Generic[Options, Plan]):
    """How the form, the runner and the command line know a method.

    `check` reads names and outcomes but no expression values, so the form can call it on every edit. It raises
    UserError, or returns the stages. `prepare` is deterministic and quick: every worker process calls it once
    and keeps the plan in memory, so a plan is never stored and may hold anything.
    """

    name: str
    title: str
    description: str
    learns_from: Sequence[OutcomeKind]  # empty for a given marker, and for evidence
    options: type[Options]
    check: Callable[[Inputs, Options], Sequence[Stage]]
    prepare: Callable[[Inputs, Options], Plan]
    shard: Callable[[Plan, Shard], Tables]
    finish: Callable[[Plan, Outputs], Result]
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # title -> options
    subject: Callable[[Options], str] | None = None  # what a run is named after, if not its training data
    takes_cohorts: bool = True
    every_drug: bool = False  # it learns from all responses of its dataset, so none is chosen
    inherits_cohorts: bool = False  # evidence whose form starts with the cohorts of its run
    compares_models: bool = False  # evidence that takes further runs in `based_on`
