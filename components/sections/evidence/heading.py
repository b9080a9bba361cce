"""The card that opens each piece of evidence, so that a reader sees where one ends and the next begins."""

from collections.abc import Iterator

from components.cards import Card, Section, View


def heading(title: str) -> Section:
    def section(view: View) -> Iterator[Card]:
        yield Card(title, view.summary.sentence, text=view.summary.notes, wide=True)

    return section
