"""A run's model as a spreadsheet, with some of its cohorts' samples as worked examples."""

from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from analysis.data.dataset import Dataset
from analysis.model.scorers import HasFormula
from analysis.spec import Cohort
from analysis.stats.matrices import take
from analysis.validation.result import CohortResult
from storage.access import STRANGER, Viewer
from storage.inputs import inputs_of_run
from storage.results import load_result
from storage.schema import Job
from storage.store import Store

if TYPE_CHECKING:
    from analysis.model.frozen import Model
    from components.formula_workbook import Sheet

FORMULA_FILE = "formula.xlsx"
MAX_EXAMPLES, MAX_EXAMPLE_VALUES = 500, 50_000  # on one sheet


def locked_formula(store: Store, viewer: Viewer | None, run: Job) -> bytes | None:
    """Return the workbook, or None if the run's score is no weighted sum of genes.

    The examples are expression values, so they come only from datasets that the `viewer` may still open.
    """
    from components.formula_workbook import Sheet, formula_workbook

    result = load_result(store, run.id, with_model=True)
    if (model := result.model) is None or not isinstance(model.scorer, HasFormula):
        return None
    inputs = inputs_of_run(store, viewer or STRANGER, run)
    sheets = {
        name: Sheet(f"For samples measured and processed like {name}.", mapping.cutoff, mapping.genes)
        for name, mapping in model.mappings.items()
        if not mapping.genes.empty
    }
    for cohort, found in zip(inputs.spec.cohorts, result.summary.cohorts, strict=True):
        sheet = sheets.get(found.name) or Sheet(_unmapped_words(found), found.cutoff)
        if cohort.dataset in inputs.datasets:
            rows = result.tables["predictions"][result.tables["predictions"]["cohort"] == found.name]
            sheet = _with_examples(sheet, model, inputs.datasets[cohort.dataset], cohort, rows.set_index("sample"))
        sheets[found.name] = sheet
    own = Sheet(
        "For values on the model's own scale, as its training data were.",
        model.training.cutoff if model.training else None,
    )
    return formula_workbook(run.name, model, model.scorer.formula(), list(sheets.values()) or [own])


def _unmapped_words(cohort: CohortResult) -> str:
    if cohort.harmonisation in ("none", "same scale"):
        return f"For samples measured and processed like {cohort.name}, which needed no mapping."
    return f"{cohort.name} has no single mapping of each gene, so values must first be harmonised as Markerlab did."


def _with_examples(sheet: "Sheet", model: "Model", dataset: Dataset, cohort: Cohort, rows: pd.DataFrame) -> "Sheet":
    samples = rows.index[: min(MAX_EXAMPLES, max(MAX_EXAMPLE_VALUES // len(model.genes), 1))]
    if sheet.mapping is None:
        values = model.score(dataset, cohort).harmonised.expression.reindex(samples)
    else:
        values = take(dataset.expression, samples, model.genes.intersection(dataset.expression.columns))
    # A held-out score is from another fit than the final one, which the formula is.
    return replace(sheet, examples=values, stored=rows["score"].where(rows["basis"] != "held out"))
