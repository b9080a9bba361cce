import pytest

from analysis.errors import UserError
from analysis.registry import MODELS
from knowledge.examples import example_spec
from pages.explorer import explorer
from pages.runs.form.draft import COHORTS, draft_of, form_path, spec_of, where_value, with_block
from pages.runs.form.fields import Catalogue, form_blocks
from pages.runs.form.page import _advice, _draw, new_run
from pages.runs.form.suggestions import suggest
from pages.server.guard import Visit
from pages.server.page import Address, Subject
from scripts.write_options import PAGE, options_page
from services.run_again import current_spec, repeated_spec
from services.runs import check_run, submit_run
from storage.access import Viewer, readable, share_with_lab
from storage.accounts import add_user, operator
from storage.gene_lists import save_gene_sets
from storage.schema import Job, Source
from storage.settings import Settings
from storage.sources import rename_source
from storage.store import Store
from tests.examples import small_inputs
from tests.finished import store_datasets


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    store = Store(Settings(home=tmp_path_factory.mktemp("home")))
    for method in ("plsr", "pathway-net", "elastic-net", "screen"):
        store_datasets(store, operator(store), small_inputs(method).datasets.values())
    return Visit(store, operator(store))


@pytest.mark.parametrize("method", MODELS)
def test_a_spec_and_each_preset_come_through_the_form_unchanged(visit, method):
    def complete(spec):
        written = check_run(visit.store, visit.viewer, spec).inputs.spec
        return draft_of(written)

    example = example_spec(method)
    for preset in [{}, *check_run(visit.store, visit.viewer, example).method.presets.values()]:
        draft = complete(example.model_copy(update={"options": example.options | dict(preset)}))
        fields = [field for block in form_blocks(draft, Catalogue(visit), None).values() for field in block]
        shown = {field.path: _draw(field, draft.get(field.path)).value for field in fields}
        assert complete(spec_of(shown | {"method": method})) == draft


def test_the_elastic_net_is_offered_one_outcome_at_a_time(visit):
    chosen = {"train.dataset": "Simulated trial"}
    draft = suggest({"method": "elastic-net", **chosen}, chosen, Catalogue(visit))
    assert (draft["train.time"], draft["train.event"], draft["train.label"]) == ("pfs_months", "pfs_event", None)
    draft = suggest(draft | {"train.label": "response"}, ["train.label"], Catalogue(visit))
    assert (draft["train.time"], draft["train.event"], draft["train.responder"]) == (None, None, ["responder"])
    assert check_run(visit.store, visit.viewer, spec_of(draft)).seconds > 0


def test_the_advice_counts_the_chosen_patients_and_patients_have_no_drug_fields(visit):
    samples = Catalogue(visit).dataset("Simulated trial").samples
    arm = samples["treatment"].iloc[0]
    draft = {
        "method": "elastic-net",
        "train.dataset": "Simulated trial",
        "train.where": [where_value("treatment", arm)],
    }
    events = samples["pfs_event"][samples["treatment"] == arm].sum()
    assert f" {events:.0f} events" in str(_advice(draft, Catalogue(visit)))
    fields = fields_of(draft, visit)
    assert [fields[f"train.{key}"].visible for key in ("time", "response", "sensitive")] == [True, False, False]


def test_a_run_started_from_patients_needs_no_screen_if_there_is_none(store):
    store_datasets(store, operator(store), [small_inputs("ridge").datasets["Simulated trial"]])
    page = new_run(Visit(store, operator(store)), Address({}, {"dataset": "Simulated trial"}, ""))
    settled = page[1]["settled"].data
    assert (settled["method"], settled["cohorts.0.dataset"]) == ("signature", "Simulated trial")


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
    assert current_spec(store, operator(store), run).train.dataset == "renamed"


def test_the_options_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == options_page(), "Run: python -m scripts.write_options"


def fields_of(draft, visit):
    return {field.path: field for block in form_blocks(draft, Catalogue(visit), None).values() for field in block}


def test_what_a_written_spec_holds_is_in_sight_even_if_the_form_would_not_offer_it(visit):
    spec = example_spec("ridge")
    spec.cohorts[0].where, spec.cohorts[0].event_value = {"treatment": "EXAMPLINIB"}, "0"
    spec.train.dataset = "deleted"
    fields = fields_of(draft_of(spec), visit)
    assert fields["cohorts.0.event_value"].visible
    assert fields["cohorts.0.where"].choices[where_value("treatment", "EXAMPLINIB")] == "treatment = EXAMPLINIB"
    assert "deleted" in fields["train.dataset"].choices


@pytest.mark.parametrize("responder", ["CR,confirmed", ["CR,confirmed", "PR"], "CR, PR"])
def test_commas_in_responder_values_survive_the_form(responder):
    spec = example_spec("ridge")
    spec.cohorts[0].label, spec.cohorts[0].responder = "response", responder
    assert spec_of(draft_of(spec)).cohorts[0].responder == responder


def test_the_heatmap_offers_the_training_columns(visit):
    assert "study" in fields_of(draft_of(example_spec("pathway-net")), visit)["options.annotations"].choices


def test_another_drug_changes_the_arm_and_keeps_the_other_conditions(visit):
    lung = where_value("cancer_type", "lung")
    draft = draft_of(example_spec("ridge")) | {"cohorts.0.where": [where_value("treatment", "other"), lung]}
    suggested = suggest(draft, ["train.response"], Catalogue(visit))
    assert suggested["cohorts.0.where"] == [where_value("treatment", "Examplinib"), lung]


def test_running_a_colleagues_run_again_never_takes_your_namesakes(tmp_path):
    store = Store(Settings(home=tmp_path))
    ann, ben = (Viewer(add_user(store, name, "long enough password").id) for name in ("ann", "ben"))
    (panel, _), _ = (store_datasets(store, who, small_inputs("ridge").datasets.values()) for who in (ann, ben))
    sets = save_gene_sets(store, "mine", {"set": ["TP53"]}, owner_id=ann.user_id)
    run = submit_run(store, ann, example_spec("ridge").model_copy(update={"options": {"gene_sets": ["mine"]}}))
    for record in (panel, sets):
        share_with_lab(store, ann, Source, record.id, True)
    spec = current_spec(store, ben, readable(store, ann, Job, run.id))
    assert Catalogue(Visit(store, ben)).records[spec.train.dataset].id == panel.id
    assert spec.options["gene_sets"] == ["mine (ann)"]
    with pytest.raises(UserError, match=r"no dataset called 'Simulated trial \(ann\)'"):
        check_run(store, ben, spec)


def test_an_exploratory_run_stays_so_when_run_again_on_its_cohort(visit):
    spec = example_spec("dual-filter")
    run = Job(kind="run", name="continued", method=spec.method, spec=spec.model_dump(), outcome={"exploratory": True})
    with visit.store.session() as session:
        session.add(run)
    assert repeated_spec(visit.store, visit.viewer, spec, run.id).based_on == [run.id]
    assert repeated_spec(visit.store, visit.viewer, spec, "0" * 12) == spec
    spec.cohorts[0].dataset = "another trial"
    assert repeated_spec(visit.store, visit.viewer, spec, run.id).based_on == []


def test_a_tab_that_crashes_leaves_the_page_usable(visit, caplog):
    subject = Subject("0" * 12, "", {"Broken": lambda _: 1 / 0, "Other": lambda _: []})
    drawn = str(explorer(visit, subject, Address({}, {}, "")))
    assert "Something went wrong" in drawn
    assert "Other" in drawn
    assert "ZeroDivisionError" in caplog.text
