"""What an import is given (files, and the user's corrections) and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

import pandas as pd
from pydantic import Field

from analysis.data.dataset import Dataset
from analysis.errors import UserError
from analysis.fields import option
from importers.responses.dose_choices import DoseChoices

Decimal = Literal["point", "comma"]
Transform = Literal["none", "log2", "log2_cpm", "logged_counts"]

LABELS = {
    "delimiter": {"tab": "Tab", "comma": "Comma", "semicolon": "Semicolon", "space": "Space", "bar": "Vertical bar"},
    "decimal": {"point": "Point (1,234.5)", "comma": "Comma (1.234,5)"},
    "orientation": {"genes_in_rows": "One gene in each row", "samples_in_rows": "One sample in each row"},
    "numeric_ids": {"entrez": "Entrez gene ids", "probes": "Probes or other ids"},
    "collapse": {"mean": "The row with the highest mean", "iqr": "The row with the largest interquartile range"},
    "transform": {
        "none": "Keep the values as read",
        "log2": "log2(value + 1)",
        "log2_cpm": "log2(counts per million + 1)",
        "logged_counts": "log2(counts per million + 1), from logged counts",
    },
    "negative_times": {"refuse": "Refuse the file", "missing": "Treat them as missing"},
}


@dataclass(frozen=True)
class Files:
    """Paths by role. A file's name is shown in messages, and may say what a response measures."""

    expression: Path
    samples: Sequence[Path] = ()
    responses: Sequence[Path] = ()
    mutations: Sequence[Path] = ()
    probes: Path | None = None

    @classmethod
    def by_role(cls, paths: Mapping[str, Sequence[Path]]) -> Self:
        """Return the files from a list of paths for each role. Only the expression is required."""
        samples, responses, mutations = (paths.get(role, ()) for role in ("samples", "responses", "mutations"))
        return cls(
            paths["expression"][0], samples, responses, mutations, probes=next(iter(paths.get("probes", ())), None)
        )


@dataclass(frozen=True)
class Question:
    """Something to settle by picking one of `answers` (value -> label); `Choices.answer` records the pick."""

    field: str  # of Choices
    key: str | None  # the entry, where that field is a mapping
    text: str
    answers: dict[str, str]
    current: str | None = None  # the answer in force; None while the question is open


class Choices(DoseChoices):
    """The user's corrections. Whatever is left out is detected."""

    delimiter: Literal["tab", "comma", "semicolon", "space", "bar"] | None = option(
        None, "Column separator", labels=LABELS["delimiter"]
    )
    """What separates the columns of the expression file."""
    decimal: Decimal | None = option(None, "Decimal mark", labels=LABELS["decimal"])
    """How the expression file writes its numbers."""
    header_row: int | None = option(None, "Header row", ge=1, le=100_000)
    """The row of the expression file that names the columns."""
    orientation: Literal["genes_in_rows", "samples_in_rows"] | None = option(
        None, "Layout", labels=LABELS["orientation"]
    )
    """Which way round the expression table is."""
    numeric_ids: Literal["entrez", "probes"] | None = option(
        None, "Numeric identifiers are", labels=LABELS["numeric_ids"]
    )
    """Only Entrez gene ids are looked up as genes."""
    collapse: Literal["mean", "iqr"] | None = option(
        None, "Of several rows for a gene, keep", labels=LABELS["collapse"]
    )
    """Li 2015 keeps the highest mean, Kim 2019 the largest range."""
    transform: Transform | None = option(None, "Transform", labels=LABELS["transform"])
    """The methods expect a log scale."""
    negative_times: Literal["refuse", "missing"] | None = option(
        None, "Negative survival times", labels=LABELS["negative_times"]
    )
    """A time below zero is a mistake in the file."""

    # Filled in by answering questions, not drawn as fields.
    parts: dict[str, str] = Field({}, title="Sheet or archive member, by file")
    decimals: dict[str, Decimal] = Field({}, title="Decimal mark, by file other than the expression file")
    id_columns: dict[str, str] = Field({}, title="Column of identifiers, by file")
    events: dict[str, str] = Field({}, title="Value that means the event happened, by column")
    calls: dict[str, Literal["mutated", "wild type", "missing"]] = Field({}, title="Mutation call, by a cell's text")
    measures: dict[str, str] = Field({}, title="Measure, by response file and column")
    sensitive: dict[str, Literal["low", "high"]] = Field({}, title="Sensitive end, by response file and measure")

    def answer(self, question: Question, value: str) -> "Choices":
        """Return these choices with `value` as the answer to `question`."""
        given = value if question.key is None else getattr(self, question.field) | {question.key: value}
        return Choices.model_validate(self.model_dump() | {question.field: given})


class AmbiguousFileError(UserError):
    """A file that cannot be read at all until `question` is answered."""

    def __init__(self, message: str, question: Question) -> None:
        super().__init__(message, field=question.field)
        self.question = question


@dataclass(frozen=True)
class Imported:
    dataset: Dataset
    notes: list[str]  # every change, as sentences
    detected: Choices  # the choices in force; giving them back gives the same dataset
    questions: list[Question]  # open: only the user can settle them
    details: dict[str, pd.DataFrame]
    settled: list[Question] = field(default_factory=list)  # detected or answered, and open to correction
