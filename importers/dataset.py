"""Users' files in; a dataset, and the list of what was changed, out. Nothing is stored here."""

from analysis.data import Dataset
from importers.annotations import read_annotations
from importers.choices import Choices, Files, Imported
from importers.expression import read_expression
from importers.mutations import read_mutations
from importers.outcomes import settle_outcomes
from importers.report import Report
from importers.responses import read_responses
from importers.sample_names import Samples

__all__ = ["Choices", "Files", "Imported", "import_dataset"]


def import_dataset(name: str, files: Files, choices: Choices | None = None) -> Imported:
    report = Report(choices or Choices())
    expression = read_expression(files.expression, files.probes, report)
    samples = Samples(expression.values.index)
    annotations = read_annotations(files.samples, expression.annotations, expression.source, samples, report)
    annotations = settle_outcomes(annotations, report)
    responses, measures = read_responses(files.responses, samples, report)
    mutations = read_mutations(files.mutations, samples, report)
    return Imported(
        Dataset(name, expression.values, annotations, responses, measures, mutations),
        report.notes,
        report.choices_in_force(),
        questions=[question for question in report.questions if question.current is None],
        details=report.tables(),
        settled=[question for question in report.questions if question.current is not None],
    )
