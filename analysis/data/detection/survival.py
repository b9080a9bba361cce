"""The columns that hold survival: each time with its own event column."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from analysis.data.columns import day_comes_first, holds_dates, known_text, written_times, written_unit
from analysis.data.detection.groups import named, same_groups
from analysis.data.detection.survival_names import ColumnName, family_of_wording, read_name
from analysis.data.endpoints import ANY_ENTRY, Survival, flags
from analysis.data.statuses import NO, YES, event_values

MAX_STATUSES = 12
# What survival counts from, in order of preference.
_START = (
    r".*(randomi[sz]|enrol|registration|inclusion|entry|c1d1|first dose).*",
    r"(?!.*\b(end|stop|last)\b).*\b(start\w*|begin|initiation|treatment|therapy|baseline)\b.*",
    r".*\b(surgery|operation|resection|op)\b.*",
    r".*\b(diagnos\w+|dx)\b.*",
    r".*\b(biopsy|sampl\w+|collection)\b.*",
)
_RETURNS = ("progression", "relapse", "any event")


@dataclass(frozen=True)
class _Column:
    column: str
    at: int  # its place in the table
    name: ColumnName
    event_values: tuple[str, ...] = ()  # of a status that is clear
    is_date: bool = False


def find_survival(samples: pd.DataFrame, wordings: Mapping[str, str] | None = None) -> tuple[Survival, ...]:
    """The endpoints: clear ones first, and among those progression before death.

    `wordings` holds, as one text, what a status column said before the import turned it into 0 and 1.
    """
    times, statuses = _candidates(samples, wordings or {})
    start = next((column for column in named(samples, _START) if _is_start(column, samples)), None)
    dates = [time for time in times if time.is_date]
    found: list[tuple[_Column, Survival]] = []
    for dated in (False, True) if start else (False,):
        covered = {time.name.family or "death" for time, endpoint in found if not endpoint.question}
        alike = [time for time in times if time.is_date == dated]
        for time, endpoint in _endpoints(samples, alike, statuses, dates, start if dated else None):
            if (time.name.family or "death") not in covered:
                found.append((time, endpoint))
    found.sort(
        key=lambda pair: (
            bool(pair[1].question),
            pair[1].censored_time is not None,
            pair[0].name.family != "progression",
            pair[0].name.family == "cancer death",
        )
    )
    return tuple(endpoint for _, endpoint in found)


def _is_start(column: str, samples: pd.DataFrame) -> bool:
    name = read_name(column)
    return name is not None and not name.family and not name.is_follow_up and holds_dates(samples[column])


def _candidates(samples: pd.DataFrame, wordings: Mapping[str, str]) -> tuple[list[_Column], list[_Column]]:
    """The columns that may be times or dates, and those that may be statuses."""
    times, statuses = [], []
    for at, column in enumerate(samples):
        name, cells = read_name(column), samples[column]
        if name is None:
            continue
        is_relevant = name.family or name.is_general
        if not (is_relevant or name.says_time or name.says_status or cells.nunique() <= MAX_STATUSES):
            continue
        values = sorted(known_text(cells).dropna().unique())
        if holds_dates(cells):
            if name.stem == "dod":  # as a date, it is the date of death
                name = replace(name, family="death")
            if name.family or name.is_follow_up:
                times.append(_Column(column, at, name, is_date=True))
        elif _holds_times(cells, values, name):
            if name.says_time or name.says_survival or name.is_follow_up:
                times.append(_Column(column, at, name))
        elif 0 < len(values) <= MAX_STATUSES:
            worded = family_of_wording(wordings.get(column) or " ".join(values))
            if name.family is None and worded and (is_relevant or worded == "death"):
                name = replace(name, family=worded)
            if name.family or name.says_status or (name.is_general and (name.says_survival or name.is_follow_up)):
                was_recoded = column in wordings and cells.dtype != object
                statuses.append(_Column(column, at, name, ("1",) if was_recoded else event_values(values, str(column))))
    return times, statuses


def _holds_times(cells: pd.Series, values: list[str], name: ColumnName) -> bool:
    if set(values) <= {"0", "1", "2"} or (name.says_status and not name.says_time and len(values) <= MAX_STATUSES):
        return False
    return 2 * written_times(cells)["time"].count() > known_text(cells).count()


def _endpoints(
    samples: pd.DataFrame, times: list[_Column], statuses: list[_Column], dates: list[_Column], start: str | None
) -> list[tuple[_Column, Survival]]:
    seconds = {}
    pairs = _pair(times, statuses)
    found = []
    for time in times:
        status = pairs.get(time.column)
        if status and not status.event_values:
            # "os_censor" may be either way round, but a clear column that splits the patients alike settles it.
            cells = known_text(samples[status.column])
            alike = (each for each in statuses if each.event_values and same_groups(cells, samples[each.column]))
            status = next(alike, status)
        if status and marks_only_events(samples, time.column, status.column):
            status = replace(status, event_values=())
        if status is None and time.name.says_survival:
            status = _date_of_event(time, dates)
        second = seconds[time.column] = _second_time(samples, time, status, times)
        if not _is_endpoint(samples, time, status, second):
            continue
        own_dates = [samples[column] for column in (start, time.column, second) if start and column]
        endpoint = Survival(
            time=time.column,
            event=status.column if status else None,
            event_values=status.event_values if status else (),
            unit="days" if start else time.name.unit or written_unit(samples[time.column]),
            censored_time=second,
            start=start,
            day_first=day_comes_first(own_dates),
        )
        found.append((time, endpoint))
    # The follow-up that completes the days to death is no endpoint of its own, and nor is one beside OS.
    of_deaths = any(
        time.name.family == "death" and (seconds[time.column] or time.name.says_survival) for time, _ in found
    )
    return [(time, endpoint) for time, endpoint in found if not (of_deaths and _is_last_contact(time))]


def marks_only_events(samples: pd.DataFrame, time: str, status: str) -> bool:
    """Whether a status has one value and many blanks, which may mean censored as well as unknown."""
    cells = known_text(samples[status])[samples[time].notna()]
    return cells.nunique() == 1 and cells.isna().mean() > 0.1


def _date_of_event(time: _Column, dates: list[_Column]) -> _Column | None:
    """Beside OS, a date of death says who died."""
    own = (date for date in dates if date.name.family == (time.name.family or "death") and not date.name.is_follow_up)
    return next((replace(date, event_values=(ANY_ENTRY,)) for date in own if date is not time), None)


def _is_last_contact(time: _Column) -> bool:
    return time.name.is_follow_up and time.name.family is None


def _is_endpoint(samples: pd.DataFrame, time: _Column, status: _Column | None, second: str | None) -> bool:
    """A plain "time" is as often a time point of an experiment, unless a status goes with it."""
    name = time.name
    if name.says_survival or second or (name.family and not time.is_date):
        return True
    if status is None:
        return False
    is_code = all(len(value) == 1 or value.lower() in YES | NO for value in known_text(samples[status.column]).dropna())
    return bool(name.family or name.is_follow_up or status.event_values or status.name.family or is_code)


def _pair(times: list[_Column], statuses: list[_Column]) -> dict[str, _Column]:
    """Each time's own status. Closer kinship is settled first, so that no time takes another's status."""
    pairs: dict[str, _Column] = {}
    owners: dict[str, _Column] = {}
    for rank in range(5):
        for time in (time for time in times if time.column not in pairs):
            fitting = [
                status
                for status in statuses
                if _kinship(time.name, status.name) == rank and _may_share(time, owners.get(status.column))
            ]
            if rank == 3 and any(_is_rival(time, other) for other in times if other.column not in pairs):
                fitting = [status for status in fitting if _stands_with(time, status, times, fitting)]
            if fitting:
                pairs[time.column] = min(
                    fitting,
                    key=lambda each: (not each.event_values, len(each.name.stem.split()), abs(each.at - time.at - 0.1)),
                )
                owners.setdefault(pairs[time.column].column, time)
    return pairs


def _kinship(time: ColumnName, status: ColumnName) -> int | None:
    """How surely a status belongs to a time, from 0, the surest; None if it does not."""
    if time.landmark != status.landmark:
        return None
    if time.stem and time.stem == status.stem and (time.family or time.is_general or status.says_status):
        return 0 if time.family or time.is_general or time.says_time else None
    if status.family and status.family == (time.family or ("death" if time.is_general else None)):
        return 1
    if time.family in _RETURNS and status.family in _RETURNS:
        return 2
    if status.is_general and (time.family or time.is_general):
        # "Survival status" is about death.
        return 3 if not status.says_survival or time.family in (None, "death") else None
    return 4 if time.is_general and status.family and status.family != "metastasis" else None


def _may_share(time: _Column, owner: _Column | None) -> bool:
    """OS in days and OS in months have one status; PFS and TTP have not."""
    if owner is None or time.name.stem == owner.name.stem:
        return True
    return (time.name.family or "death") == (owner.name.family or "death") == "death"


def _is_rival(time: _Column, other: _Column) -> bool:
    return bool(other.name.family or other.name.is_general) and not _may_share(time, other)


def _stands_with(time: _Column, status: _Column, times: list[_Column], general: list[_Column]) -> bool:
    """Whether a plain "Status" belongs to `time`, which is one of several.

    It must stand after that time. Either there are several such statuses, or the time is overall survival.
    """
    before = [other for other in times if other.at < status.at]
    leads = bool(before) and before[-1] is time and min(each.at for each in general) > times[0].at
    return leads and (len(general) > 1 or time.name.family in (None, "death"))


def _second_time(samples: pd.DataFrame, time: _Column, status: _Column | None, times: list[_Column]) -> str | None:
    """The column of follow-up, where the time's own column is filled only for the patients with an event."""
    if time.name.family is None:
        return None

    def filled(column: _Column) -> pd.Series:
        cells = samples[column.column]
        return known_text(cells).str.contains(r"\d", na=False) if column.is_date else written_times(cells)["time"] > 0

    if status and status.event_values:
        censored = flags(samples[status.column], status.event_values) == 0
    elif status or not time.name.says_survival:
        censored = ~filled(time)
    else:
        return None  # a gap in "OS" is a missing value
    if not censored.any() or filled(time)[censored].mean() > 0.5:
        return None
    others = [
        other
        for other in times
        if other is not time
        and (other.name.is_general or (other.name.family == "death" and re.search("surv|os", other.name.stem)))
        and (time.name.unit == other.name.unit or None in (time.name.unit, other.name.unit))
    ]
    best = max(others, key=lambda other: (filled(other)[censored].sum(), other.name.is_follow_up), default=None)
    return best.column if best and filled(best)[censored].mean() > 0.5 else None
