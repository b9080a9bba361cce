"""The card that opens each piece of evidence, so that a reader sees where one ends and the next begins."""

from collections.abc import Iterator

from analysis.registry import find_method
from components.cards import Card, View


def heading(view: View) -> Iterator[Card]:
    method = find_method(view.spec.method)
    yield Card(method.title, method.description, text=[view.summary.sentence, *view.summary.notes], wide=True)
