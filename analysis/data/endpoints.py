"""A dataset's endpoints: a time with its own event column, or a response with its responders."""

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from analysis.data.columns import TimeUnit, known_text, written_dates, written_times
from analysis.errors import UserError
from analysis.wording import listed

# As an event value: a filled cell, such as a date of death, is an event, and a blank one is censored.
ANY_ENTRY = "(any entry)"


class Survival(BaseModel):
    """A time to an event. A spec names it by its `time` column."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    time: str
    event: str | None = None  # without one, but with a `censored_time`, whoever has a `time` had the event
    event_values: tuple[str, ...] = ()  # of the event column; any other known value is censored
    unit: TimeUnit | None = None
    censored_time: str | None = None  # a second column, with the times of the patients without an event
    start: str | None = None  # set if the times are dates: the column of dates that they count from
    day_first: bool | None = True  # whether 03/04/2020 is in April; None: the dates do not tell
    uncensored: bool = False  # there is no event column, and the owner said that every plain time is an event

    @property
    def label(self) -> str:
        """For axes and sentences."""
        if self.start:
            return f"days from {self.start} to {self.time}"
        return f"{self.time} or {self.censored_time}" if self.censored_time else self.time

    @property
    def question(self) -> str | None:
        """What the owner must say before this can be read; None if it is clear."""
        if self.event is None and not (self.uncensored or self.censored_time):
            return f"Which column says whether the time in '{self.time}' ended in an event?"
        if self.event and not self.event_values:
            return f"Which values of '{self.event}' mean that the event happened?"
        if self.start and self.day_first is None:
            return f"Do the dates in '{self.time}' begin with the day or with the month?"
        return None

    def read(self, samples: pd.DataFrame, field: str = "") -> pd.DataFrame:
        """`time` and `event` (1 or 0) for these rows of a sample table; both are NaN where either is unknown.

        Raises a UserError, about the spec's part `field`, for an open question, a time that cannot be one, or
        censored patients who all lack a time.
        """
        if self.question:
            where = "event" if self.event is None else "time" if self.event_values else "event_value"
            raise UserError(f"{self.question} Say so on the dataset's page.", field=f"{field}.{where}")
        event = flags(samples[self.event], self.event_values) if self.event else pd.Series(1.0, samples.index)
        times = self._times(samples, self.time, field)
        time = times["time"]
        if self.censored_time:
            event = event if self.event else (time > 0).astype(float)
            last_seen = self._times(samples, self.censored_time, field)["time"]
            # An event without its own time is not put at the last visit, which may be years earlier.
            time = time.where(event == 1, last_seen.fillna(time))
        censored = event == 0
        if censored.any() and time[censored].isna().all() and time.notna().any():
            raise UserError(
                f"None of the {censored.sum():,} censored patients has a time in '{self.label}', so only those with "
                "an event would be tested. Add their time of last follow-up.",
                field=f"{field}.time",
            )
        if (event == 1).sum() > 1 and time[event == 1].isna().all() and time.notna().any():
            message = f"None of the patients with an event has a time in '{self.label}'. Add the times of the events."
            raise UserError(message, field=f"{field}.time")
        table = pd.DataFrame({"time": time, "event": event.mask(times["lower_bound"], 0.0)})
        return table.mask(table.isna().any(axis=1), axis=0)

    def _times(self, samples: pd.DataFrame, column: str, field: str) -> pd.DataFrame:
        written = samples[column]
        if self.start:
            end, start = (written_dates(samples[name], day_first=bool(self.day_first)) for name in (column, self.start))
            times = pd.DataFrame({"time": (end - start).dt.days.astype(float), "lower_bound": False})
            unread = end.isna() & known_text(written).str.contains(r"\d", na=False)
        else:
            times = written_times(written, self.unit)
            unread = ~np.isfinite(times["time"]) & known_text(written).notna()
            if self.censored_time:  # where a column does not apply, it may say "alive" or "-"
                unread &= known_text(written).str.contains(r"\d", na=False)
        kind = "a date" if self.start else "a number"
        for wrong, fault in ((unread, f"not {kind}"), (times["time"] < 0, "negative")):
            if wrong.any():
                offenders = listed(f"{sample} ({value})" for sample, value in written[wrong].items())
                message = f"The time in '{column}' is {fault} for {offenders}. Correct these samples or leave them out."
                raise UserError(message, field=f"{field}.time")
        return times


class Responders(BaseModel):
    """A column of response classes."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    column: str
    values: tuple[str, ...] = ()  # that mean responder; any other known value is a non-responder

    @property
    def question(self) -> str | None:
        """What the owner must say before this can be read; None if it is clear."""
        return None if self.values else f"Which values of '{self.column}' mean responder?"

    def read(self, samples: pd.DataFrame, field: str = "") -> pd.Series:
        """1, 0 or NaN for these rows of a sample table. Raises a UserError for an open question."""
        if self.question:
            raise UserError(f"{self.question} Say so on the dataset's page.", field=f"{field}.responder")
        return flags(samples[self.column], self.values)


def flags(cells: pd.Series, values: tuple[str, ...]) -> pd.Series:
    """1 where a cell holds one of the values, NaN where it is unknown, and else 0."""
    text = known_text(cells)
    if ANY_ENTRY in values:
        return text.str.contains(r"\w", na=False).astype(float)
    wanted = {value.casefold() for value in values}
    return text.map({value: float(value.casefold() in wanted) for value in text.dropna().unique()}).astype(float)
