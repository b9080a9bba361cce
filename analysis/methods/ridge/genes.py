"""The genes that ridge is fitted on, and the scale that cohorts are mapped onto."""

import numpy as np
import pandas as pd

from analysis.data.selection import kept_samples, select_samples
from analysis.errors import UserError
from analysis.method import Inputs
from analysis.methods.ridge.options import FitOptions
from analysis.methods.shared.panel import Panel, training_of
from analysis.model.harmonise import JOINT_VARIANCE_FLOOR, MIN_TO_MAP, Reference, joint_variance
from analysis.stats.combat import batch_adjustments
from analysis.stats.matrices import Moments, moments, take


def reference_and_genes(inputs: Inputs, panel: Panel, options: FitOptions) -> tuple[Reference, pd.Index]:
    """Return the scale that cohorts are mapped onto, and the panel's genes that are fitted."""
    training = panel.profiles
    if options.harmonisation == "joint-combat":  # oncoPredict harmonises once, with the lines of all drugs
        training = take(training_of(inputs)[1].expression, screened_lines(inputs), panel.genes)
    reference = Reference.of(training, options.harmonisation)
    return reference, variable_genes(inputs, reference, options.variable_share)


def screened_lines(inputs: Inputs) -> pd.Index:
    """The lines with a response to any drug."""
    train, dataset = training_of(inputs)
    lines = select_samples(dataset, train, "train")
    return lines[dataset.responses.reindex(lines).notna().any(axis=1).to_numpy()]


def variable_genes(inputs: Inputs, reference: Reference, share: float) -> pd.Index:
    """Return the most variable `share` of the reference's genes, in their original order.

    After a joint ComBat, the variance includes the first cohort's samples, as in oncoPredict.
    """
    genes = reference.genes.index
    training = reference.moments(genes)
    variance = training.variance
    if reference.method == "joint-combat" and inputs.spec.cohorts:
        cohort = inputs.spec.cohorts[0]
        dataset = inputs.datasets[cohort.dataset]
        samples = kept_samples(dataset, cohort)
        if len(samples) >= MIN_TO_MAP:
            theirs = moments(take(dataset.expression, samples, genes).to_numpy())
            varies = (joint_variance(training, theirs) > JOINT_VARIANCE_FLOOR) & (theirs.count > 0)
            genes, batches = genes[varies], [training[varies], theirs[varies]]
            adjusted = [
                Moments(batch.count, batch.mean * move.scale + move.shift, batch.variance * move.scale**2)
                for batch, move in zip(batches, batch_adjustments(batches), strict=True)
            ]
            variance = joint_variance(*adjusted)
    if genes.empty:
        message = (
            f"No gene has a variance above oncoPredict's floor of {JOINT_VARIANCE_FLOOR}. Use another harmonisation."
        )
        raise UserError(message, field="options.harmonisation")
    return genes[np.sort(np.argsort(-variance, kind="stable")[: max(1, int(share * len(genes)))])]
