"""The finished runs that evidence is about. One may be an imported model file, with no training data or tables."""

from dataclasses import dataclass, replace

import pandas as pd

from analysis.errors import UserError
from analysis.method import Inputs
from analysis.model.frozen import Model
from analysis.model.signature import signature_table
from analysis.result import Summary
from analysis.spec import Spec
from analysis.tables import Tables
from analysis.validation.by_drug import DrugNames, ManyDrugs, cohorts_by_drug
from analysis.validation.result import CohortResult
from analysis.wording import listed

ABOUT_ALL_DRUGS = ("apply", "network")  # the evidence that takes a screen whole


@dataclass(frozen=True)
class Parent:
    """A finished run that has a model."""

    spec: Spec
    summary: Summary
    tables: Tables
    model: Model

    @property
    def title(self) -> str:
        return self.model.scale.target or self.spec.name or self.spec.method

    def signature(self) -> pd.DataFrame:
        """gene, weight and direction, heaviest first: as the run's page gives them, or else from the model."""
        table = self.tables["signature"] if "signature" in self.tables else signature_table(self.model)
        return table[["gene", "weight", "direction"]].sort_values("weight", key=abs, ascending=False, kind="stable")


def parents(inputs: Inputs) -> list[Parent]:
    """The run that the evidence attaches to, then any others."""
    if not inputs.earlier:
        raise UserError("Choose the finished run that this evidence is for.", field="based_on")
    found = []
    for spec, result in inputs.earlier:
        if result.model is None:
            message = f"The run '{spec.name or spec.method}' has no model. Choose a run that found one."
            raise UserError(message, field="based_on")
        found.append(Parent(spec, result.summary, result.tables, result.model))
    return found if inputs.spec.method in ABOUT_ALL_DRUGS else [_of_one_drug(parent, inputs) for parent in found]


def _of_one_drug(parent: Parent, inputs: Inputs) -> Parent:
    """A screen stands for the first drug that a cohort was given, since no outcome is tested against their mean."""
    if not isinstance(scorer := parent.model.scorer, ManyDrugs):
        return parent
    spec, names = parent.spec, DrugNames.by_size(scorer.line_counts)
    given = spec.options.get("drug_given") or (spec.train.response if spec.train else None)
    own = cohorts_by_drug(
        inputs.with_cohorts([each for each in spec.cohorts if each.dataset in inputs.datasets]), names, given
    )
    asked = list(dict.fromkeys(drug for _, drug in cohorts_by_drug(inputs, names, given) if drug))
    if len(asked) > 1 and inputs.spec.method != "specificity":
        message = f"This evidence is about one drug, but the cohorts were given {listed(asked)}. Narrow them to one."
        raise UserError(message, field="cohorts.0.where")
    drug = next(filter(None, [*asked, *(drug for _, drug in own)]), None)
    if drug is None:
        message = (
            "This evidence is about one drug, and no cohort names one of the screen's. Open a drug as a model first."
        )
        raise UserError(message, field="based_on")
    train = spec.train and spec.train.model_copy(update={"response": drug})
    spec = spec.model_copy(update={"train": train, "cohorts": [cohort for cohort, its in own if its == drug]})
    summary = parent.summary.model_copy(
        update={"cohorts": [each for each in parent.summary.cohorts if each.drug == drug]}
    )
    tables = {name: parent.tables[name] for name in ["predictions"] if name in parent.tables}
    return Parent(spec, summary, tables, scorer.drug_model(parent.model, drug))


def earlier_cohorts(parent: Parent) -> list[tuple[CohortResult, pd.DataFrame]]:
    """Return the cohorts of the parent's own run, each with its rows of `predictions`."""
    rows = parent.tables.get("predictions")
    return [] if rows is None else [(each, rows[rows["cohort"] == each.name]) for each in parent.summary.cohorts]


def inherit_cohorts(inputs: Inputs) -> Inputs:
    """With the cohorts of the model's run, unless the spec names its own."""
    return inputs if inputs.spec.cohorts else inputs.with_cohorts(parents(inputs)[0].spec.cohorts)


def has_training(inputs: Inputs) -> bool:
    """Return whether the model's training dataset is still at hand."""
    train = parents(inputs)[0].spec.train
    return train is not None and train.dataset in inputs.datasets


def training_inputs(inputs: Inputs) -> Inputs:
    """The inputs of the model's own run, less any cohort that has been deleted since."""
    parent = parents(inputs)[0]
    spec = parent.spec
    if parent.model.training is None:
        raise UserError("This marker was given, so it has no training data.", field="based_on")
    if spec.train is None:
        raise UserError("This model was imported from a file, which holds no training data.", field="based_on")
    if spec.train.dataset not in inputs.datasets:
        message = f"The training dataset '{spec.train.dataset}' has been deleted, or is not yours to open."
        raise UserError(message, field="based_on")
    return replace(inputs, spec=spec).with_cohorts([each for each in spec.cohorts if each.dataset in inputs.datasets])


def check_coverage(model: Model, inputs: Inputs) -> int:
    """Refuses a cohort that lacks too many of the model's genes. Returns how many values will be harmonised."""
    values = 0
    for number, cohort in enumerate(inputs.spec.cohorts):
        expression = inputs.datasets[cohort.dataset].expression
        model.check_coverage(expression.columns, cohort.dataset, f"cohorts.{number}.dataset")
        values += expression.size
    return values
