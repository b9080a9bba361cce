"""One cohort of a run as sections read it, and its outcomes in words."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis.model.scale import Scale
from analysis.validation.assess import judged_rows
from analysis.validation.result import CohortResult
from analysis.wording import words as words_of
from components import theme
from components.cards import Card, Choice, View

TIME_UNITS = {"days", "weeks", "months", "years"}
ENDPOINTS = {"os", "pfs", "dfs", "rfs", "efs", "dss", "pfi", "ttp", "dfi", "drfs", "dmfs", "mfs"}
RESPONSE_COLOURS = {"Responder": theme.SENSITIVE, "Non-responder": theme.RESISTANT}


@dataclass(frozen=True)
class CohortView:
    """One cohort's rows of `predictions`, and the figures that the run recorded for it."""

    number: int
    result: CohortResult
    rows: pd.DataFrame
    scale: Scale
    cutoff: float | None
    exploratory: bool = False

    @property
    def name(self) -> str:
        return self.result.name

    @property
    def time_axis(self) -> str:
        return time_title(self.result.labels.time)

    @property
    def responders(self) -> str:
        return responder_words(self.result.labels.responder, self.result.labels.time)

    @property
    def how_tested(self) -> str:
        """What a reader of this cohort's intervals and p-values must know, to follow a card's guide."""
        grouping, said = self.result.grouping, ""
        if grouping and grouping.strata_by:
            said += f" The drawing pools all strata; the tests compare within {' and '.join(grouping.strata_by)}."
        if self.result.n_held_out:
            said += " Intervals and p-values are widened by √2, because the scores are held out and not external."
        return said

    def known(self, *columns: str) -> pd.DataFrame:
        return judged_rows(self.rows).dropna(subset=list(columns))

    def card(self, title: str, guide: str, **parts: Any) -> Card:
        badge = "In sample" if self.result.score.in_sample else None
        if self.exploratory or self.result.second_look:
            badge = "Exploratory"
        return Card(f"{title}: {self.name}", guide, badge=badge, **parts)


def time_title(column: str) -> str:
    """The column pfs_months becomes PFS (months)."""
    words = column.replace("_", " ").replace(".", " ").split()
    units = [word.lower() for word in words if word.lower() in TIME_UNITS]
    rest = [word.upper() if word.lower() in ENDPOINTS else word for word in words if word.lower() not in TIME_UNITS]
    return theme.capital(" ".join(rest) or "Time") + (f" ({units[0]})" if units else "")


def time_in_words(time: float, column: str) -> str:
    """The time 1.1 in the column os_years becomes 1.1 years. A column that names no unit gives the bare number."""
    unit = next((word for word in words_of(column).split() if word in TIME_UNITS), "")
    return f"{time:g} {unit.removesuffix('s') if time == 1 else unit}".strip()


def responder_words(rule: str, time_column: str) -> str:
    """The rule pfs_months beyond 2.4 becomes PFS (months) beyond 2.4."""
    return rule.replace(f"{time_column} beyond", f"{time_title(time_column)} beyond") if time_column else rule


def cohort_views(view: View) -> list[CohortView]:
    """Return the run's cohorts that were scored."""
    scored = [cohort for cohort in view.summary.cohorts if cohort.harmonisation]
    return [
        CohortView(number, cohort, _rows_of(view, cohort), view.summary.scale, cohort.cutoff)
        for number, cohort in enumerate(scored)
    ]


def _rows_of(view: View, cohort: CohortResult) -> pd.DataFrame:
    return view.tables["predictions"][view.tables["predictions"]["cohort"] == cohort.name]


def chosen_cohort(view: View, cohorts: list[CohortView]) -> tuple[CohortView, list[Choice]]:
    """The selected cohort, and a list to choose from if there are several."""
    options = {str(cohort.number): cohort.name for cohort in cohorts}
    value = view.choice("cohort", list(options))
    return cohorts[int(value)], [Choice("cohort", "Cohort", options, value)] if len(cohorts) > 1 else []


def responder_names(rows: pd.DataFrame) -> pd.Series:
    return rows["responder"].map(dict(zip((1.0, 0.0), RESPONSE_COLOURS, strict=True)))
