"""Matching another table's sample names to the expression table's."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from analysis.errors import UserError
from analysis.wording import words
from importers.files.cells import is_missing
from importers.files.header import SAMPLE_HEADER
from importers.files.table import Table
from importers.report import count, quoted, some

# Different cell lines that only punctuation tells apart: TT and T-T, KM-H2 and KMH-2.
_NAMESAKES = {"tt", "kmh2"}
_COPY = re.compile(r".* \(copy \d+\)|DATA\.\d+\.\d+")
_CCLE_TISSUE = re.compile(
    r"_(AUTONOMIC_GANGLIA|BONE|BREAST|CENTRAL_NERVOUS_SYSTEM|CERVIX|ENDOMETRIUM|FIBROBLAST|KIDNEY|LIVER|LUNG|OESOPHAGUS"
    r"|OVARY|PANCREAS|PLEURA|PROSTATE|SALIVARY_GLAND|SKIN|SOFT_TISSUE|STOMACH|THYROID|(LARGE|SMALL)_INTESTINE"
    r"|HAEMATOPOIETIC_AND_LYMPHOID_TISSUE|(BILIARY|URINARY|UPPER_AERODIGESTIVE)_TRACT)$"
)
_NCI60_TISSUE = re.compile(r"^(BR|CNS|CO|LC|LE|ME|OV|PR|RE):")
_TCGA = re.compile(r"TCGA[-._]\w\w[-._]\w{4}\b", re.IGNORECASE)


@lru_cache(maxsize=1 << 16)
def _bare(name: str) -> str:
    """Without what tools put around a name: GDSC's 'DATA.', R's 'X', a BAM file's path, a spreadsheet's zeros."""
    name = re.sub(
        r"^(?:.*[/\\])?(.+?)(?:[._]?(?:Aligned|sorted)[\w.]*?)?\.(?:bam|sam|cel)(?:\.gz)?$", r"\1", name, flags=re.I
    )
    name = re.sub(r"^(DATA\.|X)(?=\d)", "", name)
    return found[1] if (found := re.fullmatch(r"0*(\d+)(\.0)?", name)) else name


@lru_cache(maxsize=1 << 16)
def _loose(name: str) -> str:
    loose = re.sub(r"[^\w+]|_", "", _bare(name).casefold())
    return "" if loose in _NAMESAKES or _COPY.fullmatch(name) else loose


def _without_tissue(name: str) -> str:
    """CCLE writes 'A549_LUNG', and CellMiner 'LC:A549/ATCC'."""
    return _loose(_CCLE_TISSUE.sub("", _NCI60_TISSUE.sub("", name).removesuffix("/ATCC")))


def _without_unit(name: str) -> str:
    """A column is often named after what it holds as well: 'S1.AVG_Signal', 'S1_FPKM'."""
    return _loose(re.sub(r"(?i)[._ ](avg_signal|[fr]pkm|tpm|(read_?)?counts?)$", "", name))


def _accession(name: str) -> str:
    """GEO's raw files are named 'GSM123_anything.CEL'."""
    return found[0] if (found := re.match(r"GSM\d+", _bare(name))) and not _COPY.fullmatch(name) else ""


def _in_two_tissues(*names: str) -> bool:
    return len({found[0] for name in names if (found := _CCLE_TISSUE.search(name))}) > 1


def _barcode(length: int) -> Callable[[str], str]:
    return lambda name: _loose(name[:length]) if _TCGA.match(name) and len(name) >= length else ""


# Tried in order. A spelling counts only if, on each side, a single name has it.
_SPELLINGS: list[Callable[[str], str]] = [
    str.casefold,
    _bare,
    _loose,
    _without_tissue,
    _without_unit,
    _accession,
    _barcode(15),
]


def names_samples(column: str) -> bool:
    """Return whether a column of this name is likely to hold names of samples."""
    return bool(SAMPLE_HEADER.fullmatch(words(column)) or re.search(r"(\bid|identifier|name|barcode)$", words(column)))


