from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.data.dataset import Measure
from analysis.errors import UserError
from analysis.method import Inputs
from analysis.methods import ridge
from analysis.methods.screen import METHOD
from analysis.methods.screen.accuracy import Judge
from analysis.model.file import open_model, read_model, write_model
from analysis.spec import Cohort, Spec
from analysis.stats.intervals import held_out_correlation, held_out_within
from analysis.validation.by_drug import NO_DRUG, validate_by_drug
from knowledge.simulated_screen import MARKER_MUTATION, SCREEN, simulate_screen
from tests import real_data
from tests.evidence_runs import evidence
from tests.in_process import run_in_process
from tests.science_data import SURVIVAL, cell_lines, inputs_for, run, trial, with_columns

FITS = ["borrowing", "separate", "automatic"]


def screen_of(dataset, *others, **options):
    cohorts = [{"dataset": other.name} for other in others]
    spec = Spec(method="screen", train={"dataset": dataset.name}, cohorts=cohorts, options={"gene_sets": [], **options})
    return run_in_process(METHOD, Inputs(spec, {each.name: each for each in (dataset, *others)}))


def small_screen(*datasets, **parts):
    return run(*datasets, all_drugs=True, train={"response": None}, **parts)


def with_responses(dataset, responses):
    measures = dict.fromkeys(responses, Measure("AUC", "low")) | dataset.measures
    return replace(
        dataset, responses=dataset.responses.join(pd.DataFrame(responses, dataset.responses.index)), measures=measures
    )


@pytest.fixture(scope="module")
def simulated():
    return simulate_screen(genes=400, lines=400, drugs=36)


@pytest.fixture(scope="module")
def screened(simulated):
    return screen_of(simulated)


def test_planted_markers_are_found_and_tissue_and_general_sensitivity_are_not_markers(screened):
    kinds = dict(list(screened.tables["drugs"].groupby("pathway")))
    gene, mutation = kinds["One gene"], kinds["A mutation"]
    assert gene["own_marker"].all()
    assert kinds["A gene programme"]["own_marker"].all()
    assert gene["best_gene"].tolist() == gene["target"].tolist()
    assert (mutation["best_mutation"] == MARKER_MUTATION).all()
    assert (mutation["mutation_q"] < 0.05).all()
    general, tissue = kinds["General sensitivity only"], kinds["Tissue only"]
    assert (general["verdict"] == "supported").all()
    assert (general["general_r"] > 0.2).all()
    assert (tissue["tissue_r"] > 0.3).all()
    nulls = pd.concat([general, tissue])
    assert (nulls[["q", "gene_q", "mutation_q"]] > 0.05).all(axis=None)
    markers = screened.tables["markers"]
    assert not markers["drug"].isin(nulls["drug"]).any()
    assert set(markers[markers["gene"] == MARKER_MUTATION]["drug"]) == set(mutation["drug"])
    assert screened.summary.verdict == "supported"


def test_a_panel_of_general_sensitivity_and_noise_has_no_marker(simulated):
    rng, general = np.random.default_rng(0), simulated.responses.mean(axis=1).to_numpy()
    values = general[:, None] * rng.uniform(0.5, 2, 36) + rng.normal(size=simulated.responses.shape)
    result = screen_of(replace(simulated, responses=pd.DataFrame(values, *simulated.responses.axes)))
    assert result.summary.held_out.verdict == "supported"
    assert result.summary.verdict == "inconclusive"
    assert result.summary.sentence.startswith("0 of 36 drugs")
    assert result.tables["markers"].empty


