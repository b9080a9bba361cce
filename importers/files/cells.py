"""What one cell says: clean text, a missing value, or a number however it was written."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from importers.choices import Decimal

# NaT is a missing date as pandas writes it, but NAT is normal adjacent tissue.
_MISSING = re.compile(
    r"|n/a|na|nan|(?-i:NaT)|null|<na>|\\n|'?---?|\.|\?|#(n/a|na|nv|div/0!|value!|ref!|name\?|num!|null!)"
    r"|\[(not \w+|unknown|discrepancy|pending|completed)\]",
    re.IGNORECASE,
)
# In a column of text these may be answers: a treatment of "none", a receptor status of "-".
_NO_NUMBER = re.compile(r"[-–—]|none|n\.?[adpt]\.?|unk(nown)?|missing|not (available|applicable|reported|\w+ed)", re.I)
_INVISIBLE = re.compile("[\x00\x1a\u200b\ufeff]|\x1b\\[[0-9;]*m")
_SPREADSHEET_TEXT = re.compile(r"^'(?=[=+\-@])(?!--$)|^=\"(.*)\"$")
_AS_ASCII = str.maketrans("−–０１２３４５６７８９．，－＋’\u2009", "--0123456789.,-+' ")
_NUMBER = {
    mark: re.compile(rf"[-+]?((\d+|[1-9]\d{{0,2}}([{group} ']\d{{3}})+)([{point}]\d*)?|[{point}]\d+)([eE][-+]?\d+)?")
    for mark, point, group in (("point", ".", ","), ("comma", ",", "."))
}
_PLAIN = {"point": r"^-?\d+(\.\d+)?([eE][-+]?\d+)?$", "comma": r"^-?\d+(,\d+)?([eE][-+]?\d+)?$"}
_EITHER = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")


def clean(cell: str) -> str:
    """Without padding, invisible characters, or the marks that keep a spreadsheet from evaluating it."""
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))
        cell = cell.replace("\xa0", " ").replace("\u202f", " ")
    cell = cell.strip()
    return _SPREADSHEET_TEXT.sub(r"\1", cell) if cell.startswith(("'", "=")) else cell


def clean_all(cells: pa.StringArray) -> np.ndarray:
    """Return `clean` of each cell, as an array of objects."""
    distinct = cells.dictionary_encode()
    return np.array([clean(cell) for cell in distinct.dictionary.to_pylist()], object)[distinct.indices.to_numpy()]


def is_missing(cell: str) -> bool:
    """Return whether the cell is empty, or says NA in one of the usual ways."""
    return bool(_MISSING.fullmatch(cell))


def to_number(cell: str, decimal: Decimal) -> float | None:
    """Return the cell's number under this decimal mark: NaN for a missing value, and None for text."""
    if is_missing(cell) or _NO_NUMBER.fullmatch(cell):
        return math.nan
    cell = cell.translate(_AS_ASCII).removesuffix("%").rstrip()
    if negative := re.fullmatch(r"\((\d*[.,]?\d[\d.,]*)\)|([\d.,]+)-", cell):
        cell = "-" + (negative[1] or negative[2])
    if _NUMBER[decimal].fullmatch(cell):
        return float(re.sub("[, ']", "", cell) if decimal == "point" else re.sub("[. ']", "", cell).replace(",", "."))
    return float(cell) if re.fullmatch("[-+]?inf(inity)?", cell, re.IGNORECASE) else None


def is_number(cell: str) -> bool:
    """Return whether the cell is a number with either decimal mark."""
    if not cell or cell[0].isalpha():
        return False
    value = to_number(cell, "point")
    value = to_number(cell, "comma") if value is None else value
    return value is not None and not math.isnan(value)


def is_text(cell: str) -> bool:
    """Return whether the cell is neither a number nor missing."""
    return to_number(cell, "point") is None and to_number(cell, "comma") is None


def evident_decimal(cells: Iterable[str]) -> Decimal | None:
    """The mark shown by most of the numbers that can be read in one way only, such as 0,5 or 1,234.5."""
    votes: Counter[Decimal] = Counter()
    for cell in dict.fromkeys(cells):
        if ("." in cell or "," in cell) and not cell[0].isalpha() and not _EITHER.fullmatch(cell):
            point, comma = (to_number(cell, "point") is not None), (to_number(cell, "comma") is not None)
            if point != comma:
                votes["point" if point else "comma"] += 1
            if votes.total() == 200:
                break
    return None if not votes else "comma" if votes["comma"] > votes["point"] else "point"


def grouped_thousands(cells: Iterable[str]) -> Decimal | None:
    """Where no number shows the mark: many like 1,234 among whole numbers like 532, and none like 1234."""
    cells = set(cells)
    marks = Counter(cell[-4] for cell in cells if _EITHER.fullmatch(cell))
    longest_whole = max((len(cell) for cell in cells if cell.isdecimal()), default=0)
    if len(marks) == 1 and marks.total() >= 5 and longest_whole == 3:
        return "point" if "," in marks else "comma"
    return None


def doubtful_number(cells: Iterable[str], semicolons: bool) -> str | None:
    """A cell like 1,234, if the file's separator does not settle it either."""
    cells = set(cells)
    among_hundreds = any(len(cell) == 3 and cell.isdecimal() for cell in cells)
    marks = ",." if semicolons and among_hundreds else "" if semicolons else ","
    return min((cell for cell in cells if _EITHER.fullmatch(cell) and cell[-4] in marks), default=None)


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray
    text_at: np.ndarray  # positions of the cells that are not numbers


def parse_numbers(cells: pa.StringArray, wanted: np.ndarray, decimal: Decimal) -> Numbers:
    """Arrow converts the plain cells; each distinct other one goes through `to_number`. Unwanted cells give NaN."""
    values = None
    if decimal == "point":
        plain = wanted & _ends_in_digit(cells)
        try:
            values = _cast(cells, plain)
        except pa.ArrowInvalid:
            values = None
    if values is None:
        plain = wanted & pc.match_substring_regex(cells, _PLAIN[decimal]).to_numpy(zero_copy_only=False)
        values = _cast(pc.replace_substring(cells, ",", "."), plain)
    others = np.flatnonzero(wanted & ~plain)
    distinct = cells.take(others).dictionary_encode()
    read = [to_number(clean(cell), decimal) for cell in distinct.dictionary.to_pylist()]
    which = distinct.indices.to_numpy()
    values[others] = np.array(read, dtype=float)[which]
    return Numbers(values, others[np.array([value is None for value in read], dtype=bool)[which]])


def _ends_in_digit(cells: pa.StringArray) -> np.ndarray:
    _, offsets, characters = cells.buffers()
    ends = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset)
    if not characters or not characters.size:
        return np.zeros(len(cells), bool)
    last = np.frombuffer(characters, np.uint8).take(ends[1:] - 1)
    return (last - ord("0") < 10) & (ends[1:] > ends[:-1])


def _cast(cells: pa.StringArray, chosen: np.ndarray) -> np.ndarray:
    """Marking the other cells as null hides them from the cast without copying any text."""
    valid = np.packbits(np.concatenate([np.zeros(cells.offset, bool), chosen]), bitorder="little")
    masked = pa.Array.from_buffers(
        pa.string(), len(cells), [pa.py_buffer(valid), *cells.buffers()[1:]], -1, cells.offset
    )
    return masked.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
