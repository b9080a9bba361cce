"""The columns that say who responded."""

import re

import pandas as pd

from analysis.data.columns import known_text
from analysis.data.detection.groups import header
from analysis.data.endpoints import Responders
from analysis.data.statuses import NO, YES
from analysis.wording import words

MAX_CLASSES = 12
_NAME = re.compile(r"respon|recist|\bbor\b|\borr\b|disease control|\bdcr\b|benefit|\bdcb\b|\bpcr\b|sensitiv")
_BAD_OUTCOME = re.compile(r"\b(non|no|not) ?respon|resist|refractory|progress|relaps|recur|\b(event|dead|death|died)\b")
_GENERAL_NAME = re.compile(r"label|class|phenotype|group|condition|status|(\w+ )*outcome( \w+)*")
_RESPONDER = re.compile(
    r"r|respon(ders?|se|sive|ded)|sensitive|parental|cr|pr"
    r"|cr ?(or )?pr|pr ?(or )?cr|pcr|dcb|cb|(durable )?(clinical )?benefit"
    r"|(pathologic(al)? )?(complete|partial) (response|remission)( response)?"
)
_NON_RESPONDER = re.compile(
    r"nr|(non?|not) ?(respon\w+|pcr|(durable )?(clinical )?benefit)|resistant|insensitive|refractory|pd|rd|ndb|ncb"
    r"|sd ?(or )?pd|pd ?(or )?sd|(clinical )?progressive disease|progression|residual disease"
)
# RECIST counts stable disease as no objective response.
_STABLE = re.compile(r"sd|stable( disease)?")


def find_responses(samples: pd.DataFrame) -> tuple[Responders, ...]:
    """Return the response columns of a sample table: clear ones first, and among those the ones with two classes."""
    found = []
    for column, cells in samples.items():
        name = header(column)
        is_named = bool(_NAME.search(name))
        if not (is_named or _GENERAL_NAME.fullmatch(name)) or not 2 <= cells.nunique() <= MAX_CLASSES:
            continue
        values = sorted(known_text(cells).dropna().unique())
        meanings = [_meaning(words(value), name, is_named=is_named) for value in values]
        if None not in meanings and len(set(meanings)) == 2:
            responders = tuple(value for value, meaning in zip(values, meanings, strict=True) if meaning)
            found.append(Responders(column=str(column), values=responders))
        elif True in meanings or (is_named and (cells.dtype == object or len(values) <= 5)):
            found.append(Responders(column=str(column)))
    return tuple(sorted(found, key=lambda each: (not each.values, samples[each.column].nunique() > 2)))


def names_bad_outcome(column: str) -> bool:
    """Whether 1 or "yes" may mean no response in this column, as under "non_responder", "resistant" or "relapse"."""
    name = header(column)
    return bool(_BAD_OUTCOME.search(name)) and "free" not in name.split()


def _meaning(value: str, name: str, *, is_named: bool) -> bool | None:
    if value in YES | NO:
        return value in YES if is_named and not names_bad_outcome(name) else None
    if _STABLE.fullmatch(value):
        return None if re.search("control|dcr|benefit", name) else False
    return True if _RESPONDER.fullmatch(value) else False if _NON_RESPONDER.fullmatch(value) else None