def test_the_figures_of_many_drugs_are_those_of_each_alone():
    rng = np.random.default_rng(0)
    folds, strata = rng.integers(4, size=150), rng.integers(6, size=150)
    scores, measured, predicted = rng.normal(size=(3, 150, 4)) + strata[:, None]
    observed = np.where(rng.random((150, 4)) < 0.3, np.nan, scores + measured + rng.normal(size=(150, 4)))
    scores[:, 3] = 0.1
    judge = Judge(observed, folds, strata, measured, predicted)
    within, overall, specific = judge.within(scores), judge.overall(scores), judge.specific(scores)
    assert np.isnan([within.r[3], specific.r[3]]).all()
    assert specific.p_above(0)[3] == 1
    for drug in range(3):
        known = ~np.isnan(observed[:, drug])
        x, y, fold = scores[known, drug], observed[known, drug], folds[known]
        alone = held_out_within(x, y, fold, strata[known])
        assert (within.r[drug], within.low[drug]) == pytest.approx((alone.value, alone.low))
        assert overall.r[drug] == pytest.approx(held_out_correlation(x, y, fold).value)
        cells = pd.get_dummies(fold * 10 + strata[known]).to_numpy(float)
        given = np.column_stack([cells, measured[known, drug], predicted[known, drug]])
        left = [values - given @ np.linalg.lstsq(given, values, rcond=None)[0] for values in (x, y)]
        assert specific.r[drug] == pytest.approx(np.corrcoef(*left)[0, 1])


def test_the_best_gene_is_chosen_inside_the_folds():
    rng, lines = np.random.default_rng(0), cell_lines()
    noise = pd.DataFrame(rng.normal(size=(60, 40)), lines.responses.index).add_prefix("N")
    drugs = screen_of(replace(lines, responses=noise, measures=dict.fromkeys(noise, Measure("AUC", "low")))).tables[
        "drugs"
    ]
    # Chosen on all lines, the best of 60 genes would reach about 0.33.
    assert abs(drugs["gene_r"].mean()) < 0.1
    assert drugs["best_mutation"].isna().all()


@pytest.mark.parametrize("fit", FITS)
def test_each_drug_gets_what_its_own_run_gives_however_it_is_sharded(fit, monkeypatch):
    monkeypatch.setattr("analysis.methods.screen.plan.MAX_SHARD_COEFFICIENTS", 120)
    panel, one = small_screen(fit=fit), run(train={"response": "Noise"}, fit=fit)
    np.testing.assert_allclose(panel.tables["drug_predictions"]["Noise"], one.tables["predictions"]["score"])
    assert panel.tables["drugs"]["r"][2] == pytest.approx(one.summary.held_out.value)
    assert panel.tables["drugs"]["verdict"].tolist() == ["supported", "supported", "inconclusive"]


@pytest.mark.parametrize("fit", FITS)
def test_drugs_that_are_left_out_are_named(fit):
    rows = np.arange(60)
    awkward = {"Flat": 1.0, "Rare": np.where(rows < 5, rows, np.nan), "Capped": np.minimum(rows, 1.0)}
    result = small_screen(with_responses(cell_lines(), awkward), fit=fit)
    assert result.tables["drugs"]["drug"].tolist() == ["Drug", "Sister", "Noise", "Capped"]
    assert "Flat, Rare" in result.summary.notes[0]
    assert np.isfinite(result.tables["predictions"]["score"]).all()


def test_a_compound_whose_code_looks_like_an_endpoint_is_screened():
    columns = dict.fromkeys(["PFI-1", "PFI3", "RFS 2000", "PFI"], np.arange(60.0))
    drugs = small_screen(with_responses(cell_lines(), columns)).tables["drugs"]["drug"]
    assert drugs[3:].tolist() == ["PFI-1", "PFI3", "RFS 2000"]


def test_a_panel_of_unknown_direction_must_be_told():
    with pytest.raises(UserError) as raised:
        small_screen(replace(cell_lines(), measures={}))
    assert raised.value.field == "train.sensitive"


def test_each_arm_is_tested_against_its_own_drug_and_never_against_the_mean():
    patients = with_columns(trial(90), arm=np.resize(["drug", "NOISE", "placebo"], 90))
    result = small_screen(patients)
    assert [(each.drug, each.n, each.verdict is None) for each in result.summary.cohorts] == [
        ("Noise", 30, False),
        ("Drug", 30, False),
        (None, 30, True),
    ]
    assert any(NO_DRUG in note for note in result.summary.notes)
    rows = result.tables["predictions"].merge(result.tables["drug_predictions"])
    assert len(rows) == len(result.tables["_cohort_genes"]) == 90
    for cohort in result.summary.cohorts[:2]:
        alone = run(patients, train={"response": cohort.drug}, cohorts=[SURVIVAL | {"where": {"arm": cohort.drug}}])
        own = rows[rows["cohort"] == cohort.name]
        np.testing.assert_allclose(own["score"], own[cohort.drug])
        assert cohort.score.effect.value == pytest.approx(alone.summary.cohorts[0].score.effect.value)
        assert own["group"].tolist() == alone.tables["predictions"]["group"].tolist()


