"""One file of drug responses, wide, long or by dose, as columns over the dataset's samples."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.data.dataset import Measure
from analysis.errors import UserError
from analysis.wording import words
from importers.clinical.sample_names import Link, Samples, likeliest_names, names_samples
from importers.files.cells import is_number, is_text, to_number
from importers.files.header import SAMPLE_HEADER
from importers.files.table import Table, distinct_names
from importers.report import count, quoted, some
from importers.responses.dose_response import fit_screen, has_one_dose, is_dose_response
from importers.responses.drugs import DRUG_ID, DRUG_NAME, column_like, is_broad_id, targets_and_pathways
from importers.responses.long import CONDITION, PASSED, conditions, needed_columns, read_long, with_units
from importers.responses.measures import CHOOSABLE, measure_in, screen_in
from importers.responses.values import Response, capped, file_measure, holds_number, read_numbers

_REPEAT = re.compile(r"\b(rep\w*|batch|plate|well|run|exp\w*|date|day|time|operator|notes?|comments?|flag|qc)\b")
_SPREAD_COLUMN = re.compile(r"(.* )?(sd|se|sem|std|st ?dev)( copy \d+)?")


def read_response_table(table: Table, samples: Samples) -> list[Response]:
    """Return a response for each drug, screen, condition and measure in the table."""
    frame = _that_passed(table, table.text(needed_columns(table)))
    if frame.shape[1] == 1 and names_samples(frame.columns[0]):  # the export of a dataset without responses
        table.report.note(f"{table.name} names samples but holds no responses.")
        return []
    drug_columns = [name for pattern in (DRUG_NAME, DRUG_ID) if (name := column_like(frame, pattern))]
    if is_dose_response(frame):
        if not (drug_columns and has_one_dose(frame, drug_columns[0])):
            return _by_dose(table, frame, samples)
        table.report.note(f"{table.name} has one dose of each drug, so no curve is fitted.")
    plain_name = column_like(frame, re.compile("name"))
    if len(drug_columns) == 1 and DRUG_ID.fullmatch(words(drug_columns[0])) and plain_name:  # as in PRISM
        drug_columns.insert(0, plain_name)
    drug = drug_columns[0] if drug_columns and frame.shape[1] > 2 else None
    if drug and len(drug_columns) == 2:
        nameless = frame[drug].isin(["", "-", "NA"]) & (frame[drug_columns[1]] != "")
        frame.loc[nameless, drug] = drug_columns[1].rstrip(" #") + " " + frame.loc[nameless, drug_columns[1]]
    others = frame.columns.drop(drug_columns) if drug else frame.columns
    if drug and (sample := next(filter(names_samples, others), None)):
        times = [frame[name] for name in others if CONDITION.fullmatch(words(name))]
        frame[drug] = _one_spelling(table, frame[drug], [frame[sample], *times], ())
        frame[sample] = _one_spelling(table, frame[sample], [frame[drug], *times], samples.names)
    link = samples.link_table(table, frame[others], header=frame.columns[1:])
    if link is None:
        in_header = drug and not any(map(names_samples, others))
        raise samples.unshared(table, others if in_header else likeliest_names(frame[others]))
    samples.record(table, link, others)
    if not link.column:
        return _samples_in_columns(table, frame, link, drug_columns if drug else [frame.columns[0]])
    second, rows = frame.iloc[0].copy(), frame[frame[link.column].isin(link.keys)]
    del frame  # it may be the largest thing in memory
    rows.index = pd.Index(rows.pop(link.column))
    if drug := drug or _unnamed_drug_column(rows):
        return read_long(table, rows, link, drug)
    found = _wide(table, _with_drugs_above(table, rows.drop(columns=table.unnamed, errors="ignore")), link)
    if not second[link.column] and all(each.drug.isdecimal() and is_text(second[each.drug]) for each in found):
        table.report.note(f"Took the drugs' names in {table.name} from the row below their ids.")
        return [replace(each, drug=second[each.drug], drug_id=each.drug) for each in found]
    return found


def _with_drugs_above(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """A header that repeats 'IC50' and 'AUC' has the drugs' names in the row above."""
    times = Counter(table.names)
    longer = {
        column: f"{group} {name}"
        for column, name, group in zip(table.columns, table.names, table.groups, strict=True)
        if group and times[name] > 1 and not name.isdecimal()
    }
    return rows.set_axis(distinct_names(longer.get(column, column) for column in rows.columns), axis=1)


def _samples_in_columns(table: Table, frame: pd.DataFrame, link: Link, drug_columns: list[str]) -> list[Response]:
    """`drug_columns` hold the drugs' names, and perhaps their ids."""
    table.report.note(f"{table.name} has one sample in each column, and the drugs in {quoted(drug_columns[0])}.")
    frame = frame[frame[drug_columns[0]] != ""]
    names = distinct_names(frame[drug_columns[0]])
    found = _wide(table, frame[link.keys.unique()].set_axis(names).T, link)
    ids = frame[drug_columns[1]] if len(drug_columns) > 1 else [""] * len(names)
    drugs = frame[drug_columns[0]] if len(drug_columns) > 1 else names
    about = dict(zip(names, zip(drugs, ids, targets_and_pathways(frame), strict=True), strict=True))
    responses = []
    for each in found:
        drug, drug_id, (target, pathway) = about[each.drug]
        measure = replace(each.measure, target=target, pathway=pathway)
        responses.append(replace(each, drug=drug, drug_id=drug_id, measure=measure))
    return responses


