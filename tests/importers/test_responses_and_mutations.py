import pytest

from analysis.errors import UserError
from importers.gene_sets import read_gene_sets
from importers.networks import read_network
from importers.responses.measures import measure_in
from tests.uploads import cells, expression_of, noted, upload, write

WIDE = "sample,Erlotinib\nS1,0.5\nS3,2.5\n"


@pytest.mark.parametrize(
    "text",
    [
        WIDE,
        "drug,S3,S1\nErlotinib,2.5,0.5\n",
        "cell line,tissue,COSMIC_ID,Erlotinib\nS1,lung,1,0.5\nS3,skin,2,2.5\nTotal,,,3\n",
        "Compound,Cell Line,value\nErlotinib,S1,0.25\nErlotinib,S1,0.75\nErlotinib,S3,>2.5\n",
        "drug,sample,response\nErlotinib,S1,0.5\nErlotinib,S2,n.d.\nerlotinib,S3,2.5\n",
    ],
)
def test_layouts(tmp_path, text):
    assert cells(upload(tmp_path, responses=text).dataset.responses) == {"Erlotinib": [0.5, None, 2.5]}


@pytest.mark.parametrize(
    ("name", "measure"),
    [
        ("response_gdsc1_ln_ic50.tsv", ("ln IC50", "low", False)),
        ("IC50 (uM)", ("IC50", "low", True)),
        ("log10(IC50)", ("log IC50", "low", False)),
        ("-log10(GI50)", ("pGI50", "high", False)),
        ("erlotinib-logIC50", ("log IC50", "low", False)),
        ("pIC50", ("pIC50", "high", False)),
        ("ActArea", ("activity area", "high", False)),
        ("aac_recomputed", ("area above the curve", "high", False)),
        ("ic50_and_auc.csv", None),
        ("Glaucine", None),
    ],
)
def test_names_tell_the_measure(name, measure):
    found = measure_in(name)
    assert (found and (found.name, found.sensitive, found.needs_log)) == measure


def test_an_unstated_direction_is_asked_for(tmp_path):
    imported = upload(tmp_path, responses=WIDE)
    assert imported.dataset.measures["Erlotinib"].sensitive is None
    choices = imported.detected.answer(imported.questions[0], "high")
    assert upload(tmp_path, responses=WIDE, **choices.model_dump()).dataset.measures["Erlotinib"].sensitive == "high"


def test_screens_and_measures_stay_apart(tmp_path):
    files = {"a_ic50.csv": WIDE, "a_auc.csv": WIDE}
    assert list(upload(tmp_path, responses=files).dataset.responses) == ["Erlotinib", "Erlotinib (AUC)"]
    files = {"a_auc.csv": WIDE, "b_auc.csv": WIDE}
    assert list(upload(tmp_path, responses=files).dataset.responses) == ["Erlotinib (a)", "Erlotinib (b)"]


def test_gdsc_joins_by_cosmic_id(tmp_path):
    expression = "GENE_SYMBOLS\tGENE_title\tDATA.906826\tDATA.1503362\tDATA.1503362.1\n"
    expression += "EGFR\ta receptor\t1.5\t2.5\t3.5\n\t\t1\t2\t3\n"
    details = "Sample Name,COSMIC identifier,Tissue\nCAL-120,906826,breast\nB-1,1503362,lung\nTOTAL:,2,\n"
    screen = (
        "NLME_CURVE_ID,COSMIC_ID,CELL_LINE_NAME,DRUG_ID,DRUG_NAME,MAX_CONC,LN_IC50,Z_SCORE\n"
        "1,906826,CAL-120,1007,Docetaxel,1,-2.5,0\n2,906826,CAL-120,1819,Docetaxel,1,-1.5,0\n"
        "3,906826,CAL-120,1,Erlotinib,2,0.5,0\n4,1503362,B-1,1,Erlotinib,2,3.5,0\n"
    )
    dataset = upload(tmp_path, expression, samples=details, responses=screen).dataset
    assert cells(dataset.expression) == {"EGFR": [1.5, 2.5, 3.5]}
    assert cells(dataset.samples)["Sample Name"] == ["CAL-120", "B-1", None]
    assert cells(dataset.responses) == {
        "Docetaxel (id 1007)": [-2.5, None, None],
        "Docetaxel (id 1819)": [-1.5, None, None],
        "Erlotinib": [0.5, 3.5, None],
    }
    assert dataset.measures["Erlotinib"].share_at_top_dose == 0.5


