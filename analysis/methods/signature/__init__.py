"""A marker that the user gives: nothing is fitted, so every patient is a fair test of it."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.data.fingerprints import probe_genes
from analysis.data.outcomes import check_cohorts
from analysis.errors import UserError
from analysis.method import Inputs, Method, Outputs, Stage
from analysis.methods.signature.marker import Marker, marker_name, read_marker
from analysis.methods.signature.options import SignatureOptions
from analysis.methods.signature.scorer import SsgseaScorer
from analysis.model.frozen import About, Given, Model
from analysis.model.scale import Scale
from analysis.model.scorers import LinearScorer
from analysis.model.seen import Seen
from analysis.model.signature import heaviest_genes
from analysis.result import Result
from analysis.validation.cohorts import validate
from analysis.validation.scoring_result import scoring_result
from analysis.wording import counted, listed

SCORES = {
    "z-score": ("Mean z-score", "the mean of their z-scores within each study"),
    "weights": ("Weighted expression", "the sum of their weights times their log expression, centred in each study"),
    "ssgsea": ("ssGSEA score", "ssGSEA (Barbie et al. 2009; exponent 0.25), divided by the number of genes ranked"),
}


@dataclass(frozen=True)
class Plan:
    """The marker, and the model that scores it."""

    inputs: Inputs
    options: SignatureOptions
    marker: Marker
    model: Model


def prepare(inputs: Inputs, options: SignatureOptions) -> Plan:
    """Return the marker as a model, or refuse the options."""
    marker, spec = read_marker(inputs, options), inputs.spec
    if options.favourable is None:
        raise UserError("Say whether a high or a low score is expected to do well.", field="options.favourable")
    weights, scale = (
        marker.weights,
        Scale(target=marker.title, label=SCORES[options.scoring][0], sensitive=options.favourable),
    )
    if options.scoring == "ssgsea":
        if weights.abs().nunique() > 1:
            raise UserError(
                "ssGSEA takes no weights. Give the genes alone, or choose another score.", field="options.scoring"
            )
        model = Model(SsgseaScorer(np.sign(weights)), scale, given=Given("none"))
    elif options.scoring == "weights":
        model = Model(LinearScorer(weights, 0.0), scale, given=Given("centre"))
    else:
        model = Model(LinearScorer(weights / weights.abs().sum(), 0.0), scale)
    about = About(method=spec.method, name=spec.name, simulated=inputs.simulated)
    return Plan(inputs, options, marker, replace(model, about=about))


def check(inputs: Inputs, options: SignatureOptions) -> list[Stage]:
    """Refuse a marker that its cohorts cannot score. There is no stage: scoring is the last step's work."""
    if inputs.spec.train:
        raise UserError("A signature is given, not trained. Name the dataset as a cohort.", field="train.dataset")
    if not inputs.spec.cohorts:
        raise UserError("Choose a cohort to test the marker on.", field="cohorts.0.dataset")
    model = prepare(inputs, options).model
    check_cohorts(inputs)
    for cohort in inputs.spec.cohorts:
        model.check_coverage(inputs.datasets[cohort.dataset].expression.columns, cohort.dataset, "options.genes")
    if options.chosen_on and options.chosen_on not in inputs.datasets:
        raise UserError(f"There is no dataset called '{options.chosen_on}'.", field="options.chosen_on")
    return []


def finish(plan: Plan, _: Outputs) -> Result:
    """Score and test the cohorts, and return the result with the model."""
    model, options, marker = plan.model, plan.options, plan.marker
    if options.chosen_on:
        looked_at = plan.inputs.datasets[options.chosen_on].expression
        model = replace(
            model, given=replace(model.given, chosen_on=Seen.of([(looked_at, None)], probe_genes(looked_at)))
        )
    origin = f"was chosen on {options.chosen_on}" if options.chosen_on else "was given, and not fitted to any outcome"
    methods_text = (
        f"The marker ({marker.title}; {counted(len(marker.weights), 'gene', 'genes')}) {origin}. Its score is "
        f"{SCORES[options.scoring][1]}, and a {options.favourable} score was expected to do well."
    )
    notes = [f"Read under their current symbols: {listed(marker.renamed, 20)}."] if marker.renamed else []
    validation = validate(model, plan.inputs, genes=heaviest_genes(model))
    for cohort, genes in validation.missing_genes.items():
        if len(genes):
            notes.append(f"{cohort} has no usable values for {listed(genes, 20)}, in one study or in all.")
    result = scoring_result(model, validation, methods_text, notes=notes)
    return replace(result, model=replace(model, mappings=validation.mappings))


METHOD = Method(
    name="signature",
    title="Gene or signature",
    description="Tests one gene, your own list or a published signature on patients. Nothing is trained.",
    learns_from=(),
    options=SignatureOptions,
    check=check,
    prepare=prepare,
    shard=lambda plan, shard: {},
    finish=finish,
    subject=marker_name,
)