def _unnamed_drug_column(rows: pd.DataFrame) -> str | None:
    """Where samples repeat beside a column such as 'IC50', the text that tells their rows apart names the drugs."""
    if rows.index.is_unique or not any(measure_in(name) and not screen_in(name) for name in rows.columns):
        return None
    for name, cells in rows.items():
        is_label = not measure_in(str(name)) and not _REPEAT.search(words(str(name))) and not names_samples(str(name))
        if is_label and all(map(is_text, cells.unique())) and cells.groupby(level=0).nunique().max() > 1:
            return str(name)
    return None


def _one_spelling(table: Table, names: pd.Series, beside: list[pd.Series], distinct: Collection[str]) -> pd.Series:
    """Typed by hand, 'Erlotinib' is also 'erlotinib'; but not if both were measured for the same thing."""
    spellings = defaultdict(list)
    for name in names.value_counts(sort=False).sort_values(ascending=False, kind="stable").index:
        spellings[unicodedata.normalize("NFKC", name).casefold().rstrip(".")].append(name)
    for same in spellings.values():
        if len(same) > 1 and sum(name in distinct for name in same) < 2:
            rows = names.isin(same)
            if names[rows].groupby([each[rows] for each in beside]).nunique().max() == 1:
                table.report.note(f"Took {some(same[1:])} in {table.name} for {quoted(same[0])}.")
                names = names.mask(rows, same[0])
    return names


def _that_passed(table: Table, frame: pd.DataFrame) -> pd.DataFrame:
    """PRISM keeps the rows of cultures that proved to be another cell line, and marks them."""
    if not (column := column_like(frame, PASSED)):
        return frame
    failed = frame[column].str.lower().isin(["false", "f", "no", "0", "fail", "failed"])
    if failed.all():
        raise UserError(f"Every row of {table.name} is marked as failed in {quoted(column)}.")
    if failed.any():
        table.report.note(
            f"Left out {count(failed.sum(), 'row')} that {quoted(column)} of {table.name} marks as failed."
        )
    return frame.loc[~failed, frame.columns != column]


def _wide(table: Table, rows: pd.DataFrame, link: Link) -> list[Response]:
    def describes(name: str) -> bool:
        cells = rows[name].to_numpy()
        only_text = not any(map(holds_number, cells)) and any(map(is_text, set(cells)))
        is_spread = bool(_SPREAD_COLUMN.fullmatch(words(name)))
        return (only_text and not measure_in(name)) or names_samples(name) or is_spread

    told_apart, labels = conditions(rows)
    others = [name for name in rows.columns if name not in told_apart and describes(name)]
    if len(others) + len(told_apart) == rows.shape[1]:
        example = f", but {quoted(others[0])} holds text such as {quoted(rows[others[0]].iloc[0])}" if others else ""
        raise UserError(f"{table.name} has no column of numbers{example}. Classes belong in the samples file.")
    if others:
        table.report.note(f"Left out columns of {table.name} that hold names, text or spreads: {some(others)}.")
    values = with_units(table, read_numbers(table, rows.drop(columns=others + told_apart)), rows)
    stated, screen = file_measure(table), screen_in(table.name)
    if stated == Measure() and all(map(is_broad_id, values.columns)) and (values < 0).any(axis=None):
        stated = CHOOSABLE["log fold change"]  # PRISM's primary screen
    responses = []
    for label in dict.fromkeys(labels):
        part = values[labels == label]
        if repeated := part.index[part.index.duplicated()].unique().tolist():
            table.report.note(f"Averaged the several rows that {table.name} has for {some(repeated)}.")
        places = part.index.unique().get_indexer(link.keys)
        for name, cells in part.items():
            own = measure_in(name)
            cells, infinite = capped(cells, own or stated)
            means = (cells.groupby(level=0, sort=False).mean() if repeated else cells).to_numpy()
            by_sample = pd.Series(np.where(places < 0, np.nan, means[places]), link.keys.index)
            origin = f"{table.name}, {own.name}" if own else table.name
            responses.append(Response(name, by_sample, own or stated, origin, screen, "", label, infinite))
    return responses


def _by_dose(table: Table, frame: pd.DataFrame, samples: Samples) -> list[Response]:
    link = samples.link_table(table, frame)
    if link is None:
        raise samples.unshared(table, likeliest_names(frame))
    samples.record(table, link)
    for name in frame.columns.drop(link.column):
        distinct = frame[name].unique()
        if any(map(is_number, distinct[:50])) and not any(map(is_text, distinct)) and not names_samples(name):
            decimal = table.decimal(distinct)
            frame[name] = frame[name].map({cell: to_number(cell, decimal) for cell in distinct}).astype(float)
    others = [name for name in frame.columns if name != link.column and SAMPLE_HEADER.fullmatch(words(name))]
    screen = fit_screen(frame.drop(columns=others), link.keys, table.report.choices)
    table.report.notes += screen.notes
    table.report.detected |= screen.detected.model_dump(exclude_none=True)
    table.report.details["curves"].append(screen.curves)
    values = screen.responses.reindex(link.keys).set_axis(link.keys.index)
    about: dict[str, dict[str, Any]] = defaultdict(dict)
    if drug := column_like(frame, DRUG_NAME):
        drugs = frame.drop_duplicates(drug).astype(str)
        for name, (target, pathway) in zip(drugs[drug], targets_and_pathways(drugs), strict=True):
            about[name] = {"target": target, "pathway": pathway}
    return [
        Response(
            name.removesuffix(f" ({measure.name})"),
            values[name],
            replace(measure, **about[name.removesuffix(f" ({measure.name})")]),
            f"{table.name}, {measure.name}",
            screen_in(table.name),
        )
        for name, measure in screen.measures.items()
    ]
