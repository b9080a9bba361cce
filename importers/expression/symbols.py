"""Which current gene an identifier stands for."""

import datetime
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knowledge.genes import gene_column

_ENSEMBL = re.compile(r"(ENSG\d{11})(\.\d+(_\d+)?)?")
TRANSCRIPT = re.compile(r"(ENST\d{11}|[NX][MR]_\d+|uc\d{3}[a-z]{3})(\.\d+(_\d+)?)?")
_ENTREZ = re.compile(r"(?:X|LOC)?(\d+)(?:\.0)?")
# 'EGFR (1956)', the same after R's make.names, 'EGFR|1956', and a symbol joined to an Ensembl id.
_PAIR = re.compile(
    r"(\S+) \((\d+|ENSG[\d.]+|Unknown)\)|(\S+?)\.\.(\d+)\.|([^|]+)\|(\d+|ENSG[\d.]+)"
    r"|(ENSG[\d.]+)[|_: ](?!PAR_Y)(\S+)|(\S+)[_:](ENSG[\d.]+)"
)
_STRINGTIE = re.compile(r"(?:M?STRG\.\d+\||([^|]+)\|(?=\1$))([^|]+)")  # 'MSTRG.5|TP53' or 'TP53|TP53'
_DEPMAP = re.compile(r"(\S+) .*Expression (?:Public )?\d\dQ\d")
_GENCODE = re.compile(r"ENST[\d._]+\|(ENSG[\d._]+)\|")  # a line of its FASTA file, which Salmon and kallisto keep
_MONTHS = {
    "feb": 2,
    "mar": 3,
    "mär": 3,
    "mrz": 3,
    "apr": 4,
    "sep": 9,
    "oct": 10,
    "okt": 10,
    "nov": 11,
    "dec": 12,
    "dez": 12,
}
_DATE_LIKE_SYMBOLS = {
    2: ["FEB"], 3: ["MARCH", "MARC"], 4: ["APR"], 9: ["SEPT", "SEP"], 10: ["OCT"], 11: ["NOV"], 12: ["DEC"],
}  # fmt: skip
_SPREADSHEET_DAYS = range(36526, 49674)  # the years 2000 to 2035

CURRENT, UNKNOWN, UNCLEAR_DATE = "current symbol", "unknown", "date that fits no single gene"


class Match(NamedTuple):
    name: str  # the current symbol, or else what to go on calling it
    how: str

    @property
    def known(self) -> bool:
        return self.how not in (UNKNOWN, UNCLEAR_DATE)


class _Names:
    """Look-ups into the gene table, each built when first needed."""

    @cached_property
    def symbols(self) -> frozenset[str]:
        return frozenset(gene_column("symbol").to_pylist())

    @cached_property
    def upper(self) -> dict[str, str]:
        return {symbol.upper(): symbol for symbol in self.symbols}

    @cached_property
    def entrez(self) -> dict[str, str]:
        return self._unambiguous("entrez")

    @cached_property
    def ensembl(self) -> dict[str, str]:
        return self._unambiguous("other_ensembl") | self._unambiguous("ensembl")

    @cached_property
    def previous(self) -> dict[str, str]:
        return self._unambiguous("previous")

    @cached_property
    def aliases(self) -> dict[str, str]:
        return self._unambiguous("aliases")

    def _unambiguous(self, column: str) -> dict[str, str]:
        """A name that several genes share gives an empty string."""
        names, symbols = gene_column(column), gene_column("symbol")
        if pa.types.is_list(names.type):
            names, symbols = names.flatten(), symbols.take(names.value_parent_indices())
        found: dict[str, str] = {}
        for name, symbol in zip(pc.utf8_upper(names).to_pylist(), symbols.to_pylist(), strict=True):
            if found.setdefault(name, symbol) != symbol:
                found[name] = ""
        return found


_NAMES = _Names()


def match_gene(identifier: str, *, entrez: bool = False) -> Match:
    """Return the gene that an identifier is without doubt. With `entrez`, a number is looked up too."""
    if identifier in _NAMES.symbols:
        return Match(identifier, CURRENT)
    upper = identifier.upper()
    if upper in _NAMES.upper:
        return Match(_NAMES.upper[upper], "other letter case")
    if (found := _ENSEMBL.fullmatch(upper)) and (symbol := _NAMES.ensembl.get(found[1])):
        return Match(symbol, "Ensembl id")
    if found := _ENTREZ.fullmatch(upper):
        symbol = _NAMES.entrez.get(found[1]) if entrez or upper.startswith("LOC") else None
        return Match(symbol, "Entrez id") if symbol else Match(identifier, UNKNOWN)
    if pair := _PAIR.fullmatch(identifier):
        return _match_pair(identifier, *sorted(filter(None, pair.groups()), key=lambda part: part.startswith("ENSG")))
    if (found := _STRINGTIE.fullmatch(identifier)) and (match := match_gene(found[2])).known:
        return Match(match.name, "symbol with id")
    if (found := _DEPMAP.fullmatch(identifier)) and (match := match_gene(found[1])).known:
        return Match(match.name, "symbol with release")
    if (found := _GENCODE.match(identifier)) and (match := match_gene(found[1])).known:
        return Match(match.name, "transcript with its gene's id")
    if symbol := _NAMES.previous.get(upper):
        return Match(symbol, "previous symbol")
    if symbol := _NAMES.upper.get(upper.replace(".", "-")):
        return Match(symbol, "symbol as R rewrites it")
    return Match(identifier, UNKNOWN)


