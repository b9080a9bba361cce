"""The columns that group samples: study, batch, tissue, arm and sample type."""

import re
from collections.abc import Iterator, Sequence

import pandas as pd

from analysis.data.columns import known_text
from analysis.wording import words

# A TCGA or TARGET barcode: the patient, then the kind of sample. Kinds 10 to 19 are normal tissue.
BARCODE = re.compile(r"(TCGA[-._]\w\w[-._][^\W_]{4}|TARGET[-._]\d\d[-._][^\W_]{6})(?:[-._](\d\d))?", re.IGNORECASE)
MIN_BATCH_SIZE = 5  # of the typical sample's batch; smaller ones leave too little to compare
MAX_ARMS = 30

_ID = r"( (id|name|code|number|no|label|accession|abbreviation|acronym))?"
# Each list is in order of preference.
_STUDY = (
    rf"(source |original |geo )?(study|studies|data ?set|series|gse){_ID}",
    rf"(source |original |clinical )?(cohort|trial|project( project)?|experiment|data source){_ID}",
    r"(first )?author|publication|pmid|geo|source",
)
_BATCH = (
    rf"(\w+ )?batch{_ID}",
    rf"(\w+ )?platform{_ID}|gpl",
    rf"(\w+ )?(cent(er|re)|institution|institute|hospital|lab|laboratory){_ID}|(study|trial|clinical) site|site {_ID}",
    rf"(seq\w* )?(run|plate|flow ?cell){_ID}",
)
_TISSUE = (
    r"tissues?( (type|of origin|origin|name|id))?|(oncotree |primary )?lineage|(gdsc )?tissue descriptor( 1)?",
    rf"(cancer|tumou?r|disease) ?(type|entity){_ID}|cancer|(oncotree )?primary disease|indication|entity",
    r"(primary|origin) (site|tissue|organ)|site primary|site of origin|organ|(cancer|tumou?r) (tissue|origin)|origin",
    r"(\w+ )?cancer type( \w+)*|tcga( (label|desc|code|classification|type|project))?|oncotree code|disease|diagnosis",
    r"histology|type|tumou?r",
)
_ARM = (
    rf"((treatment|study|trial|randomi[sz]ed|planned|actual) )?arm{_ID}|randomi[sz]ation|(act)?arm(cd)?|trt(01)?[pa]?",
    r"(treatment|therapy|regimen|drug|agent|tx|rx)( (group|name|type|regimen|received|given|protocol))?",
    r"\w+ (treatment|therapy|regimen)|(chemo|immuno)(therapy)?",
)
_SAMPLE_TYPE = (
    r"(sample|specimen|tissue) (type|class|status|group)( \w+)?|(tumou?r|cancer) (or |vs )?normal|definition"
    r"|short letter code",
    r"tissue|type|disease (state|status)|source name|histology|pathology|diagnosis|disease",
    r"label|class|group|condition|status|phenotype|sample|specimen",
)
_NORMAL = re.compile(
    r"(?!.*\b(like|karyotype)\b).*\b(normal|healthy|benign|non ?(tumou?r\w*|cancer\w*|malignant|neoplastic)|adjacent"
    r"|para ?(tumou?r\w*|cancer\w*|carcinoma))\b.*"
)
_TUMOUR = re.compile(r".*(tumou?r|cancer|oma\b|malignan|metasta|primary|leuka?emia).*|t|tp|tm")
_SHORT_NORMAL = {"n", "nt", "nat", "control"}
# What a sample is, or how it did: a class to predict, and so nothing to compare within.
_CLASS = re.compile(
    r"(primary|metasta\w+|recurren\w+|relapsed?|tumou?r|cancer|solid|tissue|sample|case|control|non|not|no|yes"
    r"|sensitive|resistant|parental|respon\w+|treated|untreated|pre|post|on|treatment|baseline|dead|alive|[tn01]| )+"
)


def header(column: object) -> str:
    """A column's name as words, without what GEO, the GDC and Xena put around it."""
    tables = "cases|demographic|diagnoses|samples"
    return re.sub(rf"^(characteristics ch\d( \d+)?|{tables}) | (ch\d|{tables})$", "", words(str(column)))


def named(samples: pd.DataFrame, patterns: Sequence[str]) -> Iterator[str]:
    """The columns whose whole name fits a pattern, those of the first pattern first."""
    headers = {column: header(column) for column in samples}
    return (column for pattern in patterns for column, name in headers.items() if re.fullmatch(pattern, name))


