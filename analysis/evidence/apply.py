"""Apply a finished model to other datasets, and give the share called sensitive per indication (Li 2015, Table 1)."""

from dataclasses import dataclass

import pandas as pd

from analysis.data.outcomes import check_cohorts
from analysis.data.selection import as_text, sample_column
from analysis.errors import UserError
from analysis.evidence.parent import check_coverage, earlier_cohorts, parents
from analysis.fields import Strict, option
from analysis.method import Inputs, Method, Outputs, Shard, Stage
from analysis.model.frozen import Model
from analysis.result import Result
from analysis.stats.intervals import wilson_interval
from analysis.tables import Tables
from analysis.validation.by_drug import validate_by_drug, with_cohorts_by_drug
from analysis.validation.scoring_result import scoring_result

FEW_GROUPS = 10


class ApplyOptions(Strict):
    """The options of `apply`."""

    group_by: str | None = option(None, "Compare by", max_length=200, choices="sample_columns", basic=True)
    """A column of the sample table, such as cancer type. The share called sensitive is given for each of its values. If
    empty, a tissue or cancer-type column is used where there is one."""
    reuse: str | None = option(None, "Same platform as", max_length=500)
    """The name of one of the model's own cohorts, as its result shows it. That cohort's harmonisation and cutoff are
    used again, which gives a marker group even to a single sample."""


@dataclass(frozen=True)
class Plan:
    """What the shard and the last step share."""

    inputs: Inputs
    options: ApplyOptions
    model: Model


def check(inputs: Inputs, options: ApplyOptions) -> list[Stage]:
    """Refuse cohorts that the model cannot score, or return the one stage."""
    model = parents(inputs)[0].model
    if not inputs.spec.cohorts:
        raise UserError("Choose a dataset to apply the model to.", field="cohorts.0.dataset")
    check_cohorts(inputs)
    if options.reuse:
        model.stored_mapping(options.reuse)
    values = check_coverage(model, inputs)
    if options.group_by:
        datasets = [inputs.datasets[cohort.dataset] for cohort in inputs.spec.cohorts]
        holder = next((each for each in datasets if options.group_by in each.samples), datasets[0])
        groups = as_text(sample_column(holder, options.group_by, "options.group_by")).dropna()
        if groups.nunique() > max(len(groups) / 2, FEW_GROUPS) or groups.isin(groups.index).any():
            message = f"'{options.group_by}' tells single samples apart. Compare by a column that groups them."
            raise UserError(message, field="options.group_by")
        if options.group_by in (model.reference.batch_column, holder.design.study or holder.design.batch):
            raise UserError(
                f"This model harmonises each value of '{options.group_by}' on its own, which erases the differences "
                "between them. Compare by another column.",
                field="options.group_by",
            )
    return [Stage("Scoring samples", 1, 1 + values * 5e-8)]


def prepare(inputs: Inputs, options: ApplyOptions) -> Plan:
    """Return the plan, with the model of the run that this is evidence for."""
    return Plan(inputs, options, parents(inputs)[0].model)


def shard(plan: Plan, _: Shard) -> Tables:
    """Return each sample's indication: its value in the column that groups the samples."""
    inputs, parts = with_cohorts_by_drug(plan.inputs, plan.model), []
    for cohort, outcomes in zip(inputs.spec.cohorts, check_cohorts(inputs), strict=True):
        dataset, column = inputs.datasets[cohort.dataset], plan.options.group_by
        values = dataset.samples.get(column or dataset.design.tissue)
        if values is not None:
            normal = dataset.design.is_normal(dataset.samples)[outcomes.samples]
            keeps_normals = normal.all() or values.name == dataset.design.sample_type
            indication = as_text(values[outcomes.samples[keeps_normals | ~normal]]).fillna("unknown")
            named = {"cohort": outcomes.name, "column": str(values.name), "indication": indication.to_numpy()}
            parts.append(pd.DataFrame({"sample": indication.index, **named}))
    return {"indications": pd.concat(parts, ignore_index=True)} if parts else {}


def finish(plan: Plan, outputs: Outputs) -> Result:
    """Validate the model on the cohorts, and return the result."""
    parent = parents(plan.inputs)[0]
    validation = validate_by_drug(plan.model, plan.inputs, reuse=plan.options.reuse, earlier=earlier_cohorts(parent))
    tables, methods_text = validation.tables, "The frozen model was applied without refitting."
    if (indications := next(outputs(0)).get("indications")) is not None:
        called = tables["predictions"].dropna(subset="group").merge(indications, on=["cohort", "sample"])
        called = called.drop_duplicates(["cohort", "indication", "unit"])
        if len(called):
            tables["indications"] = share_sensitive(called)
            methods_text += (
                " The share called sensitive counts a patient's first tumour, and has Wilson's 95% interval."
            )
    # Thresholds that were chosen after seeing these patients flatter their held-out scores too.
    flattered = parent.summary.exploratory and "held out" in set(tables["predictions"]["basis"])
    return scoring_result(plan.model, validation, methods_text, exploratory=flattered)


def share_sensitive(called: pd.DataFrame) -> pd.DataFrame:
    """Return the share of `called` samples that are sensitive, by cohort and indication, with Wilson's interval."""
    groups = called.assign(sensitive=called["group"] == "sensitive").groupby(["cohort", "column", "indication"])
    table = groups.agg(n=("sensitive", "size"), sensitive=("sensitive", "sum"), median_score=("score", "median"))
    low, high = wilson_interval(table["sensitive"], table["n"])
    table = table.assign(share=table["sensitive"] / table["n"], low=low, high=high)
    return table.reset_index().sort_values(["cohort", "share", "n"], ascending=[True, False, False], ignore_index=True)


METHOD = Method(
    name="apply",
    title="Apply to a dataset",
    description="Scores and marker groups for new samples, validation where they have outcomes, and the share called "
    "sensitive per cancer type.",
    learns_from=(),
    options=ApplyOptions,
    check=check,
    prepare=prepare,
    shard=shard,
    finish=finish,
)
