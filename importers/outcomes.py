"""Survival columns: clear events become 0 and 1, unclear ones become questions, and times may not be negative."""

import re

import pandas as pd

from analysis.errors import UserError
from importers.cells import words
from importers.choices import Question
from importers.report import Report, quoted, some
from importers.table import distinct_names

_ENDPOINT = r"(os|pfs|pfsm|pfsc|dfs|rfs|dss|efs|dmfs|drfs|ttp|pfi|dfi|surv|survival)"
_EVENT_NAME = re.compile(
    rf"(?!.*adverse).*\b(events?|death|dead|died|deceased|relapsed?|recurr(ence|ed)|progress(ion|ed))\b.*"
    rf"|.*\b({_ENDPOINT}|vital)\b.*\b(status|ind|indicator|stat)\b.*|{_ENDPOINT}|status|fustat"
)
# Here 1 or "yes" may mean that the event did not happen.
_REVERSED_NAME = re.compile(r"(?!.*\b(time|days|months|years)\b).*\b(censor\w*|cens|cnsr|alive|living)\b.*")
_TIME_NAME = re.compile(
    rf"(?!.*\b(score|risk|change|diff|status|z|log)\b)(.*\b{_ENDPOINT}\b.*|(fu ?|follow ?up |event )?(time|months|days)"
    r"( (in )?(days|weeks|months|years))?|time to (event|death|progression|relapse|recurrence).*)"
)
_HAPPENED = {"dead", "deceased", "died", "death", "event", "progressed", "relapsed", "recurred", "recurred progressed"}
_DID_NOT = {"alive", "living", "censored", "no event", "disease free", "diseasefree", "progression free"}
_YES, _NO = {"1", "yes", "y", "true", "t"}, {"0", "no", "n", "false", "f"}
_NOT_KNOWN = {"unknown", "not reported", "not available"}


def settle_outcomes(annotations: pd.DataFrame, report: Report) -> pd.DataFrame:
    columns = dict(annotations.items())
    for name, cells in annotations.items():
        if 0 < cells.nunique() <= 6:
            columns |= _event_columns(name, cells, list(columns), report)
        if cells.dtype != object and _TIME_NAME.fullmatch(words(name)) and (cells < 0).any():
            columns[name] = _without_negative_times(name, cells, report)
    return pd.DataFrame(columns, index=annotations.index)


def _event_columns(name: str, cells: pd.Series, taken: list[str], report: Report) -> dict[str, pd.Series]:
    text = cells.map(lambda cell: cell if isinstance(cell, str) else f"{cell:g}", na_action="ignore")
    values = sorted(value for value in text.dropna().unique() if words(value) not in _NOT_KNOWN)
    reversed_name = bool(_REVERSED_NAME.fullmatch(words(name)))
    event_name = bool(_EVENT_NAME.fullmatch(words(name)))
    meanings = {value: _meaning(value, event_name and not reversed_name) for value in values}
    if values and None not in meanings.values():
        if cells.dtype != object:
            return {}
        shown = ", ".join(f"{value} → {meaning}" for value, meaning in meanings.items())
        report.note(f"Stored the events in {quoted(name)} as 0 and 1: {shown}.")
        return {name: _coded(text, meanings)}

    coded = all(value.isdecimal() or value.lower() in _YES | _NO for value in values)
    if not ((reversed_name or event_name) and coded and len(values) == 2) and name not in report.choices.events:
        return {}
    answer = report.choices.events.get(name)
    if answer is not None and answer not in values:
        raise UserError(
            f"Column {quoted(name)} has no value {quoted(answer)}; it holds {some(values)}.", field="events"
        )
    question = f"In {quoted(name)}, which value means that the event (death, progression) happened?"
    report.ask(Question("events", name, question, {value: value for value in values}, answer))
    if answer is None:
        report.note(
            f"Kept {quoted(name)} as it is: it is unclear whether {' or '.join(values)} means that the event happened. "
            "Say which in the import preview, or as event_value in the run."
        )
        return {}
    # Under a name like "censored", 0 and 1 would be as unclear as before.
    target = (
        distinct_names([*taken, re.sub(r"(?i)censor[a-z]*|cens|cnsr|alive|living", "event", name)])[-1]
        if reversed_name
        else name
    )
    report.note(f"Stored the events of {quoted(name)} in {quoted(target)}: 1 where it held {answer}, else 0.")
    return {target: _coded(text, {value: int(value == answer) for value in values})}


def _meaning(value: str, in_event_column: bool) -> int | None:
    if labelled := re.fullmatch(r"([01]) ?: ?(\D.*)", value):
        stated = _meaning(labelled[2], False)
        return stated if stated is not None or not in_event_column else int(labelled[1])
    said = words(value) if value[:1].isalpha() else value
    if said in _HAPPENED or (in_event_column and said in _YES | {"progression", "relapse", "recurrence"}):
        return 1
    return 0 if said in _DID_NOT or (in_event_column and said in _NO) else None


def _coded(text: pd.Series, meanings: dict) -> pd.Series:
    events = text.map(meanings).astype(float)
    return events if events.hasnans else events.astype(int)


def _without_negative_times(name: str, times: pd.Series, report: Report) -> pd.Series:
    negative = times[times < 0]
    found = f"Column {quoted(name)} holds a negative time ({negative.iloc[0]:g}) for {some(negative.index, 5)}"
    if report.choices.negative_times != "missing":
        raise UserError(f"{found}. Correct it, or leave the cell empty.", field="negative_times")
    report.note(f"{found}: now missing.")
    return times.mask(times < 0)
