"""Made-up values in the layouts that publishers and pipelines use."""

import pytest

from analysis.data.dataset import Measure
from analysis.errors import UserError
from importers.networks import read_network
from tests.uploads import cells, expression_of, noted, upload, write

MEASURES = "response,measure,sensitive,needs_log,share_at_top_dose\n"
NUMBERED = "ID_REF\tA\tB\n1\t1.5\t2.5\n2\t3.5\t4.5\n"


@pytest.mark.parametrize(
    "column", ["gene_start", "Gene end (bp)", "gene_chr", "start_position", "logFC", "adj.P.Val", "baseMean", "padj"]
)
def test_numbers_that_describe_a_gene_are_not_a_sample(tmp_path, column):
    dataset = upload(tmp_path, f"gene,A,B,{column}\nEGFR,1.5,2.5,55019017\nTP53,3.5,4.5,7661779\n").dataset
    assert cells(dataset.expression) == {"EGFR": [1.5, 2.5], "TP53": [3.5, 4.5]}


@pytest.mark.parametrize(("column", "second"), [("Copies", 10), ("GWEIGHT", 1), ("notes", 1)])
def test_numbers_that_describe_a_gene_are_not_entrez_ids(tmp_path, column, second):
    text = f"id,{column},A,B\nNM_005228,1,1.5,2.5\nNM_000546,{second},3.5,4.5\n"
    assert list(upload(tmp_path, text).dataset.expression) == ["NM_005228", "NM_000546"]


def test_the_last_line_of_a_stacked_header_is_not_a_gene(tmp_path):
    text = "model_id,,M1,M2\nmodel_name,,MEC-1,NB1\ngene_id,symbol,,\nG1,EGFR,1.5,2.5\nG2,TP53,3.5,4.5\n"
    assert cells(upload(tmp_path, text).dataset.expression) == {"EGFR": [1.5, 2.5], "TP53": [3.5, 4.5]}


def test_cellminer(tmp_path):
    expression = (
        "Identifier c,Gene name d,Entrez gene id e,Chromosome f,Start f,Cytoband f,BR:MCF7,LC:A549/ATCC\n"
        "1_at,EGFR,1956,7,500,7p12,1.5,2.5\n2_at,TP53,7157,17,700,17p13,3.5,-\n3_at,-,0,1,900,1p1,5.5,6.5\n"
    )
    scores = (
        "NSC # b,Drug name,FDA status,MCF7,A549,Total experiments e\n"
        "17,-,-,0.5,na,3\n740,Methotrexate,approved,1.5,-1.5,4\n741,Methotrexate,-,2.5,-2.5,4\n"
    )
    dataset = upload(tmp_path, expression, responses={"DTP_NCI60_ZSCORE.csv": scores}).dataset
    assert cells(dataset.expression) == {"EGFR": [1.5, 2.5], "TP53": [3.5, None], "3_at": [5.5, 6.5]}
    assert cells(dataset.responses) == {
        "NSC 17": [0.5, None],
        "Methotrexate (id 740)": [1.5, -1.5],
        "Methotrexate (id 741)": [2.5, -2.5],
    }
    assert {each.sensitive for each in dataset.measures.values()} == {"high"}


def test_nci_negative_log_gi50_is_high_where_sensitive(tmp_path):
    text = "NSC,LCONC,CELL,NLOGGI50\n740,-4,MCF7,4.5\n740,-4,K-562,7.5\n752,-4,MCF7,5.5\n752,-4,K-562,6.5\n"
    dataset = upload(tmp_path, expression_of("MCF7", "K-562"), responses={"GI50.csv": text}).dataset
    assert cells(dataset.responses) == {"740": [4.5, 7.5], "752": [5.5, 6.5]}
    assert dataset.measures["740"] == Measure("pGI50", "high")


def test_the_id_of_a_fit_is_not_a_response(tmp_path):
    text = "IC50_RESULTS_ID,COSMIC_ID,DRUG_ID,LN_IC50\n335,906826,1,-0.5\n336,687983,1,2.5\n"
    dataset = upload(tmp_path, expression_of("DATA.906826", "DATA.687983"), responses=text).dataset
    assert cells(dataset.responses) == {"1": [-0.5, 2.5]}


