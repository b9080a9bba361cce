"""The running record of an import: what was changed, what was settled, and what is still open."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, SupportsIndex

import pandas as pd

from importers.choices import Choices, Question


@dataclass
class Report:
    choices: Choices = field(default_factory=Choices)
    notes: list[str] = field(default_factory=list)
    detected: dict[str, Any] = field(default_factory=dict)
    questions: list[Question] = field(default_factory=list)
    details: dict[str, list[pd.DataFrame]] = field(default_factory=lambda: defaultdict(list))
    labels: list[str] = field(default_factory=list)

    def note(self, sentence: str) -> None:
        """Add a sentence on what was changed, unless it is there already."""
        if sentence not in self.notes:
            self.notes.append(sentence)

    def ask(self, question: Question) -> None:
        """Add a question, open or settled, unless it is there already."""
        if question not in self.questions:
            self.questions.append(question)

    def label(self, role: str, file_name: str) -> str:
        """What one file is called in Choices: one workbook may serve several roles, and two files share a name."""
        self.labels.append(f"{role}: {file_name}")
        repeats = self.labels.count(self.labels[-1])
        return self.labels[-1] + (f" ({repeats})" if repeats > 1 else "")

    def choices_in_force(self) -> Choices:
        """Return the user's choices with all that was detected."""
        return Choices.model_validate(self.choices.model_dump() | self.detected)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the tables of details, by name."""
        return {name: pd.concat(parts, ignore_index=True) for name, parts in self.details.items()}


def quoted(text: object) -> str:
    """Return the text in quotes for a message, cut to 60 characters."""
    text = str(text)
    return f"'{text[:57]}…'" if len(text) > 60 else f"'{text}'"


def some(names: Iterable[object], most: int = 3) -> str:
    """Return the first names in quotes, as in: 'A', 'B', 'C' and 12 more."""
    names = list(names)
    listed = ", ".join(map(quoted, names[:most]))
    return f"{listed} and {len(names) - most:,} more" if len(names) > most else listed


def cell_at(cells: pd.DataFrame, position: SupportsIndex) -> str:
    """A cell of a table with samples in rows, counted along the rows, and where to find it."""
    row, column = divmod(int(position), cells.shape[1])
    return f"{quoted(cells.iat[row, column])} for sample {quoted(cells.index[row])} in {quoted(cells.columns[column])}"


def count(number: int, noun: str) -> str:
    """Return the number with its noun: '1 gene' or '1,200 genes'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
