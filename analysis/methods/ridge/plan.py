"""What a ridge run on one drug fits, and what that costs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.data.responses import read_response
from analysis.method import Inputs, Stage
from analysis.methods.ridge.genes import reference_and_genes
from analysis.methods.ridge.options import RidgeOptions
from analysis.methods.ridge.responses import other_responses
from analysis.methods.shared.panel import Panel, check_panel, load_panel, training_of
from analysis.model.harmonise import Reference
from analysis.stats.enrichment import merge_collections
from analysis.stats.matrices import fill_gaps, moments, take


@dataclass(frozen=True)
class Plan:
    """What every shard of a run needs, loaded once."""

    inputs: Inputs
    options: RidgeOptions
    panel: Panel
    reference: Reference
    genes: pd.Index  # the panel's genes that the model uses
    responses: pd.DataFrame  # lines × drugs: the run's own first, then those that it borrows from


def check(inputs: Inputs, options: RidgeOptions) -> list[Stage]:
    """Refuse inputs that cannot be run, and return the one stage: a shard for each fold, and one for all lines."""
    outline = check_panel(inputs, folds=options.folds)
    merge_collections(inputs.gene_sets, options.gene_sets, "options.gene_sets")
    lines, fits = len(outline.lines), options.folds + 1
    borrowed_from = training_of(inputs)[1].responses.shape[1] * (options.fit == "borrowing")
    seconds = design_seconds(lines, len(outline.genes)) + borrowing_seconds(lines, borrowed_from)
    return [Stage("Fitting ridge models", fits, fits * seconds)]


def design_seconds(lines: int, genes: int) -> float:
    """Return the rough one-core time of decomposing the expression of one fit."""
    side = min(lines, genes)
    return 1.2e-11 * lines * genes * side + 7e-11 * side**3 + 1e-8 * lines * genes


def borrowing_seconds(lines: int, drugs: int) -> float:
    """Return the rough one-core time of completing and decomposing the responses of one fit."""
    return 4e-10 * lines * min(lines, drugs) * (lines + drugs)


def prepare(inputs: Inputs, options: RidgeOptions) -> Plan:
    """Load the lines and responses, and choose the genes to fit."""
    panel = load_panel(inputs, folds=options.folds)
    responses = pd.DataFrame({panel.drug: panel.response}, index=panel.lines)
    if options.fit == "borrowing":
        responses = responses.join(other_responses(inputs, panel.units, panel.drug))
    return Plan(inputs, options, panel, *reference_and_genes(inputs, panel, options), responses)


def every_sample(run: Plan) -> tuple[np.ndarray, pd.DataFrame]:
    """Return the genes and the response with replicates apart, as oncoPredict's final fit takes them."""
    (train, dataset), samples = training_of(run.inputs), run.panel.profiles
    response = read_response(dataset, run.panel.drug, samples.index, train.sensitive, "train")
    values = take(samples, samples.index, run.genes).to_numpy()
    return fill_gaps(values, moments(values).mean), response.values.to_frame(run.panel.drug)


def split_genes(panel: Panel, genes: pd.Index, fold: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the `genes` of the training lines and of the held-out `fold`, each lines × genes without gaps."""
    split = panel.split(fold)
    kept = panel.genes.get_indexer(genes) if len(genes) < len(panel.genes) else slice(None)
    return split.train_x[:, kept], split.test_x[:, kept]
