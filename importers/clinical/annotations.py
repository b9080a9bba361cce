"""Tables about the samples: joined to the expression table's samples, and their columns given types."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import UserError
from importers.choices import AmbiguousFileError
from importers.clinical.sample_names import Link, Samples, likeliest_names, names_samples
from importers.expression import geo
from importers.files.blocks import Row
from importers.files.cells import is_missing, is_number, to_number
from importers.files.table import Table, open_table
from importers.report import Report, count, quoted, some

_SAMPLE_IN_CLS = "sample in CLS order"


def read_annotations(
    paths: Sequence[Path], own: pd.DataFrame, source: Table, samples: Samples, report: Report
) -> pd.DataFrame:
    """Return the files in `paths` as one typed table, with a row for each of the `samples`.

    `own` is what the expression file, `source`, says itself. The file that matches the most samples joins first,
    because its other names for them may let the next one join.
    """
    samples.learn(own)
    annotations = _typed(source, own)
    waiting = [_read(path, samples, report) for path in paths]
    while waiting:
        links = [samples.link_table(table, frame, header=frame.columns[1:]) for table, frame in waiting]
        at = max(range(len(links)), key=lambda at: link.merit if (link := links[at]) else 0)
        (table, frame), link = waiting.pop(at), links[at]
        if link is None:
            raise samples.unshared(table, likeliest_names(frame))
        if link.column != _SAMPLE_IN_CLS:
            samples.record(table, link, frame.columns)
        text = _by_sample(table, frame, link).reindex(samples.names, fill_value="")
        samples.learn(text)
        annotations = _joined(annotations, _typed(table, text), table)
    return annotations


def _read(path: Path, samples: Samples, report: Report) -> tuple[Table, pd.DataFrame]:
    with open_table(path, "samples", report) as table:
        geo.refuse_soft(table)
        if table.kind == "GEO series matrix":
            return table, geo.series_samples(table)
        if (classes := _read_cls(table.name, table.sheet.top, report)) is None:
            return table, table.text()
    if len(classes) != len(samples.names):
        raise UserError(
            f"{table.name} labels {len(classes):,} samples, but the expression table has {len(samples.names):,}."
        )
    report.note(f"Gave the labels in {table.name} to the samples in their order, since a CLS file names none.")
    return table, classes.assign(**{_SAMPLE_IN_CLS: samples.names})[[_SAMPLE_IN_CLS, *classes.columns]]


def _read_cls(name: str, top: list[Row], report: Report) -> pd.DataFrame | None:
    """GSEA's labels: classes by name or by number, or continuous values. None for any other file."""
    lines = [line for row in top if (line := " ".join(row.cells).strip())]
    if lines and lines[0].lower() == "#numeric":
        profiles = {title.lstrip("# "): values.split() for title, values in zip(lines[1::2], lines[2::2], strict=False)}
        if len({len(values) for values in profiles.values()}) != 1:
            raise UserError(f"The numeric profiles in {name} differ in length.")
        return pd.DataFrame(profiles)
    if len(lines) < 3 or not re.fullmatch(r"\d+ +\d+ +1", lines[0]) or not lines[1].startswith("#"):
        return None
    classes, labels = lines[1].lstrip("#").split(), " ".join(lines[2:]).split()
    used = list(dict.fromkeys(labels))
    if len(labels) != int(lines[0].split()[0]) or len(used) > len(classes):
        raise UserError(f"{name} does not hold the numbers of samples and classes that its first lines declare.")
    if not set(used) <= set(classes):
        numbers = [str(at) for at in range(len(classes))]
        if set(used) <= set(numbers) and used != numbers[: len(used)]:
            report.note(
                f"Kept the labels in {name} as numbers, because they do not start at 0 and count up: GenePattern "
                f"would read 0 as {classes[0]}, and GSEA would read {used[0]} so. Write the class names in their place."
            )
            return pd.DataFrame({"class": labels})
        meaning = dict(zip(used, classes, strict=False))
        report.note(f"Read the labels in {name} as: {', '.join(f'{label} = {meaning[label]}' for label in used)}.")
        labels = [meaning[label] for label in labels]
    return pd.DataFrame({"class": labels})


