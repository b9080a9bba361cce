"""Survival columns: clear events become 0 and 1, unclear ones become questions, and times may not be negative."""

import re
from itertools import combinations

import pandas as pd

from analysis.data.columns import NOT_KNOWN
from analysis.data.detection.survival import find_survival
from analysis.data.statuses import NO, YES, may_be_reversed, meanings_of, status_of, wording_of
from analysis.errors import UserError
from analysis.wording import words
from importers.choices import Question
from importers.files.table import distinct_names
from importers.report import Report, quoted, some

_ENDPOINT = r"(os|pfs|pfsm|pfsc|dfs|rfs|dss|efs|dmfs|drfs|ttp|pfi|dfi|surv|survival)"
_EVENT_NAME = re.compile(
    rf"(?!.*adverse).*\b(events?|death|dead|died|deceased|relapsed?|recurr(ence|ed)|progress(ion|ed))\b.*"
    rf"|.*\b({_ENDPOINT}|vital)\b.*\b(status|ind|indicator|stat)\b.*|{_ENDPOINT}|status|fustat"
)
# Whatever such a column holds, it is meant as an event.
_STATUS_NAME = re.compile(rf"(overall )?({_ENDPOINT}|vital) (status|event)")
_REVERSING_WORD = re.compile(r"cens[a-z]*|cnsr|alive|living|free|^surviv(al|ed|or)$", re.IGNORECASE)
_TIME_NAME = re.compile(
    rf"(?!.*\b(score|risk|change|diff|status|z|log)\b)(.*\b{_ENDPOINT}\b.*|(fu ?|follow ?up |event )?(time|months|days)"
    r"( (in )?(days|weeks|months|years))?|time to (event|death|progression|relapse|recurrence).*)"
)
# Without one of these words, "relapse" or "remission" names a kind of sample as often as an outcome.
_SURVIVAL_WORD = re.compile(
    r"\b(dead|deceased|died|death|event|alive|living|censored|dod|awd|ned|progressed|relapsed|recurred"
    r"|(disease|progression) ?free)\b"
)
_AS_WRITTEN = " (as written)"
_EITHER = " or "
_MOST_DOUBTFUL = 4  # each combination of them is an answer


def settle_outcomes(annotations: pd.DataFrame, report: Report) -> pd.DataFrame:
    """Return the annotations with clear statuses as 0 and 1. Unclear ones are added to the report as questions."""
    columns = dict(annotations.items())
    unclear = {endpoint.event for endpoint in find_survival(annotations) if not endpoint.event_values}
    for name, cells in annotations.items():
        if 0 < cells.nunique() <= 12 and not name.endswith(_AS_WRITTEN):
            columns |= _event_columns(name, cells, list(columns), report, must_ask=name in unclear)
        if cells.dtype != object and _TIME_NAME.fullmatch(words(name)) and (cells < 0).any():
            columns[name] = _without_negative_times(name, cells, report)
    return pd.DataFrame(columns, index=annotations.index)


def status_wordings(annotations: pd.DataFrame) -> dict[str, str]:
    """What each column of few words says, as one text. Once it is 0 and 1, a "Status" no longer tells of what."""
    worded = annotations.select_dtypes(object).items()
    return {str(name): " ".join(map(str, cells.dropna().unique())) for name, cells in worded if cells.nunique() <= 12}


