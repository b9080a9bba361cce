"""Drug specificity (Li 2015, Figs 3 and 4): every model on every treatment arm, and the marker × treatment test."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from analysis.data.grouping import read_grouping
from analysis.data.outcomes import read_outcomes
from analysis.data.selection import as_text, find_dataset, require_matches, sample_column
from analysis.errors import UserError
from analysis.evidence.interaction import interaction_test
from analysis.evidence.parent import Parent, check_coverage, inherit_cohorts, parents
from analysis.fields import Strict, option
from analysis.method import Inputs, Method, Outputs, Shard, Stage
from analysis.result import Result, Summary
from analysis.spec import Cohort
from analysis.stats.effect import Figures
from analysis.tables import Tables
from analysis.validation.assess import MIN_TO_JUDGE
from analysis.validation.cohorts import validate
from analysis.validation.views import cohort_table
from analysis.wording import listed, p_text

MAX_MODELS = MAX_ARMS = 6
TEST_COLUMNS = ["value", "low", "high", "p", "verdict"]
CELL_COLUMNS = [
    *("n", "n_sensitive", "in_sample", "verdict", "responder_label"),
    *("hazard_ratio", "hazard_ratio_low", "hazard_ratio_high", "logrank_p", "cox_hazard_ratio", "cox_low", "cox_high"),
    *("auc", "auc_low", "auc_high", "accuracy", "sensitivity", "specificity", "ppv", "npv"),
]


class SpecificityOptions(Strict):
    """The options of `specificity`."""

    arm_column: str | None = option(None, "Treatment column", max_length=200, choices="sample_columns", basic=True)
    """The column that names each patient's arm. If empty, the dataset's arm, or else the one by which the cohort was
    chosen. All its arms are compared, whichever one the cohort names."""
    own_arm: str | None = option(None, "Arm given this model's drug", max_length=200)
    """If empty, the arm named like the drug, or else the arm on which the model was tested."""
    arms: list[str] = option(
        [],
        "Arms",
        max_length=MAX_ARMS,
        description=f"The arms to compare. If empty, all that have at least {MIN_TO_JUDGE} patients with outcomes.",
    )


class SpecificityFigures(Figures):
    """The column of survival times, which is empty if the arms were compared by response."""

    time_label: str


@dataclass(frozen=True)
class Plan:
    """The arms, the models, and which arm was given each model's drug."""

    inputs: Inputs  # with one cohort for each arm
    arms: list[str]
    models: list[Parent]
    titles: list[str]
    own_arms: list[str | None]
    notes: list[str]


def prepare(inputs: Inputs, options: SpecificityOptions) -> Plan:
    """Find the trial's arms and each model's own, or refuse."""
    models, cohorts = parents(inputs), inherit_cohorts(inputs).spec.cohorts
    if len(models) > MAX_MODELS:
        raise UserError(f"Choose at most {MAX_MODELS} models.", field="based_on")
    number = next((number for number, cohort in enumerate(cohorts) if cohort.time or cohort.label), None)
    if number is None:
        raise UserError(
            "Choose a trial with two or more arms, and its survival or response.", field="cohorts.0.dataset"
        )
    trial = cohorts[number]
    designed = find_dataset(inputs.datasets, trial, f"cohorts.{number}").design.arm
    column = options.arm_column or designed or (next(iter(trial.where)) if len(trial.where) == 1 else None)
    if column is None:
        raise UserError("Choose the column that names each patient's treatment.", field="options.arm_column")
    arms, notes = _find_arms(inputs, trial, column, options.arms, f"cohorts.{number}")

    own_arms = [_own_arm(each, column, arms, each.spec.cohorts) for each in models]
    own_arms[0] = _named(arms, [options.own_arm]) if options.own_arm else _own_arm(models[0], column, arms, cohorts)
    if own_arms[0] is None:
        raise UserError(f"Say which arm was given this model's drug: {listed(arms)}.", field="options.own_arm")
    named = [*cohorts, *(cohort for model in models for cohort in model.spec.cohorts)]
    by_arm = [_arm_cohort(trial, column, arm, named) for arm in arms]
    return Plan(inputs.with_cohorts(by_arm), arms, models, _titles(models), own_arms, notes)


