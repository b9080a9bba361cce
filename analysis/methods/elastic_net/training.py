"""The training samples of one or more datasets, with their outcome. No expression value is read here."""

from dataclasses import dataclass, replace

import pandas as pd

from analysis.data.columns import known_text
from analysis.data.covariates import column_of, covariate_cells, read_covariates
from analysis.data.dataset import Dataset
from analysis.data.labels import GroupingWords
from analysis.data.outcomes import Outcome, read_outcomes
from analysis.data.selection import find_dataset, sample_column
from analysis.errors import UserError
from analysis.method import Inputs
from analysis.methods.shared.panel import training_of
from analysis.model.scale import Scale
from analysis.result import Target
from analysis.spec import OutcomeKind, Study, Train
from analysis.stats.elastic_net import Family
from analysis.wording import listed

MIN_UNITS = 12
MIN_EVENTS = 5  # or units of the smaller class
MAX_LEVELS = 12
FAMILIES: dict[OutcomeKind, Family] = {"survival": "cox", "classes": "logistic", "response": "gaussian"}
OUTCOME_KEYS: dict[OutcomeKind, str] = {"survival": "time", "classes": "label", "response": "response"}
CLASSES = ("responder", "non-responder")


@dataclass(frozen=True)
class TrainingSet:
    """The samples that have the outcome and every covariate."""

    # One row for each sample: sample, dataset, study, stratum, unit (a number), time, and y. That is the event, 1 for a
    # non-responder, or the measured response, so that a low score is always the sensitive one.
    samples: pd.DataFrame
    covariates: pd.DataFrame  # the same rows; numbers, or text for categories
    target: Target
    scale: Scale
    time_label: str
    patients: bool  # or else cell lines
    grouping: GroupingWords  # what told the units and strata
    notes: list[str]


def read_training(inputs: Inputs, covariates: list[str]) -> TrainingSet:
    """Return the samples that the spec's training datasets select. Raises UserError if they cannot be learnt from."""
    train, _ = training_of(inputs)
    kind = _outcome_kind(train)
    outcomes: list[Outcome] = []
    parts: list[pd.DataFrame] = []
    for number, part in enumerate(train.parts):
        field = f"train.more.{number - 1}" if number else "train"
        dataset = find_dataset(inputs.datasets, part, field)
        selection = _with_outcome(part, train, dataset)
        outcomes.append(read_outcomes(dataset, selection, field, train=selection))
        parts.append(_rows(dataset, selection, outcomes[-1], kind, field))
    samples = pd.concat(parts, ignore_index=True)
    if samples.duplicated(["dataset", "sample"]).any():
        raise UserError("Some samples are in the run twice. Narrow the further datasets.", field="train.more.0.dataset")
    samples["unit"] = samples.groupby(["dataset", "unit"], sort=False).ngroup()
    sheet = _covariates(inputs, train, samples, covariates)
    complete = sheet.notna().all(axis=1)
    notes = list(dict.fromkeys(note for outcome in outcomes for note in outcome.notes))
    if not complete.all():
        notes.append(f"Without a value for every covariate, and so not trained on: {(~complete).sum():,} samples.")
    samples, sheet = samples[complete].reset_index(drop=True), sheet[complete].reset_index(drop=True)
    check_size(samples, kind)

    labels, name = outcomes[0].labels, str(getattr(train, OUTCOME_KEYS[kind]))
    target, label = {
        "survival": (Target(kind=kind, name=name, label="Excess events"), "Risk score (log hazard)"),
        "classes": (Target(kind=kind, name=name, classes=CLASSES, favourable=CLASSES[0]), "Log odds of no response"),
        "response": (Target(kind=kind, name=name, label=labels.response), f"Predicted {labels.response}"),
    }[kind]
    if kind == "classes":
        notes.append(f"In training, responders are those with {labels.responder}.")
    strata_by = ["dataset"] * (len(parts) > 1) + [name for each in outcomes for name in each.grouping.words.strata_by]
    found_by = next((each.grouping.words.units_by for each in outcomes if each.grouping.words.units_by), "")
    grouping = GroupingWords(
        samples=len(samples),
        units=samples["unit"].nunique(),
        units_by=found_by,
        strata_by=tuple(dict.fromkeys(strata_by)),
    )
    scale = Scale(target=name, label=label)
    return TrainingSet(samples, sheet, target, scale, labels.time, outcomes[0].patients, grouping, notes)