def test_drug_names_below_their_ids(tmp_path):
    text = (
        "Cell line cosmic identifiers,Sample Names,1,7,1007\n,,Erlotinib,Docetaxel,Docetaxel\n"
        "687983,DMS-114,-0.5,1.5,2.5\n906826,CAL-120,3.5,NA,4.5\n"
    )
    dataset = upload(tmp_path, expression_of("DATA.906826", "DATA.687983"), responses=text).dataset
    assert cells(dataset.responses) == {
        "Erlotinib": [3.5, -0.5],
        "Docetaxel (id 7)": [None, 1.5],
        "Docetaxel (id 1007)": [4.5, 2.5],
    }


def test_a_unit_after_a_sample_name_matches_only_if_it_is_the_samples_one_column(tmp_path):
    expression = expression_of("A.AVG_Signal", "B_FPKM", "B_count")
    assert cells(upload(tmp_path, expression, samples="sample,age\nB,60\nA,50\n").dataset.samples) == {
        "age": [50, None, None]
    }


def test_symbols_within_clariom_descriptions(tmp_path):
    probes = "ID\tprobeset_id\tSPOT_ID\n" + "".join(
        f"{at}\t{at}\tNM_{at} // RefSeq // a (b) protein ({gene}), mRNA. // chr1 /// E // ENSEMBL // c // chr1\n"
        for at, gene in enumerate(["EGFR", "KRAS"], 1)
    )
    assert list(upload(tmp_path, NUMBERED, probes=probes).dataset.expression) == ["EGFR", "KRAS"]


def test_a_platforms_other_numbers_are_not_entrez_ids(tmp_path):
    with pytest.raises(UserError, match="no column of gene symbols"):
        upload(tmp_path, NUMBERED, probes="ID\tCOL\tROW\n1\t9\t1\n2\t10\t2\n")


def test_stated_measures_are_checked(tmp_path):
    responses = "sample,X\nS1,1.5\nS2,2.5\n"
    dataset = upload(tmp_path, responses=[responses, MEASURES + "X,activity area,high,0,0.25\n"]).dataset
    assert dataset.measures == {"X": Measure("activity area", "high", False, 0.25)}
    with pytest.raises(UserError, match="needs low, high or unknown"):
        upload(tmp_path, responses=[responses, MEASURES + "X,AUC,up,0,0\n"])
    with pytest.raises(UserError, match="only describes responses"):
        upload(tmp_path, responses=MEASURES + "X,AUC,low,0,0\n")


@pytest.mark.parametrize("gap", ["\t", " "])
def test_sif_with_several_targets_on_a_line(tmp_path, gap):
    text = "EGFR pp GRB2 SOS1\nTP53 pd MDM2\nMYC\n".replace(" ", gap)
    edges = read_network(write(tmp_path, "net.sif", text))
    assert edges[["source", "target"]].to_numpy().tolist() == [["EGFR", "GRB2"], ["EGFR", "SOS1"], ["TP53", "MDM2"]]


def test_omnipath_signs(tmp_path):
    text = "source,target,is_directed,is_stimulation,is_inhibition\nEGFR,GRB2,1,1,0\nMDM2,TP53,1,0,1\nMYC,MAX,0,0,0\n"
    edges = read_network(write(tmp_path, "net.csv", text))
    assert cells(edges[["sign", "directed"]]) == {"sign": [1, -1, 0], "directed": [True, True, False]}


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("Small Molecule", {"x": [1.0, 2.0, None], "y": [3.0, 6.0, None]}),
        ("therapy", {"x": [1.0, 2.0, None], "y": [3.0, 6.0, None]}),
        ("replicate", {"IC50": [2.0, 4.0, None]}),
    ],
)
def test_replicates_are_averaged_but_different_drugs_are_not(tmp_path, column, expected):
    text = f"cell_line,{column},IC50\nS1,x,1\nS2,x,2\nS1,y,3\nS2,y,6\n"
    assert cells(upload(tmp_path, responses=text).dataset.responses) == expected


@pytest.mark.parametrize(
    "text",
    [
        "patient,age,os_months,EGFR,TP53\nA,50,140,-0.5,1.5\nB,61,84,0.5,2.5\n",
        "gene,A,B\nage,50,61\nos_months,140,84\nEGFR,-0.5,0.5\nTP53,1.5,2.5\n",
    ],
)
def test_clinical_numbers_beside_the_genes_are_annotations(tmp_path, text):
    dataset = upload(tmp_path, text).dataset
    assert cells(dataset.expression) == {"EGFR": [-0.5, 0.5], "TP53": [1.5, 2.5]}
    assert cells(dataset.samples) == {"age": [50, 61], "os_months": [140, 84]}


