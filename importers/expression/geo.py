"""What a GEO series matrix or curated dataset says about its samples."""

import re

import pandas as pd

from analysis.errors import UserError
from importers.files.delimited import DelimitedSheet
from importers.files.header import extent
from importers.files.table import Table, distinct_names
from importers.report import some

_KEPT_FIELDS = re.compile(r"title|source_name_ch\d|description|platform_id")


def _lines(table: Table, start: str) -> list[tuple[str, list[str]]]:
    rows = (row.cells for row in table.sheet.top if row.cells and row.cells[0].lower().startswith(start))
    return [(cells[0][len(start) :].lower(), cells[1:]) for cells in rows]


def _values(table: Table, start: str) -> list[str]:
    return list(dict.fromkeys(cell for _, cells in _lines(table, start) for cell in cells if cell not in ("", "NONE")))


def refuse_soft(table: Table) -> None:
    """A series' or a sample's SOFT record holds a table for each sample, where the series matrix holds one for all."""
    starts = (
        re.match(r"\^(series|sample|platform|dataset) *= *(\w*)", row.cells[0], re.I)
        for row in table.sheet.top
        if row.cells
    )
    record = next(filter(None, starts), None)
    if record and record[1].lower() in ("series", "sample"):
        series = record[2] if record[1].lower() == "series" else "GSE…"
        probes = ", and this one as the probes file" if table.kind == "GEO platform" else ""
        raise UserError(
            f"{table.name} is a GEO SOFT file, which lists its samples one by one. Download the series matrix "
            f"({series}_series_matrix.txt.gz) from the series' page and give that instead{probes}."
        )


def check_series(table: Table, has_probes: bool) -> None:
    """Refuse a series matrix without values, and note its platform and any other species."""
    if not table.first_rows:
        if isinstance(table.sheet, DelimitedSheet):
            table.sheet.check_end()
        addresses = _values(table, "!series_supplementary_file") or _values(table, "!sample_supplementary_file")
        where = f" ({', '.join(addresses[:4])})" if addresses else ""
        raise UserError(
            f"{table.name} describes {len(series_samples(table)):,} samples but holds no values, as is usual for "
            f"RNA-seq. The values are in the series' supplementary files{where}. Give one of those as the expression "
            "file, and this one as the samples file."
        )
    if (platforms := _values(table, "!sample_platform_id")) and not has_probes:
        table.report.note(
            f"The series was measured on {', '.join(platforms)}, whose annotation names its probes' genes."
        )
    if others := [name for name in _values(table, "!sample_organism") if name != "Homo sapiens"]:
        table.report.note(f"The samples are from {some(others)}, but genes are looked up by their human names.")


def series_samples(table: Table) -> pd.DataFrame:
    """One row of text per sample. A characteristic goes by its key: samples list theirs in different orders."""
    lines = _lines(table, "!sample_")
    accessions = next((cells[: extent(cells)] for field, cells in lines if field == "geo_accession"), table.names[1:])
    samples: list[dict[str, str]] = [{"geo_accession": accession} for accession in accessions]
    spellings: dict[str, str] = {}
    for number, (field, cells) in enumerate(lines):
        for sample, cell in zip(samples, cells, strict=False):
            if field.startswith("characteristics"):
                entries = _characteristics(cell, "" if field.endswith("1") else " (channel 2)")
            else:
                entries = [(field.removesuffix("_ch1"), cell)] if _KEPT_FIELDS.fullmatch(field) else []
            for key, value in entries:
                key = key or f"characteristic {sum(name == field for name, _ in lines[: number + 1])}"
                key = spellings.setdefault(key.casefold(), key)
                if value and sample.get(key) != value:
                    sample[distinct_names([*sample, key])[-1]] = value
    return pd.DataFrame(samples).fillna("")


def dataset_groups(table: Table) -> pd.DataFrame | None:
    """A curated dataset's (GDS) subsets, as samples × kinds, such as 'disease state'. None for other files."""
    subsets: list[dict[str, str]] = []
    for row in table.sheet.top:
        field, _, value = (part.strip() for part in ",".join(filter(None, row.cells)).partition("="))
        if field.upper() == "^SUBSET":
            subsets.append({})
        elif subsets and field.lower().startswith("!subset_"):
            key = field.lower().removeprefix("!subset_")
            subsets[-1][key] = f"{subsets[-1][key]},{value}" if key in subsets[-1] else value
    groups: dict[str, dict[str, str]] = {}
    for subset in subsets:
        column, label = groups.setdefault(subset.get("type", "subset"), {}), subset.get("description", "")
        for sample in re.findall(r"\w+", subset.get("sample_id", "")):
            column[sample] = f"{column[sample]}; {label}" if sample in column else label
    return pd.DataFrame(groups) if groups else None


def _characteristics(cell: str, suffix: str) -> list[tuple[str, str]]:
    """'key: value', or several of them in one cell, as older series have."""
    entries = [cell]
    for separator in ";,":
        # Not within brackets: "pfsc (1=progressed; 0=not progressed): 1" is one characteristic.
        parts = [part for part in re.split(rf"{separator}(?![^()]*\))", cell) if part.strip()]
        if len(parts) > 1 and all(re.search(": |=", part) for part in parts):
            entries = parts
            break
    pairs = (re.split(r":\s|:$", entry, maxsplit=1) for entry in entries)
    pairs = (pair if len(pair) == 2 else re.split("[:=]", pair[0], maxsplit=1) for pair in pairs)
    return [(pair[0].strip() + suffix, pair[1].strip()) if len(pair) == 2 else ("", pair[0]) for pair in pairs]