def _match_pair(identifier: str, symbol: str, code: str) -> Match:
    by_symbol, by_code = match_gene(symbol), match_gene(code, entrez=True)
    best = by_code if by_code.known and symbol.upper() not in _NAMES.upper else by_symbol
    return Match(best.name, "symbol with id") if best.known else Match(identifier, UNKNOWN)


def match_genes(identifiers: Sequence[str], *, entrez: bool = False, all_genes: bool = False) -> list[Match]:
    """Return `match_gene` of each identifier, and also read aliases and dates.

    Those are safe only in a list of genes that does not hold the gene already. With `all_genes`, aliases are read
    however few of the other identifiers are known.
    """
    matches = {identifier: match_gene(identifier, entrez=entrez) for identifier in dict.fromkeys(identifiers)}
    unknown = [identifier for identifier, match in matches.items() if not match.known and identifier]
    present = {match.name for match in matches.values() if match.known}
    # Only a few dozen symbols look like dates, so more numbers than that are something else.
    among_symbols = sum(identifier.isdecimal() for identifier in unknown) < min(50, len(matches) / 2)
    days = {identifier: dates for identifier in unknown if (dates := _as_dates(identifier, among_symbols))}
    repeated = set(pd.Index(identifiers)[pd.Index(identifiers).duplicated()]) if days else set()
    for identifier, dates in days.items():
        genes = _genes_for_dates(dates)
        if len(genes) > 1 and identifier not in repeated:
            genes -= present
        if len(genes) == 1:
            matches[identifier] = Match(genes.pop(), "repaired date")
        elif not identifier.isdecimal() and (genes or len(present) > len(matches) / 4):
            matches[identifier] = Match(identifier, UNCLEAR_DATE)
    if all_genes or len(present) >= len(matches) / 4:
        for identifier in unknown:
            symbol = _NAMES.aliases.get(identifier.upper())
            if (
                symbol
                and symbol not in present
                and identifier not in days
                and identifier.upper() not in _NAMES.previous
            ):
                matches[identifier] = Match(symbol, "alias")
                present.add(symbol)
    return [matches[identifier] for identifier in identifiers]


def _as_dates(identifier: str, among_symbols: bool) -> list[tuple[int, int]]:
    """Each (month, number) that a spreadsheet may have made this text from."""
    if identifier.isdecimal():
        if not (among_symbols and len(identifier) == 5 and int(identifier) in _SPREADSHEET_DAYS):
            return []
        date = datetime.date(1899, 12, 30) + datetime.timedelta(int(identifier))
        return [(date.month, date.day)]
    if len(identifier) > 20 or not re.search(r"[-/. ]", identifier):
        return []
    text = identifier.lower()
    if found := re.fullmatch(r"x?(\d\d?)[-/. ]+([a-zä]{3})[a-z]{0,6}\.?(?:[-/. ]\d{2,4})?", text):
        return [(_MONTHS[found[2]], int(found[1]))] if found[2] in _MONTHS else []
    if found := re.fullmatch(r"([a-zä]{3})t?[-/ ](\d\d?)", text):
        return [(_MONTHS[found[1]], int(found[2]))] if found[1] in _MONTHS else []
    if found := re.fullmatch(r"\d{4}[-/](\d\d?)[-/](\d\d?)(?:[ t]00:00:00)?", text):
        return [(int(found[1]), int(found[2]))]
    if found := re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](?:20)?\d\d", text):
        return [(int(found[1]), int(found[2])), (int(found[2]), int(found[1]))]
    return []


def _genes_for_dates(dates: list[tuple[int, int]]) -> set[str]:
    written = [f"{start}{number}" for month, number in dates for start in _DATE_LIKE_SYMBOLS.get(month, [])]
    official = {match.name for match in map(match_gene, written) if match.known}
    return official or {symbol for name in written if (symbol := _NAMES.aliases.get(name))}


def looks_like_entrez(identifiers: Iterable[str]) -> bool:
    """Nearly all of the numbers are genes' ids, and they are not simply counting the rows."""
    numbers = {int(found[1]) for name in identifiers if name[:1] in "X123456789" and (found := _ENTREZ.fullmatch(name))}
    if not numbers or (len(numbers) > 1 and len(numbers) > 0.5 * (max(numbers) - min(numbers) + 1)):
        return False
    return sum(str(number) in _NAMES.entrez for number in numbers) >= 0.8 * len(numbers)


def share_of_genes(identifiers: Sequence[str], *, entrez: bool = False) -> float:
    """Return the share of identifiers that are known genes, judged on a few hundred, evenly spread."""
    probed = identifiers[:: 1 + len(identifiers) // 500]
    return sum(match_gene(name, entrez=entrez).known for name in probed) / max(1, len(probed))
