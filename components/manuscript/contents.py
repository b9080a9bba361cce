"""A run's cards, sorted into the parts of a paper. Any card of any tab finds its place by what it holds."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from components.card_view import setting_text
from components.cards import Card, Choice, View, printed_guide
from components.manuscript.effects import effects_table
from components.manuscript.flow import flow_card
from components.manuscript.patients import patient_table
from components.sections.cohort_view import CohortView, cohort_views

METHODS_TAB = "Methods"
TOOL_TABS = ("One sample", "Planner")  # they answer the reader's own questions, and report no result
DrawTab = Callable[[Mapping[str, str]], Iterable[Card]]


@dataclass(frozen=True)
class Manuscript:
    """`views` are the run's and then its evidence's, and `tabs` those of its page. Parts are built when first read."""

    title: str
    views: Sequence[View]
    tabs: Mapping[str, DrawTab]
    simulated: bool
    tries: int  # the number of runs that this one was launched with, itself included

    @cached_property
    def cohorts(self) -> list[tuple[View, CohortView]]:
        """Every scored cohort with its run, the leading one first. One that was tested again just so stands once."""
        found: list[tuple[View, CohortView]] = []
        for view in self.views:
            for cohort in cohort_views(view) if "predictions" in view.tables else ():
                if all(cohort.result != other.result for _, other in found):
                    found.append((view, cohort))
        return sorted(found, key=lambda pair: pair[1].name != self.views[0].summary.leading)

    @cached_property
    def methods(self) -> list[Card]:
        return list(self.tabs[METHODS_TAB]({}))

    @cached_property
    def figures(self) -> list[Card]:
        """The flows and the figures of the first tab."""
        flows = [flow_card(*pair) for pair in self.cohorts]
        first = next(iter(self._by_tab.values()), [])
        return _numbered("Figure ", [*self._own(flows), *(card for card in first if card.figure is not None)])

    @cached_property
    def further_figures(self) -> list[Card]:
        later = [card for cards in list(self._by_tab.values())[1:] for card in cards]
        return _numbered("Figure S", [card for card in later if card.figure is not None])

    @cached_property
    def tables(self) -> list[Card]:
        """Each cohort's patients, and the marker's effects."""
        cards = [patient_table(*pair) for pair in self.cohorts]
        cards += effects_table(self.views[0].summary, [cohort.result for _, cohort in self.cohorts])
        return _numbered("Table ", self._own(cards))

    @cached_property
    def further_tables(self) -> list[Card]:
        cards = [card for cards in self._by_tab.values() for card in cards if card.table is not None]
        return _numbered("Table S", [replace(card, figure=None, data=None) for card in cards])

    @cached_property
    def findings(self) -> list[Card]:
        """The cards that hold figures in words alone."""
        cards = [card for cards in self._by_tab.values() for card in cards]
        return [card for card in cards if card.figure is None and card.table is None and card.stats]

    def _own(self, cards: list[Card]) -> list[Card]:
        """The manuscript's own cards, marked as a page marks its."""
        kept: dict[str, Card] = {}
        for card in cards:
            _add(kept, replace(card, simulated=self.simulated), "again")
        return list(kept.values())

    @cached_property
    def _by_tab(self) -> dict[str, list[Card]]:
        """Each card once, in the first tab that has it, under a title of its own."""
        kept: dict[str, Card] = {}
        return {
            tab: [added for card in _of_all_cohorts(draw) if (added := _add(kept, _on_paper(card), tab))]
            for tab, draw in self.tabs.items()
            if tab not in (METHODS_TAB, *TOOL_TABS)
        }


def _of_all_cohorts(draw: DrawTab) -> Iterator[Card]:
    """A tab as it opens, and then the cards about each other cohort that its list offers."""
    yield from (cards := list(draw({})))
    lists = {each.key: each for card in cards for each in card.controls if each.label == "Cohort"}
    for key, choice in lists.items():
        for value, name in choice.options.items() if isinstance(choice, Choice) else ():
            if value != choice.value:
                yield from (card for card in draw({key: value}) if card.title.endswith(name))


def _on_paper(card: Card) -> Card:
    """Without what can be clicked. What its controls were set to joins its legend."""
    settings = [f"{control.label}: {setting_text(control)}." for control in card.controls]
    guide = " ".join([printed_guide(card), *settings])
    return replace(card, guide=guide, controls=(), opens=None, relaunch=None, downloads=())


def _add(kept: dict[str, Card], card: Card, place: str) -> Card | None:
    """Keep a card by its title, to which `place` is added if it is taken. Returns None if it shows nothing new."""
    figures = (other for other in kept.values() if other.figure is not None and other.stats)
    if card.figure is not None and any(_same(card, other) for other in figures):  # two tabs may title it differently
        return None
    while other := kept.get(card.title):
        if _same(card, other):
            return None
        card = replace(card, title=f"{card.title} ({place})")
    kept[card.title] = card
    return card


def _same(card: Card, other: Card) -> bool:
    ours, theirs = card.downloadable, other.downloadable
    return card.stats == other.stats and (theirs is None if ours is None else ours.equals(theirs))


def _numbered(prefix: str, cards: Iterable[Card]) -> list[Card]:
    return [replace(card, number=f"{prefix}{number}") for number, card in enumerate(cards, 1)]
