"""What a screen says about its drugs: names for their ids, targets and pathways."""

import re
from dataclasses import dataclass, replace

import pandas as pd

from analysis.wording import words
from importers.files.cells import is_missing, is_number
from importers.files.header import SAMPLE_HEADER
from importers.files.table import Table
from importers.report import Report, count
from importers.responses.measures import measure_in
from importers.responses.values import Response

DRUG_NAME = re.compile(
    r"(drug|compound|cpd|treatment|agent|inhibitor|pert(urbagen)?|small molecule|chemical)s? ?(i?name)?"
)
DRUG_ID = re.compile(r"(master )?(drug|compound|cpd|broad|pert|treatment) ?id|nsc( id| number)?")
_LISTED_ID = re.compile(rf"{DRUG_ID.pattern}|(sample )?i ?ds?|column name")
TARGET = re.compile(r"(putative |repurposing |drug |gene symbol of (protein )?)?targets?( genes?)?")
PATHWAY = re.compile(
    r"(target )?pathway( name)?|moa|(target or )?mechanism( of action)?|target or activity of compound"
)
_BROAD_ID = re.compile(r"(?:BRD:)?(BRD-[A-Z]\d{8}[-\d]*)(::.*)?")


@dataclass(frozen=True)
class Drug:
    name: str
    target: str
    pathway: str


def column_like(frame: pd.DataFrame, pattern: re.Pattern[str]) -> str | None:
    """Return the first column whose name, as words, fits the pattern."""
    return next((name for name in frame.columns if pattern.fullmatch(words(name))), None)


def targets_and_pathways(frame: pd.DataFrame) -> list[tuple[str, str]]:
    """For each row; empty where the table does not say."""
    columns = []
    for name in (column_like(frame, TARGET), column_like(frame, PATHWAY)):
        cells = frame[name] if name else pd.Series("", frame.index)
        columns.append(cells.mask(cells.isin(list(filter(is_missing, cells.unique()))), ""))
    return list(zip(*columns, strict=True))


def read_drug_list(table: Table, samples: pd.Index) -> dict[str, Drug] | None:
    """The drugs by each of their ids and names. None unless the table only describes drugs."""
    header = pd.DataFrame(columns=table.columns)
    name = column_like(header, DRUG_NAME) or column_like(header, re.compile("name"))
    ids = [column for column in table.columns if _LISTED_ID.fullmatch(words(column))]
    if not name or not (ids or column_like(header, TARGET) or column_like(header, PATHWAY)):
        return None
    for at, column in enumerate(table.columns):
        cells = [row[at] for row in table.first_rows]
        is_value = any(map(is_number, cells)) and not re.search(r"dose|conc|\b(c?ids?|phase|pubchem)\b", words(column))
        if (column not in ids and (is_value or SAMPLE_HEADER.fullmatch(words(column)))) or measure_in(column):
            return None
        if column in samples or samples.isin(cells).any():
            return None
    frame = table.text()
    drugs = [Drug(cell, *about) for cell, about in zip(frame[name], targets_and_pathways(frame), strict=True)]
    listed: dict[str, Drug] = {}
    for column in [*ids, name]:
        for cell, drug in zip(frame[column], drugs, strict=True):
            if not is_missing(cell) and not is_missing(drug.name):
                listed.setdefault(_key(cell), drug)
    return listed


def _key(name: str) -> str:
    """PRISM writes one id as 'BRD-…', 'BRD:BRD-…' and 'BRD-…::dose::screen'."""
    return found[1] if (found := _BROAD_ID.fullmatch(name)) else name.casefold()


def is_broad_id(name: str) -> bool:
    return bool(_BROAD_ID.fullmatch(name))


def with_listed_drugs(responses: list[Response], listed: dict[str, Drug], report: Report) -> list[Response]:
    """Return the responses with the names, targets and pathways that a list of drugs gives them."""
    described, renamed = [], 0
    for response in responses:
        if drug := listed.get(_key(response.drug_id)) or listed.get(_key(response.drug)):
            old = response.measure
            measure = replace(old, target=old.target or drug.target, pathway=old.pathway or drug.pathway)
            response = replace(response, measure=measure)
            is_id = response.drug_id in ("", response.drug) and _key(response.drug) != _key(drug.name)
            if is_id:
                response, renamed = replace(response, drug=drug.name, drug_id=response.drug), renamed + 1
        described.append(response)
    if listed:
        found = sum(new is not old for new, old in zip(described, responses, strict=True))
        report.note(
            f"The list of drugs describes {found:,} of {count(len(responses), 'response')}, and names {renamed:,}."
        )
    if any(is_broad_id(each.drug) for each in described) and not listed:
        report.note(
            "The drugs have only their BRD ids. Give the compound list as a second responses file to name them."
        )
    return described