def check(inputs: Inputs, options: SpecificityOptions) -> list[Stage]:
    """Refuse a trial that a model cannot score, or return the stage, with a shard for each model."""
    plan = prepare(inputs, options)
    values = sum(check_coverage(each.model, plan.inputs) for each in plan.models)
    return [Stage("Scoring the arms", len(plan.models), 1 + values * 5e-8)]


def shard(plan: Plan, part: Shard) -> Tables:
    """Return one model's scores and figures in every arm."""
    model, title = plan.models[part.index].model, plan.titles[part.index]
    validation = validate(model, plan.inputs)
    arm_of = dict(zip((cohort.name for cohort in validation.cohorts), plan.arms, strict=True))
    rows = validation.tables["predictions"]
    rows = rows.assign(model=title, arm=rows["cohort"].map(arm_of), risk=model.scale.risk(rows["score"]))
    # Each arm numbers its own strata, but the test needs them numbered across the arms.
    trial = plan.inputs.spec.cohorts[0]
    grouping = read_grouping(plan.inputs.datasets[trial.dataset], trial, pd.Index(rows["sample"]))
    rows["stratum"] = grouping.table["stratum"].to_numpy()
    effects = [interaction_test(rows, arm) for arm in plan.arms]
    tests = pd.DataFrame([dict(each) if each.value else {} for each in effects], columns=TEST_COLUMNS)
    tests = tests.rename(columns={"value": "ratio"})
    own = [arm == plan.own_arms[part.index] for arm in plan.arms]
    cells = pd.DataFrame({"model": title, "arm": plan.arms, "own_arm": own})
    cells = cells.join(
        [cohort_table(validation.cohorts).reindex(columns=CELL_COLUMNS), tests.add_prefix("interaction_")]
    )
    texts = pd.DataFrame(
        {"note": [f"{title} model, {note}" for note in validation.notes if note.startswith(tuple(arm_of))]}
    )
    return {
        "arm_scores": rows.drop(columns=["cohort", "risk"]),
        "specificity": cells,
        "notes": texts,
        "grouping": pd.DataFrame({"sentence": [grouping.words.sentence(trial.dataset, "patient")]}),
    }


def finish(plan: Plan, outputs: Outputs) -> Result:
    """Return the result. Its verdict is the first model's interaction with its own arm."""
    parts = list(outputs(0))
    tables = {
        name: pd.concat([part[name] for part in parts], ignore_index=True) for name in ("arm_scores", "specificity")
    }
    cells, time_label = parts[0]["specificity"], plan.inputs.spec.cohorts[0].time or ""
    verdict = cells.loc[cells["own_arm"], "interaction_verdict"].item()
    summary = Summary(
        verdict=verdict if pd.notna(verdict) else None,
        sentence=_sentence(cells),
        notes=[*plan.notes, *(note for part in parts for note in part["notes"]["note"])],
        methods_text=(
            f"Each model was applied to the arms {listed(plan.arms)} of {plan.inputs.spec.cohorts[0].dataset}, which "
            f"were harmonised together. The marker × treatment interaction was tested by "
            f"{'Cox' if time_label else 'logistic'} regression on the standardised score, the arm, and the product of "
            "the score with one arm (Wald's test), with one value for each patient and within strata. "
            "Patients whose outcomes a model had seen were given their held-out "
            "scores, with the standard error multiplied by √2, or else left out of the test."
        ),
        grouping=parts[0]["grouping"]["sentence"].item(),
        figures=SpecificityFigures(time_label=time_label),
    )
    return Result(summary, tables)


