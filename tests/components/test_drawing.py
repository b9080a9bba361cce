import math

import pytest

from analysis.spec import Train
from components import theme
from components.card_view import draw_cards
from components.cards import Card
from components.forms import field_schemas, read_field
from components.sections.cohort_view import responder_words


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (0.0, "0"),
        (-0.0, "0"),
        (-0.012345, "−0.0123"),
        (8.5e-6, "8.5×10⁻⁶"),
        (-9.99e-11, "−1.0×10⁻¹⁰"),
        (999.7, "1000"),
        (12345.6, "12346"),
        (math.inf, "∞"),
        (math.nan, "n/a"),
    ],
)
def test_numbers_are_printed_as_in_a_paper(value, words):
    assert theme.significant(value) == words


def test_a_half_card_without_a_partner_takes_the_row():
    cards = [Card(str(number), "", wide=number == 3) for number in range(7)]
    widths = [section.className for section in draw_cards(cards[:6]).children]
    assert widths == ["card", "card", "card wide", "card wide", "card", "card"]
    assert draw_cards(cards).children[-1].className == "card wide"


def test_warnings_stay_with_an_exported_figure():
    card = Card("Fit", "", figure=theme.new_figure(), badge="In sample", simulated=True)
    graph = draw_cards([card]).children[0].children[-1].children
    assert graph.figure["layout"]["title"]["text"] == "In sample · Simulated data"


def test_a_required_field_starts_empty():
    assert read_field(field_schemas(Train)["dataset"], "") is None


def test_the_responder_rule_names_the_time_in_words():
    assert responder_words("pfs_months beyond 2.4", "pfs_months") == "PFS (months) beyond 2.4"
    assert responder_words("pfs_group = long", "pfs") == "pfs_group = long"
