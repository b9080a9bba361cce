"""Users' files in; a dataset, and the list of what was changed, out. Nothing is stored here."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.detection import detect_design
from importers.choices import Choices, Files, Imported
from importers.clinical.annotations import read_annotations
from importers.clinical.mutations import read_mutations
from importers.clinical.outcomes import settle_outcomes, status_wordings
from importers.clinical.sample_names import NoSharedSamplesError, Samples
from importers.expression.read import Expression, read_expression
from importers.report import Report
from importers.responses.combine import read_responses

EditSamples = Callable[[pd.DataFrame, Report], pd.DataFrame]


def import_dataset(
    name: str, files: Files, choices: Choices | None = None, edit_samples: EditSamples | None = None
) -> Imported:
    """Return the dataset in `files`, with notes of every change and the questions that stay open.

    `choices` override what is detected. `edit_samples` changes the samples' annotations before any outcome is looked
    for in them.
    """
    report = Report(choices or Choices())
    expression = read_expression(files.expression, files.probes, report)
    try:
        return _with_other_tables(name, files, expression, report, edit_samples)
    except NoSharedSamplesError as error:
        if report.choices.orientation or expression.values.columns.isin(error.names).mean() < 0.5:
            raise
    # What were taken for genes are the other tables' samples.
    turned = "genes_in_rows" if report.detected["orientation"] == "samples_in_rows" else "samples_in_rows"
    return import_dataset(name, files, report.choices.model_copy(update={"orientation": turned}), edit_samples)


def _with_other_tables(
    name: str, files: Files, expression: Expression, report: Report, edit_samples: EditSamples | None
) -> Imported:
    samples = Samples(expression.values.index)
    annotations = read_annotations(files.samples, expression.annotations, expression.source, samples, report)
    if edit_samples:
        annotations = edit_samples(annotations, report)
    wordings = status_wordings(annotations)
    annotations = settle_outcomes(annotations, report)
    responses, measures = read_responses(files.responses, samples, report)
    mutations = read_mutations(files.mutations, samples, report)
    dataset = Dataset(name, expression.values, annotations, responses, measures, mutations)
    return Imported(
        replace(dataset, settled_design=detect_design(dataset, samples.shared_rows, wordings)),
        report.notes,
        report.choices_in_force(),
        questions=[question for question in report.questions if question.current is None],
        details=report.tables(),
        settled=[question for question in report.questions if question.current is not None],
    )
