"""The options of a screen."""

from analysis.fields import option
from analysis.methods.ridge.options import FitOptions


class ScreenOptions(FitOptions):
    """The options of `screen`."""

    drug_given: str | None = option(None, "Drug that the cohorts were given", choices="responses", basic=True)
    """For a cohort whose treatment column names no drug of the screen. Its outcomes are tested against this drug."""
