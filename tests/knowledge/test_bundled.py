import pytest

from analysis.errors import UserError
from knowledge import DATA
from knowledge.credits import CREDITS
from knowledge.gene_sets import COLLECTIONS, load_gene_sets
from knowledge.genes import gene_table
from knowledge.networks import NETWORKS, load_network


def test_a_renamed_gene_keeps_its_other_names():
    genes = gene_table().set_index("symbol", verify_integrity=True)
    assert (genes.entrez["SEPTIN2"], genes.ensembl["SEPTIN2"]) == ("4735", "ENSG00000168385")
    assert "SEPT2" in genes.previous["SEPTIN2"]
    assert "HER2" in genes.aliases["ERBB2"]


def test_collections_merge_without_loss_and_use_current_symbols():
    collections = [load_gene_sets(name) for name in COLLECTIONS]
    merged = {name: genes for sets in collections for name, genes in sets.items()}
    assert [len(sets) for sets in collections] == [50, 196, 1615, 664, 1738]
    assert len(merged) == 4263
    assert set().union(*merged.values()) <= set(gene_table().symbol)
    assert not [name for name in merged if "&#" in name or name.startswith(("KEGG", "BIOCARTA"))]


@pytest.mark.parametrize("name", NETWORKS)
def test_a_network_lists_each_pair_once(name):
    edges = load_network(name)
    assert (edges.source < edges.target).all()
    assert not edges.duplicated().any()
    assert "GRB2" in set(edges.target[edges.source == "EGFR"])


@pytest.mark.parametrize("load", [load_gene_sets, load_network])
def test_an_unknown_name_is_refused(load):
    with pytest.raises(UserError, match="'KEGG'"):
        load("KEGG")


def test_everything_bundled_is_credited_and_small():
    assert {*COLLECTIONS, *NETWORKS} <= {credit.name for credit in CREDITS}
    assert sum(path.stat().st_size for path in DATA.iterdir()) < 10e6