def test_a_tested_arm_is_described_once_and_by_its_own_drug():
    patients = with_columns(trial(), arm=np.resize(["drug", "placebo"], 60), age=np.arange(60.0) + 20)
    screen, alone = small_screen(patients), run(patients, cohorts=[SURVIVAL | {"where": {"arm": "drug"}}])
    for name in ("exclusions", "characteristics"):
        own = screen.tables[name].query("cohort == 'trial (drug)'").reset_index(drop=True)
        pd.testing.assert_frame_equal(own, alone.tables[name])


def test_applying_a_screen_tests_each_arm_once_when_some_patients_have_no_arm():
    patients = with_columns(trial(), arm=np.resize(np.array(["drug", "noise", None]), 60))
    parent = inputs_for(patients), small_screen(cohorts=[])
    applied = evidence("apply", parent, cohorts=[Cohort(**SURVIVAL)])
    assert [(each.drug, each.n) for each in applied.summary.cohorts] == [("Drug", 20), ("Noise", 20), (None, 60)]


def test_a_spec_that_names_a_drug_and_all_drugs_tests_its_cohort_against_that_drug():
    both, one = run(all_drugs=True), run()
    assert both.summary.deciding.effect.value == pytest.approx(one.summary.deciding.effect.value)
    assert small_screen().summary.leading is None


def test_the_model_knows_its_own_lines():
    result = small_screen(cohorts=[])
    found = validate_by_drug(result.model, inputs_for(cohorts=[{"dataset": "lines", "response": "Sister"}]))
    np.testing.assert_array_equal(
        found.tables["drug_predictions"]["Sister"], result.tables["held_out_predictions"]["Sister"]
    )
    alone = run(train={"response": "Sister"}, cohorts=[{"dataset": "lines", "response": "Sister"}])
    np.testing.assert_allclose(found.tables["predictions"]["score"], alone.tables["predictions"]["score"])


def test_a_marker_replicates_only_where_the_second_screen_has_it(simulated, screened):
    rng, first = np.random.default_rng(1), screened.tables["drugs"].set_index("drug")
    kept, lost = first.index[first["pathway"] == "One gene"][:2]
    again = simulated.responses + rng.normal(0, 0.3, simulated.responses.shape)
    again[lost] = rng.permutation(again[lost].to_numpy())
    again = -again.iloc[:, :-1].rename(columns=str.upper)
    second = replace(simulated, name="second", responses=again, measures=dict.fromkeys(again, Measure("area", "high")))
    result = screen_of(simulated, second)
    drugs = result.tables["drugs"].set_index("drug")
    assert drugs["replication_q"][kept] < 0.05 < drugs["replication_q"][lost]
    # The same lines again get their held-out scores, so the figure cannot rise much.
    assert drugs["replication_r"][kept] == pytest.approx(drugs["specific_r"][kept], abs=0.1)
    assert drugs["replication_r"].isna().tolist() == [False] * 35 + [True]
    assert "replicate there" in result.summary.sentence


def test_a_drug_opens_without_a_fit(simulated, screened, monkeypatch):
    row, train = screened.tables["drugs"].iloc[0], {"dataset": SCREEN}
    earlier = [(Spec(method="screen", train=train, options={"gene_sets": []}), screened)]
    spec = Spec(method="ridge", train=train | {"response": row["drug"]}, options={"gene_sets": []})
    monkeypatch.delattr("analysis.methods.ridge.fit_drugs")
    opened = run_in_process(ridge.METHOD, Inputs(spec, {SCREEN: simulated}, earlier=earlier))
    assert opened.summary.held_out.value == pytest.approx(row["r"])
    np.testing.assert_allclose(opened.model.scorer.weights, screened.model.scorer.models.coefficients[0])
    other = replace(simulated, responses=simulated.responses + 1)
    with pytest.raises(UserError, match="not the dataset"):
        run_in_process(ridge.METHOD, Inputs(spec, {SCREEN: other}, earlier=earlier))