def test_raw_file_names_match_their_geo_accession(tmp_path):
    expression = expression_of("GSM1_liver.CEL.gz", "GSM12_lung.CEL", "GSM3_a", "GSM3_b")
    dataset = upload(tmp_path, expression, samples="sample,age\nGSM12,60\nGSM1,50\nGSM3,70\n").dataset
    assert cells(dataset.samples) == {"age": [50, 60, None, None]}


def test_stringtie_identifiers(tmp_path):
    text = "gene_id,A,B\nMSTRG.5|TP53,1.5,2\nKRAS|KRAS,1.5,2\nEGFR|MYC,1.5,2\nMSTRG.7,1.5,2\n"
    assert list(upload(tmp_path, text).dataset.expression) == ["TP53", "KRAS", "EGFR|MYC", "MSTRG.7"]


@pytest.mark.parametrize("descriptions", ["\tfirst\t\tsecond", ""])
@pytest.mark.parametrize("end", ["", "\t"])
def test_genepattern_res(tmp_path, descriptions, end):
    rows = "a receptor\tEGFR\t1.5\tP\t2.5\tA\n\tTP53\t3.5\tM\t4.5\tP\n"
    text = f"Description\tAccession\tA\t\tB{end}\n{descriptions}\n2\n{rows}"
    expression = upload(tmp_path, text).dataset.expression
    assert expression.to_dict("index") == {"A": {"EGFR": 1.5, "TP53": 3.5}, "B": {"EGFR": 2.5, "TP53": 4.5}}
    with pytest.raises(UserError, match="declares 3 rows"):
        upload(tmp_path, text.replace("\n2\n", "\n3\n"))


def test_a_soft_family_file_serves_only_as_the_probes(tmp_path):
    series = "^DATABASE = GeoMiame\n^SERIES = GSE7\n!Series_title = Made up\n"
    platform = "^PLATFORM = GPL1\n!platform_table_begin\nID\tGene Symbol\n1\tEGFR\n2\tKRAS\n!platform_table_end\n"
    sample = "^SAMPLE = GSM1\n!sample_table_begin\nID_REF\tVALUE\n1\t5\n!sample_table_end\n"
    for text in (series + platform + sample, series + "^SAMPLE = GSM1\n!Sample_geo_accession = GSM1\n"):
        for role in ("expression", "samples"):
            with pytest.raises(UserError, match=r"SOFT file.*GSE7_series_matrix"):
                upload(tmp_path, **{role: text})
    assert list(upload(tmp_path, NUMBERED, probes=series + platform + sample).dataset.expression) == ["EGFR", "KRAS"]


def test_a_geo_dataset(tmp_path):
    text = (
        "^DATABASE = Geo\n^DATASET = GDS1\n!dataset_title = Made up\n#GSM1 = Value for GSM1: a\n!dataset_table_begin\n"
        "ID_REF\tIDENTIFIER\tGSM1\tGSM2\n1_at\tEGFR\t1.5\tnull\n2_at\tTP53\t3.5\t4.5\n!dataset_table_end\n"
    )
    assert cells(upload(tmp_path, text).dataset.expression) == {"EGFR": [1.5, None], "TP53": [3.5, 4.5]}


@pytest.mark.parametrize(
    ("first", "second"), [("NM_005228", "NM_000546"), ("ENST00000275493", "ENST00000269305"), ("uc003tqk", "uc002gim")]
)
@pytest.mark.parametrize(("ours", "theirs"), [("", ".2"), (".3", ""), (".3", ".2")])
def test_transcripts_are_named_as_the_cause_and_map_through_a_table(tmp_path, first, second, ours, theirs):
    text = f"id,A,B\n{first}{ours},1.5,2.5\n{second}{ours},3.5,4.5\n"
    assert noted(upload(tmp_path, text), "transcripts, not genes", "as the probes file")
    genes = f"TXNAME,GENEID\n{first}{theirs},ENSG00000146648\n{second}{theirs},ENSG00000141510\n"
    assert cells(upload(tmp_path, text, probes=genes).dataset.expression) == {"EGFR": [1.5, 2.5], "TP53": [3.5, 4.5]}


def test_genes_of_another_species_are_named_as_the_cause(tmp_path):
    assert noted(upload(tmp_path, "id,A,B\nENSMUSG00000020122,1.5,2.5\n"), "not human")
