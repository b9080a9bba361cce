from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.errors import UserError
from analysis.method import Inputs
from analysis.methods.signature import METHOD
from analysis.methods.signature.marker import read_marker
from analysis.methods.signature.options import SignatureOptions
from analysis.spec import Cohort, Spec
from analysis.stats.ssgsea import ssgsea
from knowledge.examples import TRIAL
from knowledge.genes import gene_table
from knowledge.signatures import CLASSICS, SIGNATURES
from storage.inputs import _current_symbols
from tests.evidence_runs import as_imported, evidence, run
from tests.examples import small_inputs
from tests.in_process import run_in_process
from tests.real_data import patients


def marker(**options):
    inputs = Inputs(Spec(method="signature"), {}, {CLASSICS: SIGNATURES}, current_symbols=_current_symbols)
    return read_marker(inputs, SignatureOptions(**options))


def own_genes(genes, **options):
    return small_inputs("signature", gene_set=None, genes=genes, **options)


def trial():
    return small_inputs("signature").datasets[TRIAL]


@pytest.mark.parametrize(
    "genes",
    [
        "GZMA PRF1",
        "gzma, prf1,",
        "Gene symbol\r\nGZMA\r\n\r\nPRF1\r\nGZMA",
        'c("GZMA", "PRF1")',
        "3001\n5551",
        "3001, 5551",
        ["ENSG00000145649.8", " PRF1"],
    ],
)
def test_a_list_reads_the_same_however_it_is_pasted(genes):
    assert marker(genes=genes).weights.to_dict() == {"GZMA": 1, "PRF1": 1}


@pytest.mark.parametrize(
    "genes",
    [
        "gene\tweight\nGZMA\t2\nTGFB1\t−0.5",
        "GZMA;2,0\nTGFB1;-0,5",
        "GZMA,2\nTGFB1,-5e-1",
        "GZMA = 2, TGFB1 = -0.5",
        "3001 2.0\n7040 -0.5",
        {"GZMA": 2, "TGFB1": -0.5, "TP53": 0},
    ],
)
def test_so_do_weights(genes):
    assert marker(genes=genes).weights.to_dict() == {"GZMA": 2, "TGFB1": -0.5}


@pytest.mark.parametrize("genes", ["Genes: GZMA, IDS", "GENE IDS\nGZMA\nIDS", "ids\nGZMA 1\nIDS 1"])
def test_the_gene_ids_is_not_taken_for_a_header(genes):
    assert marker(genes=genes).weights.to_dict() == {"GZMA": 1, "IDS": 1}


@pytest.mark.parametrize(
    "options",
    [
        {"genes": "GZMA PRF1", "down_genes": ["TGFB1"]},
        {"genes": "Up-regulated: GZMA, PRF1\nDown genes:\nTGFB1"},
        {"genes": "GZMA up\nPRF1 UP\nTGFB1 down"},
        {"genes": "Up\tDown\nGZMA\tTGFB1\nPRF1\t"},
    ],
)
def test_and_up_and_down_lists(options):
    assert marker(**options).weights.to_dict() == {"GZMA": 1, "PRF1": 1, "TGFB1": -1}


def test_old_symbols_and_aliases_are_resolved_and_named():
    assert marker(genes="IL8").renamed == ["IL8 as CXCL8"]
    assert marker(genes="PD-L1").weights.index.tolist() == ["CD274"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "at least one gene"),
        ({"genes": "IL8", "down_genes": "CXCL8"}, "CXCL8 is given twice"),
        ({"genes": "GZMA 0.5 0.01"}, "several numbers"),
        ({"genes": "0.5 GZMA"}, "follows no gene"),
        ({"genes": "GZMA", "gene_set": "Hypoxia"}, "not both"),
        ({"gene_set": "Hipoxia"}, "no set called"),
    ],
)
def test_an_unclear_marker_is_refused(options, words):
    with pytest.raises(UserError, match=words):
        marker(**options)


def test_the_classics_use_current_symbols():
    assert {gene for genes in SIGNATURES.values() for gene in genes} <= set(gene_table()["symbol"])


def test_the_direction_must_be_stated_and_decides_the_verdict():
    with pytest.raises(UserError, match="expected to do well"):
        run(small_inputs("signature", favourable=None))
    verdicts = [run(small_inputs("signature", favourable=end))[1].summary.verdict for end in ("high", "low")]
    assert verdicts == ["supported", "opposite"]


