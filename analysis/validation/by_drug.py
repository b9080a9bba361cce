"""A model of many drugs on cohorts: each cohort's outcomes are tested against the drug that it was given."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, Self, runtime_checkable

import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.selection import as_text, select_samples
from analysis.method import Inputs
from analysis.model.frozen import Model
from analysis.model.signature import viewed_genes
from analysis.spec import Cohort
from analysis.validation.cohorts import Tested, Validation, cohorts_methods, validate

NO_DRUG = (
    "No treatment column names a drug of the screen, so these samples are scored but their outcomes are not tested. "
    "Open the drug that they were given as a model, and apply that."
)
MEAN_SCORE = "Where no drug is named, a sample's one score and its marker group are its mean over all drugs, in SDs."


@runtime_checkable
class ManyDrugs(Protocol):
    """A scorer that holds a model for each drug of a screen."""

    @property
    def line_counts(self) -> pd.Series:
        """By drug, the number of lines that have its response."""

    def drug_model(self, model: Model, drug: str) -> Model:
        """Return the ordinary model of one `drug` of `model`, whose scorer this is."""


class DrugNames:
    """Finds a drug by another source's name for it. Case, punctuation and an id in brackets do not count."""

    def __init__(self, drugs: Iterable[str]) -> None:
        """Of `drugs` that are named alike, the first is found."""
        names = list(drugs)
        self._exact, self._plain = set(names), {self._key(name): name for name in reversed(names)}

    @classmethod
    def by_size(cls, line_counts: pd.Series) -> Self:
        """Of a drug that was screened twice, prefer the screening with more lines."""
        return cls(line_counts.sort_values(ascending=False, kind="stable").index)

    @staticmethod
    def _key(name: str) -> str:
        return "".join(filter(str.isalnum, name.partition(" (")[0].casefold())) or name

    def find(self, name: str) -> str | None:
        """Return the drug that `name` means, if there is one."""
        return name if name in self._exact else self._plain.get(self._key(name))


def cohorts_by_drug(inputs: Inputs, drugs: DrugNames, drug_given: str | None) -> list[tuple[Cohort, str | None]]:
    """Return the spec's cohorts, each with the drug to test it against. One with several drugs' arms is split by arm.

    `drug_given` stands for a cohort whose own data name no drug.
    """
    found: list[tuple[Cohort, str | None]] = []
    for cohort in inputs.spec.cohorts:
        if not has_outcomes(cohort):
            found.append((cohort, None))
        elif cohort.response:
            found.append((cohort, drugs.find(cohort.response) or drug_given))
        else:
            found += list(_arms(cohort, inputs.datasets[cohort.dataset], drugs)) or [(cohort, drug_given)]
    return found


def with_cohorts_by_drug(inputs: Inputs, model: Model) -> Inputs:
    """Return the inputs with the cohorts that `validate_by_drug` will report."""
    if not isinstance(model.scorer, ManyDrugs):
        return inputs
    pairs = cohorts_by_drug(inputs, DrugNames.by_size(model.scorer.line_counts), None)
    return inputs.with_cohorts([cohort for cohort, _ in pairs])


def has_outcomes(cohort: Cohort) -> bool:
    """Return whether the cohort names anything to test a score against."""
    return bool(cohort.time or cohort.label or cohort.response)


def _arms(cohort: Cohort, dataset: Dataset, drugs: DrugNames) -> Iterator[tuple[Cohort, str | None]]:
    """The cohort's parts by the first treatment column that names a drug; nothing if none does."""
    samples = dataset.samples.loc[select_samples(dataset, cohort)]
    for column in filter(None, [*cohort.where, dataset.design.arm]):
        arms = as_text(samples[column])
        parts: dict[str | None, list[str]] = {}
        for arm in sorted(arms.dropna().unique()):
            parts.setdefault(drugs.find(arm), []).append(arm)
        if not any(parts):
            continue
        if len(parts) == 1 and arms.notna().all():
            yield cohort, next(iter(parts))
            return
        for drug in sorted(parts, key=lambda drug: drug is None):
            if drug or arms.notna().all():
                yield cohort.model_copy(update={"where": cohort.where | {column: parts[drug]}}), drug
        if arms.isna().any():  # no condition selects samples without an arm, and they need their scores too
            yield cohort, None
        return


def validate_by_drug(
    model: Model,
    inputs: Inputs,
    *,
    drug_given: str | None = None,
    reuse: str | None = None,
    earlier: Sequence[Tested] = (),
) -> Validation:
    """Return `validate` of any model. One of many drugs predicts them all, and is never tested by their mean."""
    if not isinstance(scorer := model.scorer, ManyDrugs):
        return validate(model, inputs, reuse=reuse, earlier=earlier)
    pairs = cohorts_by_drug(inputs, DrugNames.by_size(scorer.line_counts), drug_given)
    kept = {"dataset", "where", "exclude", "unit", "strata"}
    found = validate(
        model, inputs.with_cohorts([Cohort(**cohort.model_dump(include=kept)) for cohort, _ in pairs]), reuse=reuse
    )
    # A stored cutoff is that of the mean, so a reused mapping cannot serve one drug.
    drugs = [None if reuse else drug for _, drug in pairs]
    for drug in dict.fromkeys(filter(None, drugs)):
        places = [place for place, given in enumerate(drugs) if given == drug]
        tested = validate(
            scorer.drug_model(model, drug),
            inputs.with_cohorts([pairs[place][0] for place in places]),
            genes=list(viewed_genes(model)),
            earlier=[each for each in earlier if each[0].drug == drug],
        )
        _take_over(found, tested, places, drug)
    for (cohort, named), tested_drug, result in zip(pairs, drugs, found.cohorts, strict=True):
        if has_outcomes(cohort) and not tested_drug:
            reason = (
                f"With a reused mapping its outcomes are not tested. Open {named} as a model." if named else NO_DRUG
            )
            found.notes.append(f"{result.name}: {reason}")
    found.notes += [MEAN_SCORE] * (not all(drugs))
    found.methods_text = cohorts_methods(found.cohorts)
    return found


def _take_over(found: Validation, tested: Validation, places: list[int], drug: str) -> None:
    """Put one drug's tests in place of the mean's scores, for the cohorts at these `places`."""
    names = {own.name: found.cohorts[place].name for own, place in zip(tested.cohorts, places, strict=True)}
    for own, place in zip(tested.cohorts, places, strict=True):
        changes = {"name": names[own.name], "drug": drug, "sentence": f"Model of {drug}: {own.sentence}"}
        found.cohorts[place] = own.model_copy(update=changes)
    others = ~found.tables["predictions"]["cohort"].isin(names.values()).to_numpy()
    for name, table in tested.tables.items():
        own_rows = table.assign(cohort=table["cohort"].map(names)) if "cohort" in table else table
        before = found.tables.get(name, table[:0])
        # `_cohort_genes` names no cohort, but has the rows of `predictions`.
        before = before[~before["cohort"].isin(names.values()) if "cohort" in before else others]
        found.tables[name] = pd.concat([before, own_rows], ignore_index=True) if len(before) else own_rows
    outdated = tuple(f"{name}: " for name in names.values())
    found.notes = list(dict.fromkeys([*(note for note in found.notes if not note.startswith(outdated)), *tested.notes]))
