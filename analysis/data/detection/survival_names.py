"""What a column's name says about survival: whether it is a time, a date or a status, and of which event."""

import re
from dataclasses import dataclass
from typing import Literal

from analysis.data.columns import TimeUnit
from analysis.data.detection.groups import header

Family = Literal["progression", "relapse", "metastasis", "any event", "cancer death", "death"]

# The first that fits counts.
_FAMILIES: dict[Family, str] = {
    "cancer death": r"dss|b?css|specific|related death|(cancer|disease) death|(dea\w+|died) (of|from|due)|dod",
    "metastasis": r"dmfs|drfs|mfs|dmfi|t?tdm|distant|metasta\w+|mets?",
    "progression": r"[ri]?pfs\w?|pfi|ttp|progress\w*|prog|pd",
    "relapse": r"rfs|dfs|idfs|lrfs|dfi|rfi|ttr|bcr|disease free|relaps\w*|recur\w*|new tumou?r",
    "any event": r"efs|ttf|ffs|event free|failure",
    "death": r"os|overall|vital|death|dead|died|deceased|mortality|alive|living|exitus",
}
_ABBREVIATION = r"os|[ri]?pfs|pfi|ttp|i?dfs|l?rfs|dfi|rfi|ttr|efs|ttf|ffs|dss|b?css|dmfs|drfs|mfs|dmfi|ttdm"
_UNITS: dict[TimeUnit, str] = {
    "days": r"days?|d",
    "weeks": r"weeks?|wks?|w",
    "months": r"months?|mos?|mons?|mths?|m",
    "years": r"years?|yrs?|y",
}
_TIME = rf"time|t|tte|aval|duration|length|interval|period|{'|'.join(_UNITS.values())}"
_EVENT = r"events?|e|status|stat|state|cens\w*|cnsr|ind|indicator|flag|outcome|code|binary"
_FOLLOW_UP = r"follow ?up|fup?|f u|lfu|last (contact|seen|visit|news|known|alive|observation)|observation"
_ORIGIN = r"(since|after|from|post) (surgery|diagnosis|randomi[sz]ation|enroll?ment|baseline|(\w+ )?start)|on study"
_FILLER = r"type|to|of|in|at|from|since|the|last|patient|patients|s|current|clinical|info|total|copy|date|dt|\d+"
_NEITHER = (
    r"score|risk|change|diff|z|log|age|birth|cause|reason|site|location|(?<!event )type|predicted"
    r"|prob\w*|rate|group|adverse|year of|month of|day of|number|count|prior|previous|l ?1|performance|written"
)


def _has(pattern: str, name: str) -> bool:
    return bool(re.search(rf"\b({pattern})\b", name))


@dataclass(frozen=True)
class ColumnName:
    """What a column's name says. `family` is the kind of event, if it names one."""

    family: Family | None
    stem: str  # the name without its words for time and status, which a time shares with its own event column
    unit: TimeUnit | None
    says_time: bool
    says_survival: bool  # "OS" and "relapse-free survival" are times without saying so
    says_status: bool
    is_follow_up: bool
    landmark: str  # the number in "PFS6" or "death within 1 year": no status of a plain time

    @property
    def is_general(self) -> bool:
        """Such as "Months", "Follow-up status" or "Survival time", which name no particular event."""
        return self.family is None and self.stem in ("", "survival", "surv")


def read_name(column: object) -> ColumnName | None:
    """What the name says; None for one such as "age at death" or "risk score", which is neither time nor status."""
    # Units may stand in brackets; a legend or a definition there says nothing of the kind of column.
    name = header(re.sub(r"[(\[][^)\]]*[=:][^)\]]*[)\]]", "", str(column)))
    name = re.sub(rf"\b({_ABBREVIATION}|surv|survival|fu)(?=({_TIME}|{_EVENT})\b)", r"\1 ", name)
    if _has(_NEITHER, name):
        return None
    name = re.sub(r"^(end|exit|event) date$|^date of (end|exit|event)$", "follow up", name)
    is_follow_up = _has(_FOLLOW_UP, name)
    landmark = re.search(rf"\b(\d+) ?({'|'.join(_UNITS.values())})\b|\b(?:{_ABBREVIATION})(\d+)\b", name)
    rest = re.sub(rf"\b(last known alive|{_FOLLOW_UP}|{_ORIGIN})\b", "", name)
    return ColumnName(
        family=next((family for family, pattern in _FAMILIES.items() if _has(pattern, rest)), None),
        stem=" ".join(re.sub(rf"\b({_TIME}|{_EVENT}|{_FILLER})\b", "", rest).split()),
        unit=next((unit for unit, pattern in _UNITS.items() if _has(pattern, name)), None),
        says_time=_has(_TIME, name),
        says_survival=_has(rf"{_ABBREVIATION}|surv|survival|free", name),
        says_status=_has(_EVENT, name),
        is_follow_up=is_follow_up,
        landmark=(landmark[1] or landmark[3]) if landmark else "",
    )


def family_of_wording(wording: str) -> Family | None:
    """The event that a status column's values speak of, given as one text."""
    of_return = re.search(r"progress|relaps|recur", wording, re.IGNORECASE)
    if re.search(r"\b(alive|living|dod|awd)\b", wording, re.IGNORECASE) or not of_return:
        return "death" if re.search(r"\b(alive|living|dead|died|death|deceased|dod|awd)\b", wording, re.I) else None
    return "progression"