def test_a_model_table_bridges_kinds_of_name(tmp_path):
    models = "ModelID,CellLineName,COSMICID\nACH-1,A-673,684052.0\nACH-2,HeLa,\n"
    responses = ["COSMIC_ID,X\n684052,1.5\n", "line,Y\nHELA,2.5\n"]
    dataset = upload(tmp_path, expression_of("ACH-1", "ACH-2"), samples=models, responses=responses).dataset
    assert cells(dataset.responses) == {"X": [1.5, None], "Y": [None, 2.5]}


def test_piled_and_constant_responses_are_flagged(tmp_path):
    text = "sample,X,Y\n" + "".join(
        f"{name},{value},1\n" for name, value in zip("ABCDE", [1, 2, ">8", 8, 8], strict=True)
    )
    imported = upload(tmp_path, expression_of(*"ABCDE"), responses={"ic50.csv": text})
    assert imported.dataset.measures["X"].share_at_top_dose == 0.6
    assert noted(imported, "top dose", "60%")
    assert noted(imported, "constant", "'Y'")


def test_viability_by_dose_is_fitted(tmp_path):
    doses = [0.01, 0.1, 0.3, 1, 3, 10, 100]
    text = "cell line;drug;dose (uM);viability\n" + "".join(f"s2;X;{d};{100 / (1 + d / 2):.4f}\n" for d in doses)
    imported = upload(tmp_path, responses=text.replace(".", ","))
    assert imported.dataset.responses.at["S2", "X"] == pytest.approx(0.693, abs=0.05)
    assert len(imported.details["curves"]) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (WIDE.replace("2.5", "high"), "'high' for sample 'S3' in 'Erlotinib'"),
        (WIDE.replace("S", "P"), "shares no samples"),
        ("S1,0.5\nS2,1.5\nS3,2.5\n", "no header"),
        ("sample,X\nS1,NA\n", "no response"),
        ("sample,X\nS1,sensitive\n", "no column of numbers"),
        ("sample,drug,a,b\nS1,X,1,2\n", "unclear which column"),
    ],
)
def test_bad_responses_name_the_cause(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        upload(tmp_path, responses=text)


@pytest.mark.parametrize(
    "text",
    [
        "sample,KRAS,MLL3\nS1,1,0\nS2,0,2\n",
        "gene,S1,S2\nKRAS,G12D,WT\nMLL3,wt,mutant\n",
        "sample,KRAS,MLL3\nS1,p.G12D,\nS2,,x\n",
        "#version 2.4\nHugo_Symbol\tEntrez_Gene_Id\tVariant_Classification\tTumor_Sample_Barcode\n"
        "KRAS\t3845\tMissense_Mutation\tS1\nKRAS\t3845\tNonsense_Mutation\tS1\nKRAS\t3845\tSilent\tS2\n"
        "MLL3\t58508\tSplice_Site\tS2\n",
    ],
)
def test_mutation_layouts(tmp_path, text):
    assert cells(upload(tmp_path, mutations=text).dataset.mutations) == {"KRAS": [1, 0, None], "KMT2C": [0, 1, None]}


def test_measurements_are_not_mutations(tmp_path):
    with pytest.raises(UserError, match=r"'0\.37' for sample 'S1'"):
        upload(tmp_path, mutations="sample,KRAS\nS1,0.37\n")


@pytest.mark.parametrize(
    "text", ["a\tna\tegfr\tSEPT9\tEGFR\t\nb\t\t3845\n", "set,gene\na,EGFR\na,SEPT9\nb,KRAS\n"], ids=["GMT", "pairs"]
)
def test_gene_sets(tmp_path, text):
    assert read_gene_sets(write(tmp_path, "sets", text)) == {"a": ["EGFR", "SEPTIN9"], "b": ["KRAS"]}


@pytest.mark.parametrize(
    ("text", "signs"),
    [
        ("sign,target,source\n1,kras,EGFR\n-1,TP53,MDM2\n-1,TP53,MDM2\n1,MYC,MYC\n", [1, -1]),
        ("EGFR\tactivates\tKRAS\nMDM2\tinhibits\tTP53\n", [1, -1]),
        ("EGFR KRAS\nMDM2 TP53\n", [0, 0]),
    ],
)
def test_networks(tmp_path, text, signs):
    expected = {
        "source": ["EGFR", "MDM2"],
        "target": ["KRAS", "TP53"],
        "sign": signs,
        "directed": list(map(bool, signs)),
    }
    assert cells(read_network(write(tmp_path, "edges", text))) == expected


@pytest.mark.parametrize("read", [read_gene_sets, read_network])
@pytest.mark.parametrize("text", ["", "just a sentence\n", "gene,S1,S2\nEGFR,1.5,2.5\nKRAS,2.5,3.5\n"])
def test_other_files_are_not_gene_sets_or_networks(tmp_path, read, text):
    with pytest.raises(UserError, match="upload"):
        read(write(tmp_path, "upload", text))


@pytest.mark.parametrize(
    "text",
    [
        "line,X\nS1,1.5 ± 0.2\nS2,0.25+/-0.1\nS3,>10\n",
        "line,X\nS1,1.5 nM\nS2,0.25nM\nS3,>10 nM\n",
        "line;X\nS1;1,5 µM\nS2;250 ± 30 nM\nS3;> 10 uM\n",
        "line,X,unit\nS1,1.5,uM\nS2,250,nM\nS3,10,μM\n",
        "line,drug,IC50,Units\nS1,X,1.5,uM\nS2,X,250,nM\nS3,X,0.01,mM\n",
    ],
)
def test_concentrations_with_spreads_and_units(tmp_path, text):
    assert cells(upload(tmp_path, responses={"ic50.csv": text}).dataset.responses) == {"X": [1.5, 0.25, 10]}


@pytest.mark.parametrize("text", ["line,X\nS1,1.5 nM\nS2,3\n", "line,drug,IC50,unit\nS1,X,1,nM\nS2,X,3,ug/ml\n"])
def test_units_that_cannot_be_converted_are_refused(tmp_path, text):
    with pytest.raises(UserError, match=r"mixes units.*'S2'"):
        upload(tmp_path, responses=text)


def test_a_variant_is_silent_only_if_all_its_consequences_are(tmp_path):
    text = (
        "sample\tgene\teffect\nS1\tTP53\tsynonymous_variant&NMD_transcript_variant\n"
        "S2\tTP53\tnon_coding_transcript_exon_variant;splice_donor_variant\n"
        "S3\tTP53\tintron_variant,non_coding_transcript_variant\n"
    )
    assert cells(upload(tmp_path, mutations=text).dataset.mutations) == {"TP53": [0, 1, 0]}


def test_each_drug_may_have_its_own_unit(tmp_path):
    text = "line,drug,IC50,unit\nS1,X,1,nM\nS2,X,2,nM\nS1,Y,3,ug/ml\nS2,Y,4,ug/ml\n"
    assert cells(upload(tmp_path, responses=text).dataset.responses) == {"X": [1, 2, None], "Y": [3, 4, None]}


def test_drugs_above_their_measures_and_spreads(tmp_path):
    text = ",X,,Y,,\nCell line,IC50,SD,IC50,SD,SD-208\nS1,1.5,0.1,2.5,0.2,7\nS2,3.5,0.3,4.5,0.4,8\n"
    responses = cells(upload(tmp_path, responses=text).dataset.responses)
    assert responses == {"X IC50": [1.5, 3.5, None], "Y IC50": [2.5, 4.5, None], "SD-208": [7, 8, None]}


@pytest.mark.parametrize("denial", ["Not mutated", "non-mutant", "Unmutated", "no deletion", "No mutation detected"])
def test_a_denied_mutation_is_wild_type(tmp_path, denial):
    text = f"sample,KRAS\nS1,{denial}\nS2,non-frameshift deletion\nS3,nonsense\n"
    assert cells(upload(tmp_path, mutations=text).dataset.mutations) == {"KRAS": [0, 1, 1]}


def test_maf_files_of_different_samples_are_one_list(tmp_path):
    header = "Hugo_Symbol,Tumor_Sample_Barcode,Variant_Classification\n"
    mafs = [f"{header}KRAS,S1,Missense_Mutation\n", f"{header}TP53,S2,Nonsense_Mutation\n"]
    calls = upload(tmp_path, mutations=[*mafs, "sample,gene,status\nS3,ALK,fusion\n"]).dataset.mutations
    assert cells(calls) == {"KRAS": [1, 0, None], "TP53": [0, 1, None], "ALK": [None, None, 1]}


def test_a_screen_at_one_dose_gives_its_readings(tmp_path):
    text = "cell_line,drug,dose_uM,viability\nS1,A,1,0.9\nS2,A,1,0.4\nS1,B,10,0.2\nS3,B,10,0.7\n"
    dataset = upload(tmp_path, responses=text).dataset
    assert cells(dataset.responses) == {"A": [0.9, 0.4, None], "B": [0.2, None, 0.7]}
    assert dataset.measures["A"].sensitive == "low"
