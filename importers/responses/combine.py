"""All the response files together: one named column for each drug, screen and measure."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from analysis.data.dataset import Measure
from analysis.errors import UserError
from importers.clinical.sample_names import Samples
from importers.files.cells import to_number
from importers.files.table import Table, distinct_names, open_table
from importers.report import Report, count, quoted, some
from importers.responses.drugs import Drug, read_drug_list, with_listed_drugs
from importers.responses.measures import share_at_top_dose
from importers.responses.settle import ENDS, settle_measures
from importers.responses.tables import read_response_table
from importers.responses.values import Response

MEASURE_COLUMNS = ["response", "measure", "sensitive", "needs_log", "share_at_top_dose"]
_DRUG_COLUMNS = ["target", "pathway"]  # only where a screen gives them


def read_responses(paths: Sequence[Path], samples: Samples, report: Report) -> tuple[pd.DataFrame, dict[str, Measure]]:
    """Return the files' responses as samples × named responses, and each one's measure."""
    responses: list[Response] = []
    stated: dict[str, Measure] = {}
    listed: dict[str, Drug] = {}
    for path in paths:
        with open_table(path, "responses", report) as table:
            if table.names in (MEASURE_COLUMNS, MEASURE_COLUMNS + _DRUG_COLUMNS):
                stated |= _read_measures(table)
                continue
            if drugs := read_drug_list(table, samples.names):
                listed |= drugs
                continue
            found = read_response_table(table, samples)
        if empty := [response.drug for response in found if response.values.isna().all()]:
            if len(empty) == len(found):
                raise UserError(f"{table.name} has no response for any sample of the expression table.")
            report.note(f"Left out {count(len(empty), 'response')} in {table.name} without any value: {some(empty)}.")
        responses += [response for response in found if response.values.notna().any()]
    if (stated or listed) and not responses:
        raise UserError("A table of measures or drugs only describes responses. Give the responses' own file as well.")
    responses = [_as_stated(each, stated[each.drug]) if each.drug in stated else each for each in responses]
    responses = settle_measures(with_listed_drugs(responses, listed, report), report)
    named = dict(zip(_column_names(responses, report), responses, strict=True))
    values = pd.DataFrame({name: response.values for name, response in named.items()}, index=samples.names)
    measures = {name: _checked(response) for name, response in named.items()}
    _flag(values, measures, named, report)
    return values, measures


def measures_table(measures: dict[str, Measure]) -> pd.DataFrame:
    """What an export says of its responses, for `_read_measures`."""
    rows = [
        (name, each.name, each.sensitive or "unknown", int(each.needs_log), each.share_at_top_dose)
        for name, each in measures.items()
    ]
    return _with_drug_columns(pd.DataFrame(rows, columns=MEASURE_COLUMNS), measures)


def _with_drug_columns(rows: pd.DataFrame, measures: dict[str, Measure]) -> pd.DataFrame:
    about = [(each.target, each.pathway) for each in measures.values()]
    return rows.join(pd.DataFrame(about, columns=_DRUG_COLUMNS)) if any(map(any, about)) else rows


def _read_measures(table: Table) -> dict[str, Measure]:
    measures = {}
    for name, measure, end, needs_log, written, *about in table.text().to_numpy():
        share = to_number(written, table.decimal([written]))
        if end not in (*ENDS, "unknown") or needs_log not in ("0", "1") or share is None or not 0 <= share <= 1:
            raise UserError(
                f"In {table.name}, the row {quoted(name)} needs low, high or unknown as sensitive, "
                "0 or 1 as needs_log, and a share from 0 to 1."
            )
        measures[name] = Measure(measure, end if end in ENDS else None, needs_log == "1", share, *about)
    return measures


def _as_stated(response: Response, measure: Measure) -> Response:
    return replace(response, measure=measure, origin=f"measures, {measure.name} ({measure.sensitive or 'unknown'})")


def _column_names(responses: list[Response], report: Report) -> list[str]:
    """The plain drug name goes to the first measure of a drug's only screen; all else is told apart in brackets."""
    by_drug: dict[str, list[Response]] = defaultdict(list)
    for response in responses:
        by_drug[response.drug].append(response)
    names = []
    for response in responses:
        same = by_drug[response.drug]
        parts = []
        if len({other.screen for other in same}) > 1:
            parts.append(response.screen or response.origin)
        if len({other.drug_id for other in same if other.screen == response.screen}) > 1:
            parts.append(f"id {response.drug_id}")
        if len({other.condition for other in same}) > 1 and response.condition:
            parts.append(response.condition)
        if len({other.measure.name for other in same}) > 1 and (parts or response is not same[0]):
            parts.append(response.measure.name)
        names.append(f"{response.drug} ({', '.join(parts)})" if parts else response.drug)
    names = distinct_names(names)
    if longer := [name for name, response in zip(names, responses, strict=True) if name != response.drug]:
        report.note(f"Several screens, times or measures of one drug stay separate responses, such as {some(longer)}.")
    return names


def _checked(response: Response) -> Measure:
    measure, values = response.measure, response.values
    share = measure.share_at_top_dose or share_at_top_dose(values, measure)
    if response.capped and not share:
        share = float((values.dropna() == (values.min() if measure.sensitive == "high" else values.max())).mean())
    return replace(measure, share_at_top_dose=share)


def _flag(values: pd.DataFrame, measures: dict[str, Measure], named: dict[str, Response], report: Report) -> None:
    if capped := {name: response.capped for name, response in named.items() if response.capped}:
        report.note(
            f"Kept {count(sum(capped.values()), 'value')} that were infinite or never reached at a cap, the furthest "
            f"finite value of the same response, so that no resistant sample is lost: {some(capped)}."
        )
    if constant := values.columns[values.nunique() == 1].tolist():
        report.note(
            f"No model can be trained on a constant response, with one value for all samples: {some(constant)}."
        )
    if piled := [name for name, measure in measures.items() if measure.share_at_top_dose >= 0.1]:
        worst = max(piled, key=lambda name: measures[name].share_at_top_dose)
        report.note(
            f"In {count(len(piled), 'response')} ({some(piled)}), many values are piled at or beyond the top dose: "
            f"{measures[worst].share_at_top_dose:.0%} for {worst}. They say only that the sample is resistant."
        )
    if measures:
        rows = [
            (name, each.name, each.sensitive or "unknown", values[name].count(), each.share_at_top_dose)
            for name, each in measures.items()
        ]
        columns = ["response", "measure", "sensitive", "samples", "share_at_top_dose"]
        report.details["responses"].append(_with_drug_columns(pd.DataFrame(rows, columns=columns), measures))
