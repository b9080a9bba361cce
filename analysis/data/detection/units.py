"""Which samples come from one line or patient."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from analysis.data.columns import known_text
from analysis.data.dataset import Dataset
from analysis.data.design import Design, UnitSign
from analysis.data.detection.groups import BARCODE, header, named, other_names, same_groups
from analysis.data.detection.twins import Likeness, bears_out, measure_likeness, twin_numbers

MAX_UNIT_SIZE = 12  # of the typical unit; a larger group is a kind of sample
MAX_NAMED_REPLICATES = 6  # "tumor_rep30" is the thirtieth patient
MIN_SHARED_RESPONSES = 3
MIN_LINES_IN_BATCH = 6

_ID = r"( ?(id|identifier|name|code|number|num|no|nr|barcode))?"
_PATIENT = (
    rf"(\w+ )?(patient|pt|pat|subject|subj|participant|donor|individual|case( submitter)?|person){_ID}|usubjid|mrn"
)
_LINE = rf"(\w+ )?cell ?line{_ID}|(dep ?map|cosmic|sanger model|ccle){_ID}"
_OTHER = rf"(line|model|pdx( model)?|organoid|mouse|animal|unit|replicate (group|of|set)){_ID}|submitter id"

_REPLICATE = re.compile(
    r"(?:[\W_]+|(?<=\d))(?:(?:bio(?:l|logical)?|tech(?:nical)?)[\W_]?)?(?:rep(?:l|licate)?|dup(?:licate)?)"
    r"[\W_]?(?:\d+|[a-f])?\)?(?![a-z\d])| \(copy \d+\)$",
    re.IGNORECASE,
)
# One patient's samples from several times or places: "Pt1_Pre" and "Pt1_On", "P07-T" and "P07-N".
_OCCASION = re.compile(
    r"(.*\d)(?:[\W_]?[TN]|[\W_](?:pre|post|on|baseline|tumou?r|normal|primary|met\w*|relapse|recurrence)"
    r"(?:[\W_]?(?:treatment|tx))?)",
    re.IGNORECASE,
)
_PATIENT_IN_NAME = re.compile(
    r"((?:.*[\W_])?(?:patient|pt|subject|donor)[\W_]?\d+)(?:[\W_]+[a-z].*|[a-d])?", re.IGNORECASE
)
# These are as often a serial number, so expression must bear them out.
_SHORT_SUFFIX = re.compile(r"(.+?)(?:[\W_]+(?:r|run|array|lane|l00|0)?([1-4]|[a-d])|(?<=\d)([a-d]))", re.IGNORECASE)

Keys = list[tuple[UnitSign, pd.Series]]  # samples with the same value in any key are one unit


def find_unit_column(samples: pd.DataFrame) -> str | None:
    """The column that names lines or patients, if some of them have several samples."""
    for column in named(samples, (_PATIENT, _LINE, _OTHER)):
        text = known_text(samples[column]).dropna()
        if not 1 < text.nunique() < len(text):
            continue
        if re.fullmatch(_LINE, header(column)):
            return column
        # "Case" may hold case and control, and "line" the line of therapy.
        is_plain = header(column) in ("case", "line", "model", "unit") or not text.str.contains(r"\d").any()
        if _typical_size(text) <= MAX_UNIT_SIZE and not (is_plain and text.nunique() < 6):
            return column
    return None


def _typical_size(groups: pd.Series) -> float:
    return float(groups.map(groups.value_counts()).median()) if groups.count() else 0.0


def find_units(dataset: Dataset, design: Design, shared_rows: Sequence[pd.Series] = ()) -> Design:
    """The design with its units, from its unit column and from every other sign."""
    samples = dataset.samples
    keys = column_keys(samples, design)
    names = list(other_names(samples))
    keys += [("barcode", _matched(BARCODE, each).str.upper().str.replace(r"[._]", "-", regex=True)) for each in names]
    rows = [*(each.reindex(samples.index) for each in shared_rows), _repeated_responses(dataset)]
    keys += [("row", each) for each in rows if _may_be_units(each, samples, design)]
    patients = [_matched(pattern, each, whole=True) for each in names for pattern in (_OCCASION, _PATIENT_IN_NAME)]
    patients += _tumours_with_their_normals(samples, design, names)
    named_alike = [*map(_replicate_stems, names), *(key for key in patients if _may_be_units(key, samples, design))]
    keys += [("name", _in_study(key, samples, design)) for key in named_alike]
    if likeness := _likeness(dataset, design, names):
        hints: Keys = [("name", _in_study(_short_stems(each), samples, design)) for each in names]
        hints += [("row", rows) for rows in _equal_responses(dataset)]
        keys += [
            (sign, hint) for sign, hint in hints if _may_be_units(hint, samples, design) and bears_out(likeness, hint)
        ]
        keys.append(("expression", pd.Series(twin_numbers(likeness), samples.index)))
    return with_units(design, samples.index, keys)


def column_keys(samples: pd.DataFrame, design: Design) -> Keys:
    """What the unit column says. Two studies may each have a patient 1, but their A549 is the same line."""
    if design.unit_column is None:
        return []
    text = known_text(samples[design.unit_column])
    is_local = re.fullmatch(_PATIENT, header(design.unit_column)) or text.dropna().str.fullmatch(r"\d{1,3}").all()
    return [("column", _in_study(text, samples, design) if is_local else text)]


def _in_study(key: pd.Series, samples: pd.DataFrame, design: Design) -> pd.Series:
    return key.astype(object) + "\n" + design.studies(samples) if design.study else key


def _may_be_units(groups: pd.Series, samples: pd.DataFrame, design: Design) -> bool:
    """A table with one row for each study, or names such as "lung_1" and "lung_2", make groups that are no units."""
    columns = filter(None, (*design.strata_columns, design.arm))
    return 0 < _typical_size(groups) <= MAX_UNIT_SIZE and not any(same_groups(groups, samples[c]) for c in columns)


def _matched(pattern: re.Pattern[str], names: pd.Series, *, whole: bool = False) -> pd.Series:
    match = pattern.fullmatch if whole else pattern.match
    return pd.Series([found[1] if (found := match(name)) else None for name in names], names.index, dtype=object)


def _tumours_with_their_normals(samples: pd.DataFrame, design: Design, names: Sequence[pd.Series]) -> list[pd.Series]:
    """Samples such as "346A" and "346B" are one patient if one of them is normal tissue and the other is not."""
    if not design.normal_samples:
        return []
    ids = (known_text(samples[column]).fillna("") for column in named(samples, [_PATIENT]))
    stems = [_matched(re.compile(r"(.*\d)[\W_]?[A-Za-z]"), each, whole=True) for each in (*names, *ids)]
    is_normal = design.is_normal(samples)
    return [each.where(each.isin(each[is_normal]) & each.isin(each[~is_normal])) for each in stems]


def _replicate_stems(names: pd.Series) -> pd.Series:
    stems = names.str.replace(_REPLICATE, "", regex=True)
    stems = stems.where(stems.isin(stems[stems != names]))
    return stems if _typical_size(stems) <= MAX_NAMED_REPLICATES else stems.where(names.isna())


def _short_stems(names: pd.Series) -> pd.Series:
    """Names without a final "_1" or "b". R tells a second "A549" apart as "A549.1"."""
    stems = _matched(_SHORT_SUFFIX, names, whole=True)
    # "S_1" to "S_4" are no replicates if there is an "S_5".
    counted_on = _matched(re.compile(r"(.+?)[\W_]+0*(?:[5-9]|[1-9]\d+)"), names, whole=True).dropna()
    stems = stems.mask(stems.isin(counted_on))
    return stems.mask(names.isin(stems.dropna()), names)


def _likeness(dataset: Dataset, design: Design, names: Sequence[pd.Series]) -> Likeness | None:
    """The samples' likeness, with each study standardised separately.

    If "A549_b", "PC9_b" and so on were measured together, their suffix marks a batch, which is standardised too.
    """
    studies = design.studies(dataset.samples)
    for each in names:
        stems = _short_stems(each)
        if stems.dropna().duplicated(keep=False).sum() >= len(each) / 2 and stems.nunique() >= MIN_LINES_IN_BATCH:
            suffixes = [name.removeprefix(stem) for name, stem in zip(each, stems.fillna(each), strict=True)]
            likeness = measure_likeness(dataset.expression, studies + suffixes)
            if likeness and bears_out(likeness, stems):
                return likeness
    return measure_likeness(dataset.expression, studies)


def _repeated_responses(dataset: Dataset) -> pd.Series:
    """Rows of responses that agree in several values, other than those at the ends of a drug's range."""
    responses = dataset.responses.reindex(dataset.samples.index)
    if responses.shape[1] < MIN_SHARED_RESPONSES:
        return pd.Series(np.nan, responses.index)
    graded = responses.loc[:, responses.nunique() > MAX_UNIT_SIZE]
    telling = (graded.gt(graded.min()) & graded.lt(graded.max()) & (graded % 1 != 0)).sum(axis=1)
    return _row_numbers(responses).where(telling >= MIN_SHARED_RESPONSES)