def test_a_large_model_is_stored_in_half_precision_and_read_in_place(monkeypatch, tmp_path):
    exact = small_screen()
    monkeypatch.setattr("analysis.methods.screen.plan.ROOMY_MODEL_BYTES", 0)
    compact, path = small_screen(), tmp_path / "model"
    names = ["Drug", "Sister", "Noise"]
    np.testing.assert_allclose(*(each.tables["drug_predictions"][names] for each in (compact, exact)), atol=2e-3)
    path.write_bytes(content := write_model(compact.model))
    for model in (read_model(content), open_model(path)):
        coefficients = model.scorer.models.coefficients
        assert (coefficients.dtype, coefficients.flags.writeable) == (np.float16, False)
        scored = model.detail_tables(model.score(trial(), Cohort(dataset="trial")), "trial")
        np.testing.assert_allclose(
            scored["drug_predictions"][names], compact.tables["drug_predictions"][names], atol=1e-5
        )
    place = content.index(compact.model.scorer.models.coefficients.tobytes())
    with pytest.raises(UserError, match="damaged"):
        read_model(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])


def test_no_limit_of_size_refuses_the_matrices_that_a_screen_writes(screened, monkeypatch):
    scorer = screened.model.scorer
    many = np.zeros(3000, dtype=int)
    models = replace(scorer.models, coefficients=scorer.models.coefficients[many], links=scorer.models.links.iloc[many])
    drugs = scorer.drugs.iloc[many].assign(drug=[f"D{number}" for number in range(3000)])
    content = write_model(replace(screened.model, scorer=scorer.of(models, drugs, scorer.held_out[many], scorer.folds)))
    monkeypatch.setattr("analysis.model.file.MAX_UNPACKED_BYTES", len(content) // 4)
    assert len(read_model(content).scorer.drugs) == 3000


@pytest.mark.slow
def test_gdsc2_has_its_known_markers_and_made_up_drugs_have_none(shared):
    gdsc, rng = real_data.gdsc("gdsc2_ln_ic50"), np.random.default_rng(0)
    real, made_up = gdsc.responses, {}
    for name in real.columns[::15]:
        made_up[f"shuffled {name}"] = (
            real[name].groupby(gdsc.samples["tissue"]).transform(lambda x: rng.permutation(x.to_numpy()))
        )
    for number, general in enumerate([((real - real.mean()) / real.std()).mean(axis=1), real.median(axis=1)] * 10):
        made_up[f"general {number}"] = general / general.std() + rng.uniform(0.3, 1.5) * rng.normal(size=len(real))
    result = screen_of(with_responses(gdsc, made_up))
    drugs = result.tables["drugs"].set_index("drug")
    assert real.columns.isin(drugs.index).all()
    genes = dict.fromkeys(["Topotecan", "Irinotecan", "Talazoparib"], "SLFN11")
    genes |= {"Nutlin-3a (-)": "MDM2", "Venetoclax": "BCL2", "Lapatinib": "GRB7"}
    mutations = {"Nutlin-3a (-)": "TP53", "Dabrafenib": "BRAF"}
    for kind, known in (("gene", genes), ("mutation", mutations)):
        assert drugs[f"best_{kind}"][list(known)].to_dict() == known
        assert (drugs.loc[list(known), ["q", f"{kind}_q"]] < 0.05).all(axis=None)
    assert (drugs["verdict"][drugs.index.str.startswith("general ")] == "supported").all()
    assert (drugs.loc[list(made_up), ["q", "gene_q", "mutation_q"]] > 0.05).all(axis=None)
    assert not result.tables["markers"]["drug"].isin(made_up).any()