def _event_columns(
    name: str, cells: pd.Series, taken: list[str], report: Report, *, must_ask: bool
) -> dict[str, pd.Series]:
    """The columns to store for this one, if it is a status. `must_ask` is for the unclear status of a time."""
    text = cells.map(lambda cell: cell if isinstance(cell, str) else f"{cell:g}", na_action="ignore")
    values = sorted(value for value in text.dropna().unique() if not NOT_KNOWN.fullmatch(words(value)))
    if len(values) > 2:  # beside a lone "yes", a dash means no
        values = [value for value in values if value not in ("-", "–")]
    reversed_name = may_be_reversed(name)
    event_name = bool(_EVENT_NAME.fullmatch(words(name)))
    statuses = {value: status_of(wording_of(value)) for value in values}
    worded = any(statuses[value] and _SURVIVAL_WORD.search(words(value)) for value in values)
    meanings = meanings_of(values, name, is_event_column=event_name)
    # Merging 'NED' with 'AWD' must not lose the difference.
    merges = len({status or words(value) for value, status in statuses.items()}) > 2
    original = {name + _AS_WRITTEN: cells} if merges and cells.dtype == object else {}
    kept = f" The wording stays in {quoted(name + _AS_WRITTEN)}." if original else ""

    answer = report.choices.events.get(name)
    # A 'status' of only metastases and recurrences tells kinds of samples apart.
    only_kinds = all(statuses.values()) and 0 not in meanings.values()
    if (
        answer is None
        and not must_ask
        and None not in meanings.values()
        and (worded or (event_name and not only_kinds))
    ):
        if cells.dtype != object:
            return {}
        shown = ", ".join(f"{value} → {meaning}" for value, meaning in meanings.items())
        report.note(f"Stored the events in {quoted(name)} as 0 and 1: {shown}.{kept}")
        return {name: _coded(text, meanings)} | original

    coded = len(values) == 2 and all(value.isdecimal() or value.lower() in YES | NO for value in values)
    if answer is None and not (
        must_ask
        or (coded and (reversed_name or event_name))
        or (worded and (event_name or all(statuses.values())))
        or (len(values) > 1 and _STATUS_NAME.fullmatch(words(name)))
    ):
        return {}
    events = _ask(name, meanings, answer, report)
    if events is None:
        return {}
    # Under a name like "censored", 0 and 1 would be as unclear as before.
    renamed = _REVERSING_WORD.sub("event", re.sub(r" ?\(.*[=:].*\)", "", name))
    target = distinct_names([*taken, renamed])[-1] if reversed_name else name
    report.note(f"Stored the events of {quoted(name)} in {quoted(target)}: 1 where it held {answer}, else 0.{kept}")
    coded_events = _coded(text, {value: int(value in events) for value in values})
    # Where only the events are marked, the answer says that the blanks are censored.
    return {target: coded_events.mask(cells.isna(), 0) if len(values) == 1 else coded_events} | original


def _ask(name: str, meanings: dict[str, int | None], answer: str | None, report: Report) -> list[str] | None:
    """The values that the user counts as events; None while the question is open."""
    events = None if answer is None else [answer] if answer in meanings else answer.split(_EITHER)
    if strange := [value for value in events or () if value not in meanings]:
        raise UserError(
            f"Column {quoted(name)} has no value {quoted(strange[0])}; it holds {some(meanings, 12)}.", field="events"
        )
    doubtful = [value for value, meaning in meanings.items() if meaning is None]
    certain = [value for value, meaning in meanings.items() if meaning]
    if all(value.isdecimal() for value in meanings) and len(meanings) == 2:
        doubtful, certain = list(meanings), []  # beside a 2, a 1 is not sure to be the event
    sizes = range(len(doubtful) + 1 if len(doubtful) <= _MOST_DOUBTFUL else 2)
    groups = [[*certain, *chosen] for size in sizes for chosen in combinations(doubtful, size)]
    answers = [_EITHER.join(group) for group in groups if group and (certain or len(group) < max(2, len(meanings)))]
    question = f"In {quoted(name)}, which value means that the event (death, progression) happened?"
    report.ask(Question("events", name, question, {each: each for each in [*answers, answer] if each}, answer))
    if answer is None:
        report.note(
            f"Kept {quoted(name)} as it is: it is unclear whether {_EITHER.join(doubtful)} means that the event "
            "happened. Say which in the import preview, or as event_value in the run."
        )
    return events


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
