import pytest

from analysis.registry import MODELS
from knowledge.examples import example_spec
from pages.draft import COHORTS, draft_of, form_path, spec_of, where_value, with_block
from pages.form_fields import Catalogue, form_blocks
from pages.guard import Visit
from pages.run_form import _draw
from pages.suggestions import suggest
from scripts.write_options import PAGE, options_page
from storage.accounts import operator
from storage.runs import current_spec
from storage.settings import Settings
from storage.sources import rename_source
from storage.store import Store
from tests.examples import small_inputs
from tests.finished import store_datasets
from workers.runs import check_run, submit_run


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    store = Store(Settings(home=tmp_path_factory.mktemp("home")))
    for method in ("plsr", "pathway-net"):
        store_datasets(store, operator(store), small_inputs(method).datasets.values())
    return Visit(store, operator(store))


@pytest.mark.parametrize("method", MODELS)
def test_a_spec_and_each_preset_come_through_the_form_unchanged(visit, method):
    def complete(spec):
        written = check_run(visit.store, visit.viewer, spec).inputs.spec
        return draft_of(written)

    example = example_spec(method)
    for preset in [{}, *check_run(visit.store, visit.viewer, example).method.presets.values()]:
        draft = complete(example.model_copy(update={"options": dict(preset)}))
        fields = [field for block in form_blocks(draft, Catalogue(visit), None).values() for field in block]
        shown = {field.path: _draw(field, draft.get(field.path)).value for field in fields}
        assert complete(spec_of(shown | {"method": method})) == draft


def test_three_choices_are_enough_and_the_users_own_stand(visit):
    chosen = {"train.dataset": "Simulated cell lines", "train.response": "Examplinib"}
    chosen["cohorts.0.dataset"] = "Simulated trial"
    draft = suggest({"method": "plsr", **chosen}, chosen, Catalogue(visit))
    assert draft["cohorts.0.where"] == [where_value("treatment", "Examplinib")]
    (cohort,) = spec_of(draft).cohorts
    assert (cohort.time, cohort.event, draft["train.sensitive"]) == ("pfs_months", "pfs_event", "low")

    chosen["cohorts.0.where"] = []
    assert suggest({"method": "plsr", **chosen}, chosen, Catalogue(visit))["cohorts.0.where"] == []


def test_an_error_finds_its_field_past_an_empty_block():
    draft = with_block(with_block({}, COHORTS), COHORTS) | {"cohorts.1.dataset": "trial"}
    assert form_path(draft, "cohorts.0.time") == "cohorts.1.time"


def test_running_again_follows_a_renamed_dataset(tmp_path):
    store = Store(Settings(home=tmp_path))
    panel, _ = store_datasets(store, operator(store), small_inputs("ridge").datasets.values())
    run = submit_run(store, operator(store), example_spec("ridge"))
    rename_source(store, operator(store), panel.id, "renamed")
    assert current_spec(store, run).train.dataset == "renamed"


def test_the_options_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == options_page(), "Run: python -m scripts.write_options"
