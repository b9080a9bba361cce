"""Any supported file as a table: a header, and a body that can be read as text or as numbers."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import UserError
from importers.choices import LABELS, AmbiguousFileError, Decimal, Question
from importers.files import limits
from importers.files.archives import Member
from importers.files.blocks import Block, Sheet
from importers.files.cells import doubtful_number, evident_decimal, grouped_thousands, is_number
from importers.files.delimited import DelimitedSheet
from importers.files.header import Header, extent, filled, find_header, implied_header, is_comment
from importers.files.typed_sheets import ArrowSheet, ContainerSheet, ParquetSheet, WorkbookSheet
from importers.files.unpack import open_source
from importers.report import Report, count, quoted, some

_SUMMARY_ROW = re.compile(r"(grand |sub)?(totals?|sum|mean|average|median)\b:?", re.IGNORECASE)
# CellMiner's headers end in the letter of a footnote.
_FOOTNOTED = re.compile(r"(NSC #|Gene name|Entrez gene id) [b-f]")


@dataclass
class Table:
    sheet: Sheet
    role: str
    label: str
    report: Report

    @property
    def name(self) -> str:
        return self.sheet.name

    @property
    def title(self) -> str:
        """The name of the sheet, assay or object, in a file that may hold several."""
        return self.sheet.title if isinstance(self.sheet, WorkbookSheet | ContainerSheet) else ""

    @cached_property
    def kind(self) -> str:
        """The format that the file's own first lines declare, if any."""
        starts = [row.cells[0].lower() for row in self.sheet.top if row.cells and row.cells[0]]
        if starts and starts[0] in ("#1.2", "#1.3"):
            return "GCT"
        if any(start.startswith(("!series_matrix_table", "!sample_geo_accession")) for start in starts):
            return "GEO series matrix"
        if "!platform_table_begin" in starts:
            return "GEO platform"
        cells = [[cell.lower() for cell in row.cells if cell] for row in self.sheet.top[:3]]
        counts_rows = len(cells) == 3 and len(cells[2]) == 1 and cells[2][0].isdecimal()
        return "RES" if counts_rows and cells[0][:2] == ["description", "accession"] else ""

    @cached_property
    def header(self) -> Header:
        top = self.sheet.top
        row = self.report.choices.header_row if self.role == "expression" else None
        if isinstance(self.sheet, ArrowSheet):
            return Header(top[0].cells, 1, 1)
        if self.kind == "RES":
            # Each sample's column is followed by one of calls, and the header by descriptions and a count of rows.
            return Header([*top[0].cells[: extent(top[0].cells)], ""], top[0].number, top[2].number)
        if row is None and self.role == "expression" and not self.kind and (implied := implied_header(top)):
            return implied
        if row is None and self.kind:
            # Only GCT has a line, its dimensions, between the comments and the header.
            begin = next((each.number for each in top if filled(each) and each.cells[0].endswith("_table_begin")), 0)
            plain = [each.number for each in top if filled(each) and each.number > begin and not is_comment(each)]
            row = next(iter(plain[self.kind == "GCT" :]), None)
        header = find_header(top, row)
        if header is None and row is not None:
            raise UserError(f"Row {row} of {self.name} is empty or too far down to be the header.", field="header_row")
        if header is None:
            raise UserError(f"{self.name} is empty: it holds no table.")
        limits.check_shape(self.name, 1, len(header.names))
        return header

    @cached_property
    def columns(self) -> list[str]:
        """Distinct names for the header's cells."""
        return distinct_names(name or f"column {at + 1}" for at, name in enumerate(self.names))

    @cached_property
    def names(self) -> list[str]:
        """The header's cells on one line; empty where there is no name, or only the one that pandas or R made up."""
        made_up = re.compile(r"Unnamed: \d+|\.\.\.\d+")
        names = ["" if made_up.fullmatch(name) else " ".join(name.split()) for name in self.header.names]
        if any(map(_FOOTNOTED.fullmatch, names[:3])):
            return [re.sub(" [a-z]$", "", name) for name in names]
        return names

    @cached_property
    def groups(self) -> list[str]:
        """What the row above the header calls each column. A name reaches to the next, as a merged cell does."""
        above = next((row for row in self.sheet.top if row.number == self.header.row - 1), None)
        cells = above.cells if above and any(above.cells[1:]) and not is_comment(above) else []
        padded = (cells + [""] * len(self.names))[: len(self.names)]
        return pd.Series([cell or None for cell in padded], dtype="string").ffill().fillna("").tolist()

    @cached_property
    def unnamed(self) -> list[str]:
        return [column for column, name in zip(self.columns, self.names, strict=True) if not name]

    @cached_property
    def first_rows(self) -> list[list[str]]:
        """The first rows below the header, each cut or padded to its width."""
        width = len(self.names)
        rows = [row for row in self.sheet.top if row.number > self.header.last_row and filled(row)]
        return [(row.cells + [""] * width)[:width] for row in rows if filled(row) > 1 or not is_comment(row)]

    def blocks(self) -> Iterator[Block]:
        """Yield the body in blocks of rows. At its end, the file is entered in the report."""
        if not self.first_rows:
            raise UserError(f"{self.name} has a header but no rows of data.")
        rows = 0
        for block in self.sheet.blocks(self.header.last_row, len(self.names), extent(self.names)):
            rows += block.rows
            limits.check_shape(self.name, rows, len(self.names))
            if block.rows:
                yield block
        self._record(rows)

    def text(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """Clean text, without empty rows, unnamed empty columns or a closing row of totals."""
        names = list(columns or self.columns)
        places = pd.Index(self.columns).get_indexer(names).tolist()
        parts, short_rows = [], list[str]()
        for block in self.blocks():
            short_rows += block.short_rows
            parts.append(block.text(places))
        if short_rows and not self.kind:
            self.report.note(
                f"In {self.name}, {count(len(short_rows), 'row')} ended early ({some(short_rows)}): "
                "the last cells were taken as missing. Check that no value has slid to the left."
            )
        frame = pd.DataFrame(np.concatenate(parts), columns=names)
        parts.clear()
        has_text = frame != ""
        rows, kept = has_text.any(axis=1), has_text.any() | ~frame.columns.isin(self.unnamed)
        if not (rows.all() and kept.all()):
            frame = frame.loc[rows, kept]
        while len(frame) > 1 and (total := _summary_label(frame.iloc[-1, :2].tolist())):
            self.report.note(f"Left out the row {quoted(total)} at the end of {self.name}.")
            frame = frame.iloc[:-1]
        return frame.set_axis(pd.RangeIndex(len(frame)), axis=0, copy=False)

    def decimal(self, cells: Iterable[str]) -> Decimal:
        """The decimal mark of `cells`: the user's choice, or what they or the file's first rows show."""
        choices = self.report.choices
        chosen = choices.decimal if self.role == "expression" else choices.decimals.get(self.label)
        cells = list(cells)
        if mark := chosen or evident_decimal(cells) or self.evident_decimal:
            return mark
        if mark := grouped_thousands(cells):
            example = "1,234" if mark == "point" else "1.234"
            self.report.note(f"Read numbers like {example} in {self.name} as thousands, since the others are whole.")
            return mark
        if self.role == "expression" and _fit_only_a_log_scale(cells):
            return "comma"
        semicolons = self.sheet.format.startswith("semicolon")
        if doubtful := doubtful_number(cells, semicolons):
            field, key = ("decimal", None) if self.role == "expression" else ("decimals", self.label)
            raise AmbiguousFileError(
                f"{self.name} holds numbers such as {quoted(doubtful)}, whose '{doubtful[-4]}' may mark decimals or "
                "thousands. Choose the decimal mark, or save the file with decimal points and no thousands separators.",
                Question(field, key, f"Which decimal mark does {self.name} use?", LABELS["decimal"]),
            )
        return "comma" if semicolons and any("," in cell for cell in cells) else "point"

    @cached_property
    def evident_decimal(self) -> Decimal | None:
        return evident_decimal(cell for row in self.first_rows for cell in row[1:])

    def offer_id_columns(self, what: str, columns: Sequence[str], in_force: str) -> None:
        """Let the user choose another of several `columns` to name the genes or the samples (`what`)."""
        if len(columns) > 1:
            text = f"Which column of {self.name} names the {what}?"
            self.report.ask(Question("id_columns", self.label, text, {name: name for name in columns}, in_force))

    def _record(self, rows: int) -> None:
        header, report = self.header, self.report
        above = [row for row in self.sheet.top if row.number < header.row and filled(row)]
        if above and not self.kind:
            report.note(f"Skipped {count(len(above), 'line')} above the header of {self.name}.")
        if header.last_row > header.row and not self.kind:
            report.note(f"Skipped the row of units below the header of {self.name}.")
        if header.one_short:
            report.note(
                f"The header of {self.name} is one field short, as R writes it: the first column names the rows."
            )
        about = {"label": self.label, "role": self.role, "file": self.name, "format": self.kind or self.sheet.format}
        shape = {"rows": rows, "columns": len(self.names), "header_row": header.row}
        corner = pd.DataFrame([row[:8] for row in self.first_rows[:6]], columns=self.columns[:8])
        report.details[f"corner_{len(report.details['files'])}"].append(corner.map(lambda cell: cell[:80]))
        report.details["files"].append(pd.DataFrame([about | shape]))


@contextmanager
def open_table(
    path: Path, role: str, report: Report, delimiter: str | None = None, member: Member | None = None
) -> Iterator[Table]:
    """Yield the table in a file, or in one `member` of an archive. `role` picks among its sheets or members."""
    path = Path(path)
    label = report.label(role, path.name)
    with open_source(path, role, label, report, member) as source:
        sheet: Sheet
        if source.kind == "workbook":
            sheet = WorkbookSheet(source, role, label, report)
        elif source.kind == "parquet":
            sheet = ParquetSheet(source)
        elif source.kind != "text":
            sheet = ContainerSheet(source, role, label, report)
        else:
            sheet = DelimitedSheet(source, delimiter)
        yield Table(sheet, role, label, report)


def _fit_only_a_log_scale(cells: list[str]) -> bool:
    """Dozens of values like 7,600 and no other: no table of counts lies wholly between 1,000 and 20,000."""
    numbers = set(filter(is_number, set(cells)))
    return len(numbers) >= 30 and all(re.fullmatch(r"-?1?\d,\d{3}", number) for number in numbers)


def _summary_label(cells: list[str]) -> str | None:
    """Beside a sample's name, 'Average' is an answer."""
    label = next((cell for cell in cells if cell and not cell.isdecimal()), "")
    return label if is_summary(label) else None


def is_summary(label: str) -> bool:
    """Return whether a row with this label is a total or a mean."""
    return bool(_SUMMARY_ROW.fullmatch(label))


def distinct_names(names: Iterable[str]) -> list[str]:
    """The second 'A' becomes 'A (copy 2)'."""
    names = list(names)
    taken, seen = set(names), Counter[str]()
    for at, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            while (copy := f"{name} (copy {seen[name]})") in taken:
                seen[name] += 1
            names[at] = copy
    return names