def likeliest_names(frame: pd.DataFrame) -> pd.Series:
    """Return the column that most likely names the samples, to quote in a refusal."""
    return frame[next(filter(names_samples, frame.columns), frame.columns[0])]


def pair_names(ours: Iterable[str], theirs: Iterable[str]) -> dict[str, str]:
    """For each of our names that has one, their name for the same sample."""
    ours, theirs = set(ours) - {""}, set(theirs) - {""}
    pairs = {name: name for name in ours & theirs}
    for spell in _SPELLINGS:
        if len(pairs) in (len(ours), len(theirs)):
            break
        taken, their_spellings = set(pairs.values()), _unique_spellings(theirs, spell)
        for spelling, name in _unique_spellings(ours, spell).items():
            match = their_spellings.get(spelling)
            if match and name not in pairs and match not in taken and not _in_two_tissues(name, match):
                pairs[name] = match
    # A TCGA barcode starts with its patient's, and a patient may have several samples.
    patients = _unique_spellings({name for name in theirs if len(name) == 12}, _barcode(12))
    if patients:
        pairs |= {name: patients[start] for name in ours - set(pairs) if (start := _barcode(12)(name)) in patients}
    return pairs


def _unique_spellings(names: set[str], spell: Callable[[str], str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for name in names:
        spelling = spell(name)
        found[spelling] = "" if spelling in found else name
    return {spelling: name for spelling, name in found.items() if spelling and name}


@dataclass(frozen=True)
class Link:
    """How a table's rows belong to the samples."""

    column: str  # the table's
    through: str  # the annotation that it matches; empty for the samples' own names
    keys: pd.Series  # for each matched sample, its name in `column`
    loose: dict[str, str]
    theirs: list[str]

    @property
    def merit(self) -> float:
        """Samples matched. Exact names break a tie, and a sample's own row is worth twice its patient's."""
        shared_rows = "patient" in words(self.column) or not self.keys.is_unique
        return (len(self.keys) - len(self.loose) / 1000) / (2 if shared_rows else 1)


class NoSharedSamplesError(UserError):
    def __init__(self, names: list[str], message: str) -> None:
        super().__init__(message)
        self.names = names


class Samples:
    """The dataset's samples, under their own names and under any others that annotations have supplied."""

    def __init__(self, names: pd.Index) -> None:
        self.names = names
        self.shared_rows: list[pd.Series] = []  # each sample's row, for the tables in which some samples share one
        self._aliases = {"": pd.Series(names, names)}

    def learn(self, annotations: pd.DataFrame) -> None:
        """Remember the annotations' columns of names, through which later tables can join."""
        for column in annotations.columns:
            if names_samples(column) or column in ("description", "source_name"):
                cells = annotations[column]
                self._aliases.setdefault(column, cells.mask(cells.map(is_missing), ""))

    def link(self, columns: Mapping[str, Sequence[str]]) -> Link | None:
        """The column, and the kind of name, that match the most samples; the earliest of equals."""
        best = None
        for through, aliases in self._aliases.items():
            for column, theirs in columns.items():
                if through and not _comparable(through, column, aliases):
                    continue
                pairs = pair_names(aliases, theirs)
                keys = aliases.map(pairs).dropna()
                loose = {ours: name for ours, name in pairs.items() if ours != name}
                link = Link(column, through, keys, loose, list(theirs))
                if link.merit > (best.merit if best else 0):
                    best = link
                if link.merit == len(self.names):
                    return best
        return best

    def link_table(self, table: Table, frame: pd.DataFrame, *, header: Sequence[str] = ()) -> Link | None:
        """Return how the table's text, `frame`, belongs to the samples, or None if it names none of them.

        `header` offers the column names too, for a table with samples in columns. It links as the column ''.
        """
        chosen = table.report.choices.id_columns.get(table.label)
        if chosen is not None and chosen in frame:
            return self.link({chosen: frame[chosen].unique()})
        named = sorted(filter(names_samples, frame.columns), key=lambda name: not SAMPLE_HEADER.fullmatch(words(name)))
        first = frame.columns[0]
        counts_rows = bool(named) and first not in named and frame[first].str.fullmatch(r"\d*").all()
        likely = {name: frame[name].unique() for name in [*named, *([] if counts_rows else [first])]}
        link = self.link(likely | ({"": list(header)} if len(header) else {}))
        if link and (link.column in ("", *named) or 2 * len(link.keys) > min(len(frame), len(self.names)) + 1):
            return link
        others = {name: cells.unique() for name, cells in frame.items() if self._may_be_key(cells)}
        return self.link(likely | others) or link

    def _may_be_key(self, cells: pd.Series) -> bool:
        """Ages or codes match numbered samples by chance, but not nearly all of them and once each."""
        first = cells.head(50)
        return first.str.contains("[A-Za-z]").mean() > 0.5 or (first.is_unique and first.isin(self.names).mean() > 0.8)

    def unshared(self, table: Table, theirs: Iterable[str]) -> UserError:
        """Return the error for a table whose names, `theirs`, match no sample."""
        advice = "Use the same sample names in both, or add a samples file that has a column for each kind of name."
        theirs = list(dict.fromkeys(filter(None, theirs)))
        return NoSharedSamplesError(
            theirs,
            f"{table.name} shares no samples with the expression table: it names {some(theirs) or 'none'}, "
            f"and the expression table {some(self.names)}. {advice}",
        )

    def record(self, table: Table, link: Link, columns: Iterable[str] = ()) -> None:
        """Note what the link matched and missed, and offer those of `columns` that could name the samples instead."""
        report = table.report
        if link.column in self.names and link.column not in link.keys and not names_samples(link.column):
            raise UserError(f"{table.name} seems to have no header: it starts with {some(table.names)}. Add one.")
        if not link.keys.is_unique:
            self.shared_rows.append(link.keys)
        how = f" by {quoted(link.column)}" if link.column in table.columns else ""
        how += f", through the samples' {quoted(link.through)}" if link.through else ""
        report.note(f"Matched {len(link.keys):,} of {count(len(self.names), 'sample')} to {table.name}{how}.")
        if link.loose:
            shown = ", ".join(f"{ours} = {link.loose[ours]}" for ours in sorted(link.loose)[:3])
            report.note(f"Matched {count(len(link.loose), 'name')} in {table.name} despite another spelling: {shown}.")
        used = set(link.keys)
        unmatched = {
            "the expression table": self.names.difference(link.keys.index, sort=False).tolist(),
            table.name: [name for name in link.theirs if name and name not in used],
        }
        if absent := unmatched["the expression table"]:
            report.note(f"{table.name} has nothing for {count(len(absent), 'sample')}: {some(absent)}.")
        if extra := unmatched[table.name]:
            report.note(f"Left out {count(len(extra), 'name')} in {table.name} without expression data: {some(extra)}.")
        rows = [(name, table.name, only_in) for only_in, names in unmatched.items() for name in names]
        report.details["unmatched_samples"].append(
            pd.DataFrame(rows, columns=["sample", "file", "only_in"], dtype=object)
        )
        if link.column in table.columns:
            options = list(dict.fromkeys([link.column, *filter(names_samples, columns)]))
            table.offer_id_columns("samples", options, link.column)


def _comparable(annotation: str, column: str, aliases: pd.Series) -> bool:
    """Two columns of plain numbers overlap by chance, so they must also share a word, such as 'cosmic'."""
    if not aliases.str.fullmatch(r"(\d{1,5}(\.0)?)?").all():
        return True
    first, second = (
        set(words(re.sub("ID$", " id", name)).split()) - {"id", "identifier"} for name in (annotation, column)
    )
    return bool(first & second) or first == second
