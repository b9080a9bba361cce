"""What a screen fits, and how that is cut into shards of a few seconds."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.data.outcomes import check_cohorts
from analysis.data.responses import Response
from analysis.errors import UserError
from analysis.method import Inputs, Stage
from analysis.methods.ridge.genes import reference_and_genes
from analysis.methods.ridge.plan import borrowing_seconds, design_seconds
from analysis.methods.ridge.responses import Screen, read_screen
from analysis.methods.screen.accuracy import standardise
from analysis.methods.screen.options import ScreenOptions
from analysis.methods.shared.panel import MIN_LINES, MIN_PER_FOLD, Panel, build_panel, shared_genes, training_of
from analysis.model.harmonise import Reference
from analysis.stats.enrichment import merge_collections
from analysis.wording import suggest

SHARD_SECONDS = 4.0
MAX_SHARD_COEFFICIENTS = 2**23
ROOMY_MODEL_BYTES = 2**26  # beyond this, coefficients are stored in fewer digits


@dataclass(frozen=True)
class Plan:
    """What every shard of a screen needs, loaded once."""

    inputs: Inputs
    options: ScreenOptions
    screen: Screen
    panel: Panel  # its response is each line's mean over the drugs, in SDs
    reference: Reference
    genes: pd.Index  # the panel's genes that the models use
    mutations: pd.DataFrame  # lines × events, with gaps
    blocks: list[np.ndarray]  # the drugs' positions, one block for each shard of a fit
    last_fit: dict[int, Any] = field(default_factory=dict)  # what this process has worked out for its latest fit

    def fold(self, fit: int) -> int | None:
        """Return the fold that a fit holds out. The last fit holds out none."""
        return fit if fit < self.options.folds else None

    @property
    def precision(self) -> type[np.floating]:
        """The type in which the coefficients are stored."""
        count = len(self.genes) * self.screen.responses.shape[1]
        if 8 * count <= ROOMY_MODEL_BYTES:
            return np.float64
        return np.float32 if 4 * count <= ROOMY_MODEL_BYTES else np.float16


def check(inputs: Inputs, options: ScreenOptions) -> list[Stage]:
    """Refuse inputs that cannot be run, or return the stages: one for borrowing, if any, and one for the drugs."""
    if training_of(inputs)[0].response:
        message = "A screen models every drug. Leave the response out, or choose ridge for this drug alone."
        raise UserError(message, field="train.response")
    responses, genes = _read(inputs, options).responses, len(shared_genes(inputs))
    if options.drug_given and options.drug_given not in responses:
        message = f"The screen has no usable drug called '{options.drug_given}'."
        raise UserError(f"{message} {suggest(options.drug_given, responses.columns)}", field="options.drug_given")
    check_cohorts(inputs)
    merge_collections(inputs.gene_sets, options.gene_sets, "options.gene_sets")
    (lines, drugs), fits = responses.shape, options.folds + 1
    shards, seconds = len(_blocks(lines, genes, drugs, options)), drugs * _drug_seconds(lines, genes, options)
    fitting = Stage(f"Fitting {drugs:,} drugs", fits * shards, fits * seconds, _bytes(inputs, lines, genes, drugs))
    if options.fit != "borrowing":
        return [fitting]
    shared = design_seconds(lines, genes) + borrowing_seconds(lines, drugs)
    return [Stage("Finding what the drugs share", fits, fits * shared), fitting]


def prepare(inputs: Inputs, options: ScreenOptions) -> Plan:
    """Load the lines, their responses and their mutations, and choose the genes to fit."""
    screen = _read(inputs, options)
    lines, drugs = screen.responses.shape
    mean = pd.Series(np.nanmean(standardise(screen.responses.to_numpy()), axis=1), screen.responses.index)
    panel = build_panel(inputs, screen.units, Response(f"{drugs:,} drugs", "response", mean), options.folds)
    panel = replace(panel, notes=[*screen.notes, *panel.notes])
    mutations = screen.units.mean(training_of(inputs)[1].mutations.reindex(screen.units.numbers.index).astype(float))
    blocks = _blocks(lines, len(shared_genes(inputs)), drugs, options)
    return Plan(inputs, options, screen, panel, *reference_and_genes(inputs, panel, options), mutations, blocks)


def _read(inputs: Inputs, options: ScreenOptions) -> Screen:
    return read_screen(inputs, max(MIN_LINES, MIN_PER_FOLD * options.folds))


def _drug_seconds(lines: int, genes: int, options: ScreenOptions) -> float:
    """The rough one-core time of one drug in one fit."""
    scanning = 3e-4 + 1.1e-10 * lines * genes
    if options.fit == "borrowing":
        return scanning + 8e-7 * lines + 4e-10 * lines * min(lines, genes)
    return scanning + design_seconds(lines, genes) * (2 if options.fit == "automatic" else 1)


def _blocks(lines: int, genes: int, drugs: int, options: ScreenOptions) -> list[np.ndarray]:
    size = min(SHARD_SECONDS / _drug_seconds(lines, genes, options), MAX_SHARD_COEFFICIENTS / genes)
    return np.array_split(np.arange(drugs), math.ceil(drugs / max(1, int(size))))


def _bytes(inputs: Inputs, lines: int, genes: int, drugs: int) -> float:
    """A worker's peak memory, erring high. `benchmarks.screen` prints it beside the measured one."""
    scored = sum(len(inputs.datasets[cohort.dataset].expression) for cohort in inputs.spec.cohorts)
    fitting = 44 * lines * genes + 30 * lines * min(lines, genes) + 64 * lines * drugs
    return 4e8 + fitting + 4 * genes * drugs + 24 * scored * (genes + drugs)