def _find_arms(
    inputs: Inputs, trial: Cohort, column: str, wanted: list[str], field: str
) -> tuple[list[str], list[str]]:
    """The arms in the order of their names, and notes on those left out."""
    dataset = find_dataset(inputs.datasets, trial, field)
    treatment = as_text(sample_column(dataset, column, "options.arm_column"))
    if wanted:
        treatment = treatment.where(require_matches(treatment, wanted, "options.arms"))
    everyone = trial.model_copy(update={"where": {name: v for name, v in trial.where.items() if name != column}})
    outcomes = read_outcomes(dataset, everyone, field).by_unit()
    given = treatment[outcomes.index[outcomes["time" if trial.time else "responder"].notna()]].dropna()
    # A selection matches in any case, so "Placebo" and "placebo" are one arm.
    sizes = given.groupby(given.str.casefold()).agg(["first", "size"])
    arms, small = (
        sizes.loc[enough, "first"].tolist() for enough in (sizes["size"] >= MIN_TO_JUDGE, sizes["size"] < MIN_TO_JUDGE)
    )
    if len(arms) < 2:
        raise UserError(
            f"The test needs two arms of at least {MIN_TO_JUDGE} patients with outcomes, and '{column}' has "
            f"{f'only {arms[0]}' if arms else 'none'}.",
            field="options.arms" if wanted else "options.arm_column",
        )
    if len(arms) > MAX_ARMS:
        raise UserError(f"'{column}' has {len(arms)} arms. Name at most {MAX_ARMS} to compare.", field="options.arms")
    return arms, [
        f"Arms left out for having under {MIN_TO_JUDGE} patients with outcomes: {len(small)}."
    ] if small else []


def _named(arms: Sequence[str], names: Sequence[str | list[str] | None]) -> str | None:
    """The first arm that one of the names means."""
    by_key = {arm.casefold(): arm for arm in arms}
    single = (name[0] if isinstance(name, list) and len(name) == 1 else name for name in names)
    keys = (name.strip().casefold() for name in single if isinstance(name, str))
    return next((by_key[key] for key in keys if key in by_key), None)


def _own_arm(parent: Parent, column: str, arms: list[str], cohorts: list[Cohort]) -> str | None:
    return _named(arms, [parent.model.scale.target, *(cohort.where.get(column) for cohort in cohorts)])


def _arm_cohort(trial: Cohort, column: str, arm: str, named: list[Cohort]) -> Cohort:
    """One arm of the trial. It has no covariates or subgroups: the test uses none, and one may not vary in an arm."""
    own = {"where": trial.where | {column: arm}, "responder_after": _responder_after(named, trial, column, arm)}
    return trial.model_copy(update=own | {"adjust_for": [], "subgroups": []})


def _responder_after(cohorts: list[Cohort], trial: Cohort, column: str, arm: str) -> float | None:
    """A boundary that was named for this arm, or for the whole trial. Without one, the arm's median is used."""
    alike = (cohort for cohort in cohorts if (cohort.dataset, cohort.time) == (trial.dataset, trial.time))
    fitting = (cohort for cohort in alike if column not in cohort.where or _named([arm], [cohort.where[column]]))
    return next((cohort.responder_after for cohort in fitting if cohort.responder_after), None)


def _titles(models: list[Parent]) -> list[str]:
    """The drugs' names, with what else is needed to tell the models apart."""
    titles = [each.title for each in models]
    for details in ([each.model.about.method for each in models], range(1, len(models) + 1)):
        counts = Counter(titles)
        titles = [
            f"{title}, {more}" if counts[title] > 1 else title for title, more in zip(titles, details, strict=True)
        ]
    return titles


def _sentence(cells: pd.DataFrame) -> str:
    own, others = cells[cells["own_arm"]].iloc[0], cells[~cells["own_arm"]]
    if pd.isna(own["interaction_p"]):
        return "The marker × treatment test could not be made: an arm has too few out-of-sample patients or events."
    elsewhere = f"the {others['arm'].item()} arm" if len(others) == 1 else "the other arms"
    arms = f"in the {own['arm']} arm than in {elsewhere}"
    if own["interaction_verdict"] == "supported":
        claim = f"The marker is specific to its drug: it foretells the outcome better {arms}"
    elif own["interaction_verdict"] == "opposite":
        claim = f"The marker is not specific to its drug: it foretells the outcome worse {arms}"
    elif (others["verdict"] == "supported").all():
        claim = f"The marker may be merely prognostic: it foretells the outcome in {elsewhere}"
        claim += f", and is not shown to do better in the {own['arm']} arm"
    else:
        claim = f"The marker is not shown to be specific to the {own['arm']} arm"
    return f"{claim} ({p_text(own['interaction_p'])} for a difference between arms)."


METHOD = Method(
    name="specificity",
    title="Drug specificity",
    description="Tests models on every arm of a trial, to tell a predictive marker from a prognostic one.",
    learns_from=(),
    options=SpecificityOptions,
    check=check,
    prepare=prepare,
    shard=shard,
    finish=finish,
    inherits_cohorts=True,
    compares_models=True,
)
