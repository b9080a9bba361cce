"""What the columns that a spec names say: who had the event, and who responded. Whatever is unclear is refused."""

import pandas as pd

from analysis.data.columns import known_text
from analysis.data.dataset import Dataset
from analysis.data.detection.responses import names_bad_outcome
from analysis.data.endpoints import Survival
from analysis.data.selection import as_text, matches, require_matches, sample_column
from analysis.data.statuses import NO, YES, is_event, may_be_reversed, status_of
from analysis.errors import UserError
from analysis.spec import Observed
from analysis.wording import listed, words

MAX_RESPONSE_CLASSES = 12
MAX_STATUSES = 6
NEVER_A_STATUS = {"sex", "gender", "stage", "grade", "race"}
RESPONDER = {"r", "responder", "response", "sensitive", "cr", "pr", "cr/pr", "pcr", "dcb"}
NON_RESPONDER = {"nr", "non responder", "nonresponder", "no response", "resistant", "pd", "rd", "ndb"}


def named_survival(dataset: Dataset, cohort: Observed, time: str, field: str) -> tuple[Survival, pd.DataFrame]:
    """Return the endpoint that `cohort` means by the column `time`, and the sample table to read it from."""
    sample_column(dataset, time, f"{field}.time")
    endpoint = dataset.design.survival_in(time) or Survival(time=time)
    event = cohort.event or (None if cohort.uncensored else endpoint.event)
    if event:
        settled = (each for each in (endpoint, *dataset.design.survival) if each.event == event and each.event_values)
        if not cohort.event_value and (found := next(settled, None)):
            return endpoint.model_copy(update={"event": event, "event_values": found.event_values}), dataset.samples
        sheet = dataset.samples.assign(**{event: _events(dataset, event, cohort.event_value, field)})
        return endpoint.model_copy(update={"event": event, "event_values": ("1",)}), sheet
    settled_without = cohort.uncensored or endpoint.uncensored or endpoint.censored_time
    if not settled_without and (candidates := _possible_statuses(dataset, cohort)):
        raise UserError(
            f"Which column says whether the time in '{time}' ended in an event: {listed(candidates)}? Name it, or "
            "say that no time is censored (uncensored = true), here or on the dataset's page.",
            field=f"{field}.event",
        )
    return endpoint.model_copy(update={"event": None, "uncensored": not endpoint.censored_time}), dataset.samples


def _possible_statuses(dataset: Dataset, cohort: Observed) -> list[str]:
    design = dataset.design
    known = {cohort.time, cohort.label, *cohort.where, *design.strata_columns, design.arm, design.sample_type}
    known |= {response.column for response in design.responses}
    others = [name for name in dataset.samples if name not in known and words(str(name)) not in NEVER_A_STATUS]
    # A status may be marked only for some, as with a date of death or a cross.
    cells = {name: dataset.samples[name] for name in others}
    return [name for name, each in cells.items() if 1 < each.nunique(dropna=False) <= MAX_STATUSES or each.hasnans]


def _flag_words(values: pd.Series) -> pd.Series:
    """cBioPortal writes "1:DECEASED"."""
    said = as_text(values).dropna().astype(str).str.casefold().str.replace(r"^([01]):.*", r"\1", regex=True)
    return said.str.replace(r"[-_]", " ", regex=True)


def _read_flags(values: pd.Series, yes: set[str], no: set[str]) -> pd.Series | None:
    """1, 0 or NaN; None if any value is in neither list."""
    said = _flag_words(values)
    return said.isin(yes).astype(float).reindex(values.index) if said.isin(yes | no).all() else None


def _named_flags(values: pd.Series, wanted: str | list[str], field: str) -> pd.Series:
    """Several values may be named with commas between them: "CR, PR"."""
    named: list[str] = []
    for entry in [wanted] if isinstance(wanted, str) else wanted:
        named += [entry] if matches(values, entry).any() else [word.strip() for word in entry.split(",")]
    return require_matches(values, named, field).astype(float).where(known_text(values).notna())


def _events(dataset: Dataset, column: str, event_value: str | list[str] | None, field: str) -> pd.Series:
    values = sample_column(dataset, column, f"{field}.event")
    if event_value:
        return _named_flags(values, event_value, f"{field}.event_value")
    meanings = {word: is_event(status, column) for word in set(_flag_words(values)) if (status := status_of(word))}
    if not may_be_reversed(column):
        meanings |= dict.fromkeys(YES, 1) | dict.fromkeys(NO, 0)
    yes, no = ({word for word, meaning in meanings.items() if meaning == wanted} for wanted in (1, 0))
    flags = _read_flags(values, yes, no)
    if flags is None:
        raise UserError(
            f"'{column}' holds {listed(as_text(values).dropna().unique())}. Say which value means that the event "
            "happened.",
            field=f"{field}.event_value",
        )
    return flags


def read_responders(
    dataset: Dataset, column: str, responder: str | list[str] | None, field: str
) -> tuple[pd.Series, str]:
    """Return 1, 0 or NaN for each sample of the dataset, and in words who counts as a responder.

    `responder` names the values of `column` that mean one. Without it the design tells, or else the values themselves.
    """
    values = sample_column(dataset, column, f"{field}.label")
    if values.nunique() > MAX_RESPONSE_CLASSES:
        message = f"'{column}' has {values.nunique():,} different values. Choose a column of response classes."
        raise UserError(message, field=f"{field}.label")
    settled = dataset.design.response_in(column)
    flags: pd.Series | None
    if responder:
        flags = _named_flags(values, responder, f"{field}.responder")
    elif settled and not settled.question:
        flags = settled.read(dataset.samples, field)
    elif names_bad_outcome(column) or any(each.event == column for each in dataset.design.survival):
        flags = _read_flags(values, RESPONDER, NON_RESPONDER)
    else:
        flags = _read_flags(values, RESPONDER | YES, NON_RESPONDER | NO)
    if flags is None:
        message = f"'{column}' holds {listed(as_text(values).dropna().unique())}. Say which value means responder."
        raise UserError(message, field=f"{field}.responder")
    return flags, f"{column} = {' or '.join(as_text(values[flags == 1]).unique()) or 'responder'}"
