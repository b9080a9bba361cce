"""Whether a status, such as 'Died of Disease', 'NED' or 1, is the event of a column's endpoint.

The import, the form and the run all ask here, so that a run never guesses what the import left open.
"""

import re
from collections.abc import Iterable

from analysis.wording import words

YES, NO = {"1", "yes", "y", "true", "t"}, {"0", "no", "n", "false", "f"}
# By a column's name; the first that fits counts.
_ENDPOINTS = {
    "progression": r"pfs\w?|dfs|rfs|efs|dmfs|drfs|ttp|pfi|dfi|(disease|event|metastasis) free|progress\w*|relapse\w*"
    r"|recurr\w*",
    "specific": r"dss|b?css|specific|related|(?<!all )(?<!any )cause|(cancer|disease) death|(dea\w+|died) (of|from)",
    "overall": r"os|overall|vital|death|dead|died|deceased|mortality",
    "unstated": r"",
}
_DEAD = r"(dead|died|deceased|death|expired)"
_ALIVE = r"(alive|living)"
_RETURN = r"((disease|distant|local) )?(progress(ed|ion|ive)|relapsed?|recurr(ed|ence|ent)|metastas[ie]s)( disease)?"
_CANCER = r"((?!non|second|new)\w+ )?(cancer|tumou?r|melanoma|lymphoma|leuka?emia)"
_DISEASE = rf"(evidence of )?(the )?(disease|{_CANCER}|{_RETURN})"
_FREE = (
    rf"ned|((with )?no|not|non|without|w o|free (of|from)) ?{_DISEASE}|({_DISEASE}|event) ?free"
    r"|(in )?(complete )?remission"
)
# Whether a status is the event of each of _ENDPOINTS in turn. None: studies differ, so the user must say.
_STATUSES: dict[str, tuple[int | None, ...]] = {
    rf"event|{_DEAD}": (1, 1, 1, 1),
    rf"censor(ed)?|no event|(still )?{_ALIVE}( at last (follow ?up|contact))?|lost( to (follow ?up|fu))?|lt?fu"
    rf"|({_ALIVE} )?({_FREE})|awod|aned": (0, 0, 0, 0),
    rf"{_DEAD} ((of|from|due to) )?(an)?other( \w+)?|{_DEAD} ((of|from) )?(unrelated|intercurrent)( \w+)?"
    rf"|{_DEAD} ({_FREE})|non ?cancer death|doo?c|doo|dwod|dned": (None, None, 1, None),
    rf"{_DEAD} (of|from|due to) {_DISEASE}|(cancer|disease)( related| specific)? death|dod": (1, 1, 1, 1),
    rf"{_DEAD} with {_DISEASE}|dwd": (1, None, 1, 1),
    rf"{_DEAD} ((of|from) )?(unknown( causes?)?|cause unknown)|duc": (None, None, 1, 1),
    rf"{_ALIVE} (with )?{_RETURN}": (1, 0, 0, None),
    rf"{_ALIVE} (with|w) {_DISEASE}|awd": (None, 0, 0, 0),
    rf"{_RETURN}( (or |and )?({_RETURN}|{_DEAD}))?": (1, None, None, 1),
    r"pd": (1, None, None, None),
}
_REVERSING = re.compile(
    r"(?<!li)cens[a-z]*|cnsr|alive|living|^surviv(al|ed|or)$"
    r"|(?:^event|^disease|^relapse|^recurrence|^progression|^metastasis)[\W_]?free(?=$|[\W_]at[\W_])",
    re.IGNORECASE,
)
_LEGEND = re.compile(r"\b0 ?[=:] ?(event|dead|death|died|deceased|yes|progress|relaps|recurr)", re.IGNORECASE)

_HAPPENED = r"(event|dead|death|died|deceased|progress\w*|relapse\w*|recurr\w*)"
# "(0=alive, 1=dead)", "(alive=0; dead=1)" and "1_event_0_censored", as words.
_PLAIN_LEGEND = re.compile(
    rf"\b(0 (alive|living|censor\w*) 1 {_HAPPENED}|1 {_HAPPENED} 0 (alive|living|censor\w*)"
    rf"|(alive|living|censor\w*) 0 {_HAPPENED} 1|{_HAPPENED} 1 (alive|living|censor\w*) 0)$"
)
_LABELLED = re.compile(r"(\d) ?[:=-] ?(\D.*)")


def may_be_reversed(column: str) -> bool:
    """Whether 1 or "yes" may mean that the event did not happen: "censored", "relapse_free", "status (0=dead)"."""
    return bool(_REVERSING.search(column) or _LEGEND.search(column)) and not _PLAIN_LEGEND.search(words(column))


def status_of(value: str) -> str | None:
    """Return a key that all wordings of one status share, such as "DOD" and "Died of disease"; None for other text."""
    said = words(value)
    return next((status for status in _STATUSES if re.fullmatch(status, said)), None)


def is_event(status: str, column: str) -> int | None:
    """Return 1 if a `status` from `status_of` is the event of the endpoint in `column`, 0 if not, or None."""
    name = words(column)
    at = next(
        at for at, pattern in enumerate(_ENDPOINTS.values()) if not pattern or re.search(rf"\b({pattern})\b", name)
    )
    return _STATUSES[status][at]


def is_plain(status: str) -> bool:
    """Return whether a `status` from `status_of` means the same for every endpoint."""
    return len(set(_STATUSES[status])) == 1


def wording_of(value: str) -> str:
    """A status without the number before it: cBioPortal writes '1:DECEASED'."""
    return labelled[2] if (labelled := _LABELLED.fullmatch(value)) else value


def meanings_of(values: Iterable[str], column: str, *, is_event_column: bool) -> dict[str, int | None]:
    """Whether each value of a column is its event: 1, 0, or None where that is unclear.

    In '1:DECEASED' the digit is the study's own verdict, unless it only numbers the statuses.
    """
    statuses = {value: status_of(wording_of(value)) for value in values}
    digits = {value: int(labelled[1]) for value in statuses if (labelled := _LABELLED.fullmatch(value))}
    is_flag = is_event_column and not may_be_reversed(column)
    trusted = is_flag and set(digits.values()) <= {0, 1}

    def meaning(value: str, status: str | None) -> int | None:
        if trusted and value in digits and not (status and is_plain(status)):
            return digits[value]
        if status:
            return is_event(status, column)
        return int(value.lower() in YES) if is_flag and value.lower() in YES | NO else None

    return {value: meaning(value, status) for value, status in statuses.items()}


def event_values(values: Iterable[str], column: str) -> tuple[str, ...]:
    """The values of an event column that mean that the event happened; none if any value is unclear."""
    meanings = meanings_of(values, column, is_event_column=True)
    if None in meanings.values():
        return ()
    return tuple(value for value, meaning in meanings.items() if meaning) or ("1",)
