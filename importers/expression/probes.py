"""Probe annotation (a GEO platform, a maker's table or two plain columns) as a map from probe to gene."""

import re
from collections.abc import Sequence
from pathlib import Path

from analysis.errors import UserError
from analysis.wording import words
from importers.expression.symbols import TRANSCRIPT, looks_like_entrez, match_gene, share_of_genes
from importers.files.cells import is_missing
from importers.files.table import Table, open_table
from importers.report import Report, count, quoted, some

SEVERAL_GENES = "///"
# In order of preference.
_GENE_COLUMNS = (
    r"(?!unigene).*symbols?|hugo|hgnc|ilmn gene",
    r"gene assignment",
    r"entrez.*|gene ?id|locus ?link( id)?",
    r"gene( name)?|orf|ensembl.*",
)
# Clariom tables have no symbols but those in 'NM_005228 // RefSeq // Homo sapiens ... (EGFR), mRNA. // ...'.
_TRANSCRIPT_SOURCES = {
    "RefSeq",
    "ENSEMBL",
    "GenBank",
    "UCSC Genes",
    "Ace View",
    "Havana transcript",
    "ccdsGene",
    "NONCODE",
    "lncRNAWiki",
    "circbase",
}
# A probe of a gene also lists the small RNAs and unnamed loci that lie within it.
_PASSENGER = re.compile(r"(MIR|SNOR[AD]|SCARNA|LOC|LINC)\d.*|.+-(AS|IT|OT)\d*")


def read_probe_map(path: Path, probes: Sequence[str], report: Report) -> dict[str, str]:
    """Return a symbol, or SEVERAL_GENES, for each of `probes` that the file annotates."""
    with open_table(path, "probes", report) as table:
        if table.kind == "GEO series matrix" or len(table.columns) < 2:
            raise UserError(f"{table.name} is not a probe map. Give the platform's table, or probe and gene columns.")
        named = [name for pattern in _GENE_COLUMNS for name in table.columns if re.fullmatch(pattern, words(name))]
        id_like = [name for name in table.columns[1:] if re.search(r"\b(probe|refseq|name$|id$)", words(name))]
        frame = table.text(list(dict.fromkeys([*table.columns[:3], *id_like, *named])) if named else None)
    if not named:
        frame.loc[len(frame)] = frame.columns  # the first line may be a probe rather than a header

    # R puts an X before a name that starts with a digit.
    written = {probe.removeprefix("X"): probe for probe in probes if probe[1:2].isdecimal()} | {p: p for p in probes}
    if transcripts := {probe.partition(".")[0]: probe for probe in probes if TRANSCRIPT.fullmatch(probe)}:
        # The two tables may give a transcript different versions, or none.
        frame = frame.map(lambda cell: cell if cell in written else transcripts.get(cell.partition(".")[0], cell))
    key = max(frame.columns, key=lambda name: frame[name][frame[name].isin(written.keys())].nunique())
    frame = frame[frame[key].isin(written.keys())]
    if frame.empty:
        raise UserError(
            f"{table.name} lists none of the expression table's identifiers ({some(probes)}). "
            "Is it the annotation of another platform?"
        )
    column = _gene_column(table, {name: frame[name].tolist() for name in named or frame.columns if name != key})

    cells: dict[str, list[str]] = {}
    for probe, cell in zip(frame[key], frame[column], strict=True):
        cells.setdefault(written[probe], []).append(cell)
    genes = {probe: gene for probe, listed in cells.items() if (gene := _one_gene("///".join(listed), column))}
    report.note(
        f"Looked up the probes in column {quoted(column)} of {table.name}, which annotates "
        f"{len(genes):,} of {count(len(set(probes)), 'probe')}."
    )
    return genes


def _names_genes(column: str) -> bool:
    return any(re.fullmatch(pattern, words(column)) for pattern in _GENE_COLUMNS)


def _gene_column(table: Table, columns: dict[str, list[str]]) -> str:
    def share(name: str) -> float:
        cells = columns[name][:: 1 + len(columns[name]) // 500]
        numbered = all(cell.isdecimal() for cell in cells if cell)
        if numbered and not _names_genes(name) and not looks_like_entrez(columns[name]):
            return 0  # a second probe id, or a place on the array
        return share_of_genes([_one_gene(cell, name) for cell in cells])

    if len(table.columns) == 2 and columns:
        return next(iter(columns))
    shares = {name: share(name) for name in columns}
    if max(shares.values(), default=0) < 0.05:
        raise UserError(f"{table.name} has no column of gene symbols, Entrez ids or Ensembl ids.")
    return next(name for name in shares if shares[name] >= 0.8 * max(shares.values()))


def _one_gene(cell: str, column: str) -> str:
    """From 'A', 'A /// B', or Affymetrix's 'accession // A // title // ... /// accession // B // ...'."""
    names: list[str] = []
    for entry in cell.split("///"):
        fields = [field.strip() for field in entry.split("//")]
        if len(fields) > 2 and fields[1] in _TRANSCRIPT_SOURCES:
            names += re.findall(r"\(([\w-]+)\), ", fields[2])[-1:] if fields[1] == "RefSeq" else []
        else:
            names += fields[1:2] or re.split(r"[,;]", entry)
    entrez = not re.search("start|stop|end|pos|count|length|range", column, re.IGNORECASE)
    matches = {match_gene(name, entrez=entrez) for name in map(str.strip, names) if not is_missing(name)}
    genes = {match.name for match in matches if match.known}
    genes = genes or {match.name for match in matches if not match.name.isdecimal()}
    if len(genes) > 1:
        read_throughs = {gene for gene in genes if "-" in gene and genes & set(gene.split("-"))}
        genes = {gene for gene in genes - read_throughs if not _PASSENGER.fullmatch(gene)} or genes
    return SEVERAL_GENES if len(genes) > 1 else next(iter(genes), "")