def find_strata(samples: pd.DataFrame, classes: Sequence[str]) -> tuple[str | None, str | None, str | None]:
    """The columns of study, batch and tissue. One that only repeats one of the columns `classes` is no tissue."""

    def first(patterns: Sequence[str], min_size: int, within: str | None = None, *, tissue: bool = False) -> str | None:
        for column in named(samples, patterns):
            text = known_text(samples[column]).dropna()
            if text.nunique() < 2 or len(text) < len(samples) / 2 or _names_classes(text, normals_count=tissue):
                continue
            if text.map(text.value_counts()).median() < min_size:
                continue
            if within and samples.groupby(within)[column].nunique().max() < 2:
                continue
            if tissue and any(same_groups(text, samples[name]) for name in classes if name != column):
                continue
            return column
        return None

    study = first(_STUDY, 2)
    return study, first(_BATCH, MIN_BATCH_SIZE, study), first(_TISSUE, 2, tissue=True)


def _names_classes(text: pd.Series, *, normals_count: bool) -> bool:
    values = {words(value) for value in text.unique()}
    if all(value.isdecimal() for value in values):
        return False
    others = {value for value in values if not _NORMAL.fullmatch(value) and not _CLASS.fullmatch(value)}
    # "lung tumour" beside "normal lung" is a sample type; ten tissues and a few normals are still tissues.
    return len(others) < 2 and (normals_count or not others) and others != values


def same_groups(first: pd.Series, second: pd.Series) -> bool:
    """Whether two columns split the samples in the same way."""
    pairs = pd.DataFrame({"first": first, "second": second}).dropna().drop_duplicates()
    return len(pairs) > 1 and pairs["first"].is_unique and pairs["second"].is_unique


def find_arm(samples: pd.DataFrame) -> str | None:
    """Return the column of treatments, if there is one. One that varies is preferred."""
    columns = [
        column
        for column in named(samples, _ARM)
        if not re.search(r"\b(prior|previous|to|of|on|after|since|post|pre)\b", header(column))
        and 1 <= samples[column].nunique() <= min(MAX_ARMS, max(2, len(samples) // 2))
    ]
    return next((column for column in columns if samples[column].nunique() > 1), next(iter(columns), None))


def find_sample_type(samples: pd.DataFrame) -> tuple[str | None, tuple[str, ...]]:
    """The column that tells tumours from normal tissue, and its values that mean normal."""
    for column in named(samples, _SAMPLE_TYPE):
        values = {value: words(value) for value in known_text(samples[column]).dropna().unique()}
        has_tumours = any(_TUMOUR.fullmatch(said) and not _NORMAL.fullmatch(said) for said in values.values())
        normal = [
            value
            for value, said in values.items()
            if _NORMAL.fullmatch(said) or (has_tumours and said in _SHORT_NORMAL)
        ]
        # "Normal" is also a subtype of breast cancer.
        is_subtype = any(re.match(r"lum(inal)? ?[ab]|basal", said) for said in values.values())
        if 0 < len(normal) < len(values) and not is_subtype:
            return column, tuple(sorted(normal))
    return None, ()


def other_names(samples: pd.DataFrame) -> Iterator[pd.Series]:
    """The samples' names, and any second names in a column: GEO's titles, or barcodes beside the GDC's file ids."""
    yield pd.Series(samples.index.astype(str), samples.index, dtype=object)
    for column in named(samples, [r"(sample )?title|sample( name| id| submitter id)?|(\w+ )*barcode|name"]):
        if samples[column].dtype == object and samples[column].notna().all() and samples[column].is_unique:
            yield samples[column].astype(str)


def find_normals(samples: pd.DataFrame, column: str | None, values: Sequence[str]) -> tuple[str, ...]:
    """The samples of normal tissue: by the column of sample types, by barcode, or named "P1_N" beside "P1_T"."""
    is_normal = known_text(samples[column]).isin(values) if column else pd.Series(False, samples.index)
    for names in other_names(samples):
        is_normal |= names.map(lambda name: bool((found := BARCODE.match(name)) and (found[2] or "").startswith("1")))
        normal, tumour = (
            names.str.contains(rf"\d[\W_]?{letter}$|(?i:(?<![a-z]){word}(?![a-z]))")
            for letter, word in (("N", "normal"), ("T", "tumou?r"))
        )
        if not column and (tumour & ~normal).sum() >= (~normal).sum() / 2 > 0:
            is_normal |= normal
    return tuple(map(str, samples.index[is_normal.to_numpy(bool)]))
