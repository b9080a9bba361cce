import math

import numpy as np
import pytest

from analysis.spec import Train
from analysis.stats.effect import Effect, chance_of
from components import theme
from components.card_view import card_figure, draw_cards
from components.cards import Card
from components.figures.forest import ForestRow, forest_figure, log_axis
from components.forms import field_schemas, read_field
from components.sections.cohort_view import responder_words, time_in_words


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


@pytest.mark.parametrize(
    ("metric", "bounds", "words"),
    [
        ("Odds ratio", (1.3, 1.003, 1.68), "1.30 (1.003 to 1.68)"),
        ("AUC", (0.75, 0.497, 0.999), "0.75 (0.497 to 1.00)"),
        ("Difference in AUC", (0.25, 0.004, 0.497), "0.25 (0.004 to 0.50)"),
    ],
)
def test_a_bound_shows_its_side_of_chance(metric, bounds, words):
    value, low, high = bounds
    assert theme.effect_text(Effect(metric=metric, value=value, low=low, high=high)) == words
    assert theme.interval(value, low, high, chance_of(metric)) == words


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


def test_a_horizon_has_the_unit_of_its_column():
    assert [time_in_words(1.1, "os_years"), time_in_words(1, "PFS.Months")] == ["1.1 years", "1 month"]
    assert time_in_words(30, "time") == "30"


def test_a_forest_asks_for_the_width_of_its_labels_and_a_plain_figure_fits_a_phone():
    def needed(figure):
        return card_figure(Card("", "", figure=figure, wide=True))["layout"]["meta"]["least_width"]

    effect = Effect(metric="Hazard ratio", value=0.77, low=0.65, high=0.9)
    bare, noted = (
        needed(forest_figure([ForestRow("Prediction for a new study", effect, note)], x="Hazard ratio"))
        for note in ("", "127 events of 194 · weight 51%")
    )
    assert needed(theme.new_figure(x="Hazard ratio")) < 340 < bare < noted - 150


@pytest.mark.parametrize("ends", [(0.95, 1.02), (0.68, 0.9), (0.34, 2.2), (0.4, 19), (0.001, 755)])
def test_the_ticks_of_a_ratio_do_not_crowd_a_narrow_plot(ends):
    axis = log_axis(np.array(ends))
    low, high = axis["range"]
    shown = sorted(place for place in np.log10(axis["tickvals"]) if low <= place <= high)
    assert len(shown) >= 3
    assert 240 * np.diff(shown).min() / (high - low) >= 28