@pytest.mark.parametrize("scoring", ["z-score", "weights", "ssgsea"])
def test_each_score_is_what_it_says_also_from_the_model_file(scoring):
    values = trial().expression
    up, down = values.columns[:2], values.columns[2]
    weights = pd.Series([1, 1, -1], [*up, down])
    centred, enrichment = (
        values[weights.index] - values.mean()[weights.index],
        ssgsea(values, {"up": up, "down": [down]}),
    )
    expected = {
        "z-score": (centred / centred.std()) @ weights / 3,
        "weights": centred @ weights,
        "ssgsea": (enrichment["up"] - enrichment["down"]) / values.shape[1],
    }[scoring]
    parent = run(own_genes(list(up), down_genes=[down], scoring=scoring))
    for result in (parent[1], evidence("apply", as_imported(parent), cohorts=[Cohort(dataset=TRIAL)])):
        scores = result.tables["predictions"].set_index("sample")["score"]
        np.testing.assert_allclose(scores, expected[scores.index], atol=1e-12)


def test_only_ssgsea_scores_a_lone_sample():
    lone = replace(trial(), expression=trial().expression[:1], samples=trial().samples[:1])

    def score(scoring):
        parent = run(small_inputs("signature", scoring=scoring))
        return evidence("apply", parent, cohorts=[Cohort(dataset=TRIAL)], datasets={TRIAL: lone}).tables["predictions"]

    together = evidence("apply", run(small_inputs("signature", scoring="ssgsea")), cohorts=[Cohort(dataset=TRIAL)])
    assert score("ssgsea")["score"].item() == together.tables["predictions"]["score"][0]
    with pytest.raises(UserError, match="ssGSEA"):
        score("z-score")


def test_missing_genes_are_named_and_past_half_refused():
    genes = list(trial().expression.columns[:2])
    result = run(own_genes([*genes, "NOSUCH1"]))[1]
    assert any("NOSUCH1" in note for note in result.summary.notes)
    with pytest.raises(UserError, match="NOSUCH1, NOSUCH2"):
        run(own_genes([genes[0], "NOSUCH1", "NOSUCH2"]))


@pytest.mark.parametrize("scoring", ["z-score", "ssgsea"])
def test_controls_draw_from_all_genes_and_rank_the_marker_by_its_direction(scoring):
    def rank(inputs):
        return evidence("controls", run(inputs), signatures=100).tables["control_ranks"].iloc[0]

    assert rank(small_inputs("signature", scoring=scoring))["as_good"] <= 10
    assert rank(small_inputs("signature", scoring=scoring, favourable="low"))["as_good"] >= 90


def test_a_signature_can_be_tested_for_specificity():
    assert evidence("specificity", run(small_inputs("signature"))).summary.verdict == "supported"


def test_a_marker_gets_no_verdict_on_the_patients_that_suggested_it():
    parent = run(small_inputs("signature", chosen_on=TRIAL))
    renamed = {name: getattr(trial(), name).rename(index=lambda name: f"x{name}") for name in ("expression", "samples")}
    again = evidence(
        "apply", as_imported(parent), cohorts=parent[0].spec.cohorts, datasets={TRIAL: replace(trial(), **renamed)}
    )
    for result in (parent[1], again):
        assert result.summary.verdict is None
        assert "in sample" in result.summary.sentence


def test_the_interferon_signature_gives_the_reference_figures(shared):
    datasets = {"checkpoint": patients("checkpoint-8-studies")}

    def test_on(**outcome):
        options = {"gene_set": "Interferon", "favourable": "high"}
        spec = Spec(method="signature", cohorts=[Cohort(dataset="checkpoint", **outcome)], options=options)
        return run_in_process(METHOD, Inputs(spec, datasets, {CLASSICS: SIGNATURES})).summary

    survival = test_on(time="os_months")
    effect = survival.cohorts[0].score.effect
    # The reference counts 462 and 286: P10285 and P10285_1 are one patient.
    assert (survival.verdict, effect.n, survival.cohorts[0].score.events) == ("supported", 461, 285)
    assert [effect.value, effect.low, effect.high] == pytest.approx([0.78, 0.70, 0.88], abs=0.006)