def _by_sample(table: Table, frame: pd.DataFrame, link: Link) -> pd.DataFrame:
    if link.column:
        row_numbers = frame.columns[0] == "column 1" != link.column and frame["column 1"].str.isdecimal().all()
        rows = frame.iloc[:, int(row_numbers) :].set_index(link.column)
    else:
        rows = frame.drop_duplicates(frame.columns[0]).set_index(frame.columns[0]).T
        table.report.note(f"{table.name} has one sample in each column.")
    rows = rows[rows.index.isin(link.keys)]
    if rows.index.has_duplicates:
        rows = _merge_repeats(table, rows)
    return rows.loc[link.keys].set_axis(link.keys.index).rename_axis(columns=None)


def _merge_repeats(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    repeated = rows.index[rows.index.duplicated()].unique()
    groups = rows.where(~rows.map(is_missing)).groupby(level=0, sort=False)
    clashes = groups.nunique() > 1
    note = f"{table.name} has several rows for {some(repeated)}: merged them."
    if clashes.any(axis=None):
        note += f" Where they disagree, in {some(clashes.columns[clashes.any()])}, the value is now missing."
    table.report.note(note)
    return groups.first().where(~clashes & groups.count().gt(0), "")


def _typed(table: Table, text: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({name: _typed_column(table, text[name]) for name in text.columns}, index=text.index)


def _typed_column(table: Table, cells: pd.Series) -> pd.Series:
    """Numbers if every cell is one or is missing; else text."""
    distinct = cells.unique().tolist()
    as_text = cells.where(~cells.isin(list(filter(is_missing, distinct))), np.nan)
    numbers = list(filter(is_number, distinct))
    is_code = any(re.fullmatch(r"0\d+|\d{16,}", cell) for cell in numbers)
    if is_code or (not numbers and as_text.notna().any()):
        return as_text
    where = f"Column {quoted(cells.name)} of {table.name}"
    try:
        decimal = table.decimal(numbers)
    except AmbiguousFileError as doubt:
        table.report.ask(doubt.question)
        table.report.note(f"{where} stays text. {doubt}")
        return as_text
    values = {cell: to_number(cell, decimal) for cell in distinct}
    if odd := [cell for cell, value in values.items() if value is None]:
        if cells.isin(odd).sum() <= cells.isin(numbers).sum() and not names_samples(str(cells.name)):
            sample = cells.index[cells == odd[0]][0]
            table.report.note(f"{where} stays text, since {quoted(odd[0])} (sample {quoted(sample)}) is not a number.")
        return as_text
    column = cells.map(values).astype(float)
    if infinite := np.isinf(column).sum():
        table.report.note(f"{where} holds {count(infinite, 'infinite value')}, now missing.")
        column = column.mask(np.isinf(column))
    return column.astype(np.int64) if ((column % 1 == 0) & (column.abs() < 2**53)).all() else column


def _joined(annotations: pd.DataFrame, more: pd.DataFrame, table: Table) -> pd.DataFrame:
    """A column that two files share becomes one if they never disagree."""
    columns = dict(annotations.items())
    for name, cells in more.items():
        if name not in columns:
            columns[name] = cells
        elif ((columns[name] == cells) | columns[name].isna() | cells.isna()).all():
            merged = columns[name].astype(object).where(columns[name].notna(), cells).infer_objects()
            columns[name] = merged.map(str, na_action="ignore") if merged.dtype == object else merged
        else:
            columns[f"{name} ({table.name})"] = cells
            table.report.note(f"Column {quoted(name)} differs between files; {table.name}'s is named after the file.")
    return pd.DataFrame(columns, index=annotations.index)