def _equal_responses(dataset: Dataset) -> Iterator[pd.Series]:
    responses = dataset.responses.reindex(dataset.samples.index)
    if responses.shape[1]:
        rows = _row_numbers(responses).where(responses.notna().any(axis=1))
        if rows.dropna().duplicated(keep=False).mean() > 0.5:
            yield rows


def _row_numbers(table: pd.DataFrame) -> pd.Series:
    return pd.Series(pd.factorize(pd.util.hash_pandas_object(table, index=False))[0], table.index)


def with_units(design: Design, names: pd.Index, keys: Keys) -> Design:
    """Return the design with the units that the `keys` make of the samples `names`, each named after its first."""
    units = np.arange(len(names))
    signs: list[UnitSign] = []
    for sign, key in keys:
        if key.dropna().duplicated().any():
            before, units = units.max(), join_samples([pd.Series(units), key])
            if units.max() < before and sign not in signs:
                signs.append(sign)
    first = pd.Series(names.astype(str), names.astype(str)).groupby(units).transform("first")
    shared = first[pd.Index(units).duplicated(keep=False)].to_dict()
    return design.model_copy(update={"shared_units": shared, "unit_signs": tuple(signs)})


def join_samples(keys: Sequence[pd.Series]) -> np.ndarray:
    """Number the samples from 0, in order of appearance, so that those with the same value in any key share a number.

    Each of the `keys` has one value for each sample. A missing value joins nothing.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = len(keys[0])
    places = pd.Series(np.arange(count))
    firsts = [places.groupby(key.to_numpy()).transform("min").fillna(places).to_numpy(int) for key in keys]
    links = coo_array((np.ones(count * len(keys)), (np.tile(places, len(keys)), np.hstack(firsts))), (count, count))
    return pd.factorize(connected_components(links, directed=False)[1])[0]