def informative(samples: pd.DataFrame, kind: OutcomeKind) -> int:
    """Count the units that a model can learn from: those with an event, the smaller class, or all that vary."""
    rows = _independent(samples, kind)
    by_stratum = rows.groupby("stratum")
    if kind == "survival":
        return int(rows["y"][by_stratum["y"].transform("size") > 1].sum())
    y = rows["y"][by_stratum["y"].transform("nunique") > 1]
    return len(y) if kind == "response" else int(min(y.sum(), (1 - y).sum()))


def check_size(samples: pd.DataFrame, kind: OutcomeKind) -> None:
    """Refuse `samples` with too few units, or too few events or members of a class."""
    field = f"train.{OUTCOME_KEYS[kind]}"
    if (units := len(_independent(samples, kind))) < MIN_UNITS:
        message = f"Too few samples: {units} independent ones have the outcome and the covariates, and {MIN_UNITS}"
        raise UserError(f"{message} are needed.", field=field)
    if (count := informative(samples, kind)) < MIN_EVENTS:
        what = {"survival": "events", "classes": "samples of the smaller class", "response": "responses that vary"}
        within = " within studies, batches and tissues" * (samples["stratum"].nunique() > 1)
        raise UserError(
            f"Too few {what[kind]}: {count} can be compared{within}, and {MIN_EVENTS} are needed.", field=field
        )


def _independent(samples: pd.DataFrame, kind: OutcomeKind) -> pd.DataFrame:
    return samples.drop_duplicates(["unit", "y"] if kind == "classes" else "unit")


def _outcome_kind(train: Train) -> OutcomeKind:
    named = [kind for kind, key in OUTCOME_KEYS.items() if getattr(train, key)]
    if not named:
        raise UserError("Choose what to learn: a survival time, a response column or a drug.", field="train.time")
    if len(named) > 1:
        columns = listed(getattr(train, OUTCOME_KEYS[kind]) for kind in named)
        message = f"The model learns one outcome, and these are chosen: {columns}. Clear all but one."
        raise UserError(message, field=f"train.{OUTCOME_KEYS[named[-1]]}")
    return named[0]


def _with_outcome(part: Train | Study, train: Train, dataset: Dataset) -> Train:
    """A further dataset holds its outcome in the same columns as the first, unless it names its own classes."""
    own = part.model_dump(include={"dataset", "where", "exclude", "study", "replicates"})
    if train.label:
        own |= {"label": part.label or train.label}
        own |= {"responder": (part.reference if part is not train else None) or train.responder or train.reference}
    if part is not train:
        own |= {"unit": None, "strata": None, "tissue": train.tissue if train.tissue in dataset.samples else None}
    elif train.favourable == "other":
        raise UserError("Name the favourable class as the responders instead.", field="train.responder")
    return train.model_copy(update=own)


def _rows(dataset: Dataset, selection: Train, outcome: Outcome, kind: OutcomeKind, field: str) -> pd.DataFrame:
    table, design = outcome.table, dataset.design
    column = selection.study or design.study or design.batch
    study = pd.Series(outcome.name, table.index)
    if column and column != selection.label:
        names = known_text(sample_column(dataset, column, f"{field}.study"))[table.index].fillna("unknown")
        study = names + f" ({dataset.name})" * bool(selection.more)
    rows = {
        "dataset": dataset.name,
        "study": study,
        "stratum": f"{outcome.name}: " + outcome.grouping.strata,
        "unit": outcome.grouping.units.abs(),
        "time": table["time"],
        "y": {"survival": table["event"], "classes": 1 - table["responder"], "response": table["observed"]}[kind],
    }
    return pd.DataFrame(rows).dropna(subset="y").rename_axis("sample").reset_index()


def _covariates(inputs: Inputs, train: Train, samples: pd.DataFrame, entries: list[str]) -> pd.DataFrame:
    """The datasets' columns are joined first, so that an entry is spelt, cut and logged alike in all of them."""
    if not entries:
        return samples[[]]
    first, field = inputs.datasets[train.dataset], "options.covariates"
    endpoint = first.design.survival_in(train.time or "")
    cells = {}
    for name in (column_of(first, entry) for entry in entries):
        if name in {train.time, train.event, train.label, endpoint and endpoint.event}:
            raise UserError(f"The covariate '{name}' is the outcome itself.", field=field)
        cells[name] = pd.concat(
            covariate_cells(inputs.datasets[dataset], name, field)[own].set_axis(own.index)
            for dataset, own in samples.groupby("dataset")["sample"]
        )
    sheet = read_covariates(replace(first, samples=pd.DataFrame(cells)), entries, samples.index.to_series(), field)
    for label, levels in sheet.select_dtypes(object).nunique().items():
        if levels > MAX_LEVELS:
            message = f"The covariate '{label}' has {levels:,} categories, and the limit is {MAX_LEVELS}."
            raise UserError(message, field=field)
    return sheet
