"""What the run form fills in when a choice is made, so that three choices are enough.

Suggestions come from the dataset's design, never from outcomes, and stand on the form for the user to change.
"""

import json
from collections.abc import Collection

from analysis.data.dataset import Dataset
from analysis.data.endpoints import ANY_ENTRY
from analysis.data.statuses import may_be_reversed
from analysis.registry import find_method
from pages.runs.form.draft import COHORTS, Draft, blocks, where_value
from pages.runs.form.fields import Catalogue, levels

_OUTCOMES = ("train.time", "train.label", "train.response")


def suggest(draft: Draft, changed: Collection[str], catalogue: Catalogue) -> Draft:
    """New values that follow from the changed ones. What the user changed is never overruled."""
    draft, changed = dict(draft), set(changed)
    learns_any = "survival" in find_method(draft["method"]).learns_from

    def offer(path: str, value: object) -> None:
        if path not in changed:
            draft[path] = value
            changed.add(path)

    if learns_any and any(draft.get(path) for path in changed.intersection(_OUTCOMES)):
        for path in _OUTCOMES:  # the model learns one, so choosing it clears the others
            offer(path, None)
    for block in [path.removesuffix(".dataset") for path in draft if path.endswith(".dataset")]:
        dataset = catalogue.dataset(draft[f"{block}.dataset"])
        if dataset is None:
            continue
        design = dataset.design
        if f"{block}.dataset" in changed:
            columns = _columns(dataset, is_cohort=block.startswith(COHORTS))
            if learns_any and not block.startswith(COHORTS):
                columns |= _one_outcome(dataset) if block == "train" else {"label": None}
            for key, value in columns.items():
                offer(f"{block}.{key}", value)
            if block in blocks(draft, COHORTS):
                offer(f"{block}.where", _arm(dataset, draft.get("train.response")))
        if f"{block}.label" in changed:
            response = design.response_in(draft[f"{block}.label"])
            responders = response.values if response else ()
            references = design.normal_values if draft[f"{block}.label"] == design.sample_type else responders
            offer(f"{block}.responder", list(responders))
            offer(f"{block}.reference", references[0] if len(references) == 1 else None)
        endpoint = design.survival_in(draft.get(f"{block}.time") or "")
        if f"{block}.time" in changed:
            offer(f"{block}.event", endpoint.event if endpoint else None)
        if f"{block}.event" in changed:
            event = draft[f"{block}.event"]
            values = endpoint.event_values if endpoint and endpoint.event == event else ()
            is_plain = ANY_ENTRY in values or (values == ("1",) and not may_be_reversed(event))
            offer(f"{block}.event_value", [] if is_plain else list(values))
        if block == "train" and "train.response" in changed:
            measure = dataset.measures.get(draft["train.response"])
            offer("train.sensitive", measure.sensitive if measure else None)
            for cohort in blocks(draft, COHORTS):
                patients = catalogue.dataset(draft[f"{cohort}.dataset"])
                if patients and (arm := _arm(patients, draft["train.response"])):
                    column = json.loads(arm[0])[0]
                    others = [entry for entry in draft.get(f"{cohort}.where") or () if json.loads(entry)[0] != column]
                    offer(f"{cohort}.where", [*arm, *others])
    return draft


def _columns(dataset: Dataset, *, is_cohort: bool) -> dict[str, object]:
    design = dataset.design
    fresh: dict[str, object] = {"exclude": [], "outliers": [], "response": None, "label": design.label}
    if not is_cohort:
        only = dataset.responses.columns[0] if dataset.responses.shape[1] == 1 else None
        return fresh | {
            "where": [],
            "response": only,
            "tissue": design.tissue,
            "study": design.study,
            "replicates": None,
        }
    fresh |= {"adjust_for": [], "subgroups": [], "strata": [], "unit": None}
    # With survival at hand, a response column is the user's to add: it may cover only some patients.
    if design.survival:
        return fresh | {"time": design.survival[0].time, "label": None}
    return fresh | {"time": None, "label": design.responses[0].column if design.responses else design.label}


def _one_outcome(dataset: Dataset) -> dict[str, object]:
    """For a method that learns from any outcome: a screen's drug, or else the outcome that a cohort would get."""
    if dataset.responses.shape[1]:
        return {"time": None, "label": None}
    return _columns(dataset, is_cohort=True)


def compound(name: str) -> str:
    """A drug's name for comparing: without what an import adds in brackets, such as the drug's id."""
    return name.partition(" (")[0].casefold()


def _arm(dataset: Dataset, drug: str | None) -> list[str]:
    """The samples that were treated with the drug, if the arm's column names it."""
    name, arm = compound(drug or ""), dataset.design.arm
    return (
        [where_value(arm, value) for value in levels(dataset.samples[arm]) if value.casefold() == name] if arm else []
    )
