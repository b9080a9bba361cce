"""How much work a run is, and how that is cut into shards."""

import math
from dataclasses import dataclass

import numpy as np

from analysis.method import Stage
from analysis.methods.dual_filter.options import DualFilterOptions
from analysis.methods.dual_filter.search import BATCH
from analysis.result import Result

SMALL_COHORT = 60  # with more patients than this, the repeats and forests are cut in proportion
CONTROL_MODELS = 200_000
SHARD_SECONDS = 2.5
# The times here are for a core with AVX-512, and other cores take over twice as long. A search holds every worker, so
# each stream of models is cut up further to keep its shards short on slow cores.
SHARDS_PER_STREAM = 3


@dataclass(frozen=True)
class Share:
    """One shard's part of a stream: of the `models` that one generator draws, it fits these `batches`."""

    stream: int
    models: int
    batches: slice
    control: bool  # fitted to shuffled drug responses


@dataclass(frozen=True)
class Workload:
    """Sizes that follow from names and options alone, so that the form and the workers agree on them."""

    options: DualFilterOptions
    patients: int
    lines: int
    genes: int
    search_id: str  # a hash of all that the search depends on
    earlier: Result | None  # an earlier run with the same search, which this one reuses

    @property
    def repeats(self) -> int:
        """How often the patient folds are drawn."""
        return self._thinned(self.options.repeats)

    @property
    def forest_seeds(self) -> int:
        """How many forests are grown for each setting."""
        return self._thinned(self.options.forest_seeds)

    @property
    def fold_forests(self) -> int:
        """Forests per fold, chosen so that each held-out patient meets about `forest_seeds` over all repeats."""
        return math.ceil(self.forest_seeds / self.repeats)

    @property
    def control_models(self) -> int:
        """How many models are fitted to shuffled drug responses."""
        return min(self.options.models, CONTROL_MODELS, 2 * self.models_per_stream)

    @property
    def models_per_stream(self) -> int:
        """How many models one generator draws, in whole thousands. Changing this changes the models of a seed."""
        return 1000 * math.ceil(SHARD_SECONDS / self._model_seconds / 1000)

    @property
    def search_shards(self) -> int:
        """The shards of the search, without the control."""
        streams, rest = divmod(self.options.models, self.models_per_stream)
        return streams * self._shards_for(self.models_per_stream) + self._shards_for(rest)

    def share(self, shard: int) -> Share:
        """Return the models that a shard of the search fits, from 0. Those of the control come after the search's."""
        size, control = self.models_per_stream, shard >= self.search_shards
        if control:
            stream, part, count = math.ceil(self.options.models / size), shard - self.search_shards, self.control_models
        else:
            stream, part = divmod(shard, self._shards_for(size))
            count = min(size, self.options.models - stream * size)
        return Share(stream, count, slice(part * self._shard_batches, (part + 1) * self._shard_batches), control)

    @property
    def test_shards(self) -> int:
        """The shards of the held-out test."""
        return int(np.clip(self._test_seconds / SHARD_SECONDS, 2, 48))

    @property
    def forest_shards(self) -> int:
        """The shards of the last stage."""
        return int(np.clip(self._forest_seconds(13 * self.forest_seeds) / SHARD_SECONDS, 1, 12))

    def stages(self) -> list[Stage]:
        """Return the four stages, with their shards and rough times."""
        searching = (self.options.models + self.control_models) * self._model_seconds
        search = Stage(
            "Fitting random models", 1 + self.search_shards + self._shards_for(self.control_models), searching
        )
        return [
            Stage("Reading the earlier search", 2, 0.2) if self.earlier else search,
            Stage("Scoring the patients", 2, 3),
            Stage("Testing on held-out patients", self.test_shards, self._test_seconds),
            Stage("Growing forests", self.forest_shards, self._forest_seconds(13 * self.forest_seeds) + 1),
        ]

    @property
    def _shard_batches(self) -> int:
        return math.ceil(self.models_per_stream / BATCH / SHARDS_PER_STREAM)

    def _shards_for(self, models: int) -> int:
        return math.ceil(models / (BATCH * self._shard_batches))

    def _thinned(self, count: int) -> int:
        return min(count, math.ceil(count * SMALL_COHORT / self.patients))

    @property
    def _model_seconds(self) -> float:
        lines, genes = self.options.lines_per_model, self.options.genes_per_model
        gathering = 7.5e-10 * min(max(self.lines * self.genes / 8e6, 1), 5)  # slower once the panel outgrows the cache
        return 1e-6 + lines * genes * (gathering + 7e-12 * lines) + 1.1e-10 * lines**3

    @property
    def _test_seconds(self) -> float:
        options, folds = self.options, self.repeats * self.options.folds
        shuffles = folds * options.survivors * (8e-9 + 5e-11 * self.patients)
        shuffles += self.genes * (1e-7 + 1e-10 * self.patients)
        forests = self._forest_seconds(folds * self.fold_forests + 9 * self.forest_seeds)
        return options.permutations * shuffles + 0.04 * folds + forests

    def _forest_seconds(self, forests: int) -> float:
        return forests * self.options.trees * 2e-6 * (self.patients / 25) ** 1.5
