from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

from analysis.method import Inputs
from analysis.methods.dual_filter import METHOD
from analysis.spec import Cohort, Spec, Train
from analysis.stats.clustering import cut_tree, prune_tree, ward_tree
from components import theme
from components.cards import View
from components.figures.clustermap import Bars, Colours, Strip, clustermap
from components.sections.methods.dual_filter import TABS
from knowledge.gene_sets import load_gene_sets
from storage.files import StoredTables, write_tables
from tests import real_data
from tests.in_process import run_in_process

SLOW = pytest.mark.slow


def cards(result, inputs, *tabs, **selection):
    view = View(inputs.spec, result.summary, result.tables, selection)
    return {card.title: card for tab in tabs or TABS for section in TABS[tab] for card in section(view)}


def test_every_view_of_the_filtering_patients_is_held_out_or_says_in_sample(result, quick, tmp_path):
    write_tables(tmp_path, result.tables)
    drawn = cards(replace(result, tables=StoredTables(tmp_path)), quick(), *(tab for tab in TABS if tab != "Cohorts"))
    cohort = result.summary.cohorts[0].name
    unmarked = {title for title, card in drawn.items() if card.figure and card.badge != "In sample"}
    assert unmarked == {
        f"Kaplan-Meier: {cohort}",
        f"ROC: {cohort}",
        "Held-out patients",
        "Against shuffled outcomes",
        "Patient score, held out",
        "ROC: forests on held-out patients",
        "How often genes recur",
    }


def test_the_page_shows_the_runs_own_p_values(result, quick):
    shown, cohort = cards(result, quick(), "Cohorts"), result.summary.cohorts[0]
    assert shown[f"Kaplan-Meier: {cohort.name}"].stats["Log-rank p"] == theme.p_value(cohort.survival.logrank_p)
    stats = shown[f"Marker groups: {cohort.name}"].stats
    assert stats["p by shuffling the outcomes"] == theme.p_value(result.summary.figures.permutation_p)
    assert "Cox p" not in stats


def test_moved_thresholds_refilter_as_the_continued_run_will(result, quick):
    assert cards(result, quick(), "Filter")["Models on the two filters"].relaunch is None
    moved = cards(result, quick(), "Filter", accepted_models="20", min_npv="0.6", clinical_log_p="nonsense")
    card = moved["Models on the two filters"]
    assert card.relaunch.options == {"accepted_models": 20, "min_npv": 0.6}
    assert card.badge.startswith("Exploratory")
    continued = run_in_process(METHOD, replace(quick(**card.relaunch.options), earlier=[(quick().spec, result)]))
    np.testing.assert_array_equal(
        moved["Accepted models"].table["Penalty"], continued.tables["accepted_models"]["penalty"]
    )


def test_a_meta_cluster_or_a_pathway_opens_its_genes(result, quick):
    pathways = result.tables["enrichment"]
    for key, rows in (("2", pathways[pathways["meta_cluster"] == 2]), (pathways["pathway"][3], pathways.iloc[[3]])):
        card = cards(result, quick(), "Pathways", cluster=key)["Genes of one meta-cluster"]
        assert set(card.data["gene"]) == set(rows["genes"].str.split(", ").explode())


def test_the_network_download_holds_every_pair_within_its_pathways(result, quick):
    graph = nx.parse_graphml(cards(result, quick(), "Network")["Fitness network"].downloads[0].content())
    pathways = result.tables["enrichment"].query("in_network")
    sets = [set(genes.split(", ")) for genes in pathways["genes"]]
    assert set(graph) == set().union(*sets)
    assert graph.number_of_edges() == len({(a, b) for genes in sets for a in genes for b in genes if a < b})
    source, target, weight = next(iter(graph.edges(data="weight")))
    assert weight == pytest.approx(pathways["h"][[{source, target} <= genes for genes in sets]].mean())


@pytest.mark.parametrize(
    ("options", "note", "title"),
    [
        ({"clinical_log_p": -200}, "Loosen them", "No model meets these thresholds"),
        ({"min_range": 1, "genes_per_model": 10}, "least fitted range", "No model passed the preclinical filter"),
        ({"min_overlap": 100}, "No pathway is enriched", "No pathway to show"),
        pytest.param({"candidate_rule": "count", "min_models": 60}, "0 candidate", "No pathway to show", marks=SLOW),
        ({"min_fitness_genes": 100}, "No gene qualifies", "No network"),
        pytest.param({"max_q": 1e-200, "pathways": 2}, "No pathway passes", "Enriched pathways", marks=SLOW),
    ],
)
def test_a_run_that_finds_nothing_says_what_to_try(quick, tmp_path, options, note, title):
    inputs = quick(models=1000, repeats=1, folds=2, **options)
    found = run_in_process(METHOD, inputs)
    write_tables(tmp_path, found.tables)
    assert note in " ".join(found.summary.notes)
    assert title in cards(replace(found, tables=StoredTables(tmp_path)), inputs)


def test_clustermap_panels_stay_aligned_and_names_stay_text():
    values = np.array([[0.0, 1], [9, 9], [0.1, 1], [8, 9]])
    matrix = pd.DataFrame(values, ["<b>a", "b", "c", "d"], ["%{x}", "y"])
    figure = clustermap(
        matrix,
        Colours("Level", "Viridis", 0, 9),
        row_tree=ward_tree(matrix),
        left=Strip("Cluster", list("1212")),
        right=[Bars("First", values[:, 0])],
        most_column_labels=2,
        clicks=list("1212"),
    )
    cells, _, strip, bars = figure.data
    np.testing.assert_allclose(bars.x, cells.z[:, 0], rtol=1e-6)
    assert (strip.customdata, bars.customdata) == (("1", "2"), ("1", "1", "2", "2"))
    assert figure.layout.yaxis.ticktext == ("&lt;b&gt;a", "c", "b", "d")
    assert "%{" not in figure.layout.xaxis.ticktext[0]


def test_a_pruned_tree_keeps_its_clusters_together():
    from scipy.cluster.hierarchy import leaves_list

    tree = ward_tree(np.random.default_rng(0).normal(size=(40, 3)))
    clusters, kept = cut_tree(tree, 6), np.arange(25)
    assert clusters[leaves_list(tree)].tolist() == sorted(clusters)
    drawn = clusters[kept][leaves_list(prune_tree(tree, kept))]
    assert np.count_nonzero(np.diff(drawn)) == len(set(drawn)) - 1


@pytest.mark.slow
@pytest.mark.parametrize("drug", ["Erlotinib", "Sorafenib"])
def test_gdsc_and_battle_give_every_figure(shared, drug):
    spec = Spec(
        method="dual-filter",
        train=Train(dataset="gdsc", response=drug),
        cohorts=[Cohort(dataset="battle", where={"treatment": drug.lower()}, time="pfs_months", event="pfs_event")],
        options={"models": 100_000, "permutations": 199, "forest_seeds": 5},
    )
    sets = {"GO molecular function": load_gene_sets("GO molecular function")}
    inputs = Inputs(spec, {"gdsc": real_data.gdsc(), "battle": real_data.patients()}, sets)
    drawn = cards(run_in_process(METHOD, inputs), inputs)
    assert not [title for title in drawn if title.startswith("No ")]
    assert sum(len(to_json_plotly(card.figure)) for card in drawn.values() if card.figure) < 2e6
