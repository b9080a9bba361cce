import pandas as pd
import pytest
from scipy.stats import hypergeom

from analysis.errors import UserError
from analysis.evidence.network import find_linkers
from knowledge.examples import PLANTED_MUTATION
from tests.evidence_runs import as_imported, evidence, finished, run
from tests.examples import small_inputs


def edges(pairs, sign=0, directed=False):
    return pd.DataFrame(pairs, columns=["source", "target"]).assign(sign=sign, directed=directed)


def test_a_linker_is_judged_against_its_degree():
    genes = pd.Index([f"G{number}" for number in range(100)])
    pairs = [("HUB", gene) for gene in genes] + [(gene, "LINK") for gene in [*genes[:3], "G50", "UNMEASURED"]]
    table = find_linkers(edges([*pairs, ("LINK", "G0")]), genes[:5], genes).set_index("gene")
    assert table.p.to_dict() == pytest.approx({"LINK": hypergeom.sf(2, 100, 4, 5), "HUB": 1})
    assert table.touched["LINK"] == "G0, G1, G2"


def test_the_planted_genes_interact_and_the_mutation_is_marked():
    result = evidence("network", finished(small=False), permutations=2000)
    genes, drawn = result.tables["network_genes"], result.tables["network_edges"]
    assert set(genes.role) >= {"sensitivity", "resistance", "linker"}
    assert genes.gene[genes.mutation == "sensitivity"].tolist() == [PLANTED_MUTATION]
    assert len(drawn) > len(genes)
    assert {*drawn.source, *drawn.target} <= set(genes.gene)


def test_a_signed_network_keeps_its_signs_and_brings_in_a_mutated_neighbour():
    heaviest = finished()[1].tables["signature"].query("gene != 'EGFR'").gene.iloc[0]
    signed = {"mine": edges([(PLANTED_MUTATION, heaviest)], sign=-1, directed=True)}
    result = evidence("network", finished(), networks=signed, network="mine", genes=2, permutations=2000)
    pd.testing.assert_frame_equal(result.tables["network_edges"], signed["mine"])


def test_an_imported_model_and_an_unrelated_network_give_a_result_that_says_so():
    result = evidence("network", as_imported(finished()), networks={"mine": edges([("A", "B")])}, network="mine")
    assert "none of the 60 heaviest" in result.summary.sentence
    assert "imported from a file" in result.summary.notes[0]
    assert "lacks 60" in result.summary.notes[1]


def test_a_given_signature_has_linkers_among_all_genes_of_the_network():
    parent = run(small_inputs("signature"))
    genes, others = parent[1].model.genes[:3], [f"G{number}" for number in range(200)]
    network = edges([*(("LINK", gene) for gene in genes), *(("HUB", gene) for gene in [*genes[:2], *others])])
    result = evidence("network", parent, networks={"mine": network}, network="mine")
    assert result.tables["network_genes"].query("role == 'linker'").gene.tolist() == ["LINK"]
    assert "was given" in result.summary.notes[0]


def test_an_unknown_network_is_refused():
    with pytest.raises(UserError, match="Did you mean STRING"):
        evidence("network", finished(), network="strings")
