"""Files as their publishers give them."""

import pytest

from analysis.errors import UserError
from importers.dataset import Choices, Files, import_dataset
from importers.expression.probes import SEVERAL_GENES, read_probe_map
from importers.files.table import open_table
from importers.gene_sets import read_gene_sets
from importers.networks import read_network
from importers.report import Report
from tests.real_data import gdsc, gdsc_folder
from tests.uploads import expression_of, write


@pytest.fixture
def read(shared):
    def read(expression, *, samples=(), responses=(), probes=None):
        def path(name):
            return name and shared / "formats" / name

        files = Files(path(expression), list(map(path, samples)), list(map(path, responses)), probes=path(probes))
        return import_dataset("real", files, Choices(transform="none")).dataset

    return read


def column_of(shared, name, column):
    with open_table(shared / "formats" / name, "samples", Report()) as table:
        return table.text([column])[column]


@pytest.mark.parametrize(
    ("name", "shape", "gene", "sample", "value"),
    [
        ("GSE42872_series_matrix.txt.gz", (6, 33297), "8180418", "GSM1052620", 12.0653),
        ("GSE14520-GPL571_series_matrix.txt.gz", (43, 22268), "1007_s_at", "GSM362947", 6.471),
        ("Leukemia_hgu95av2.gct", (48, 12564), "AFFX-MurIL2_at", "ALL_1", -161.8),
        ("p100_v1.3.gct", (96, 96), "10011_DYRK_Y321_IYQY[+80]IQSR", "PM7-27493-001A01-3", 0.918157),
        ("depmap_CCLE_copy_number.csv", (7, 4701), "SHOC2", "ACH-000202", 0.913049),
        ("depmap_expression_entrez_headers.csv", (16, 12), "SWI5", "ACH-000014", 5.81558),
        ("cbioportal_data_expression_median.txt", (526, 6), "CREB3L1", "TCGA-A1-A0SD-01", 1.4345),
        ("featureCounts_airway_subset.txt", (8, 20), "TARDBP", "Bam_org/UNT_SRR1039508_subset.bam", 5336),
        # 16 of its 16,026 rows are genes that have since been merged into others.
        ("r_write_table_short_header_GSE51827.txt", (29, 16010), "ZZZ3", "GSM1253403", 2),
    ],
)
def test_expression(read, name, shape, gene, sample, value):
    expression = read(name).expression
    assert expression.shape == shape
    assert expression.at[sample, gene] == pytest.approx(value, abs=1e-6)


def test_a_series_without_values_says_where_they_are(read):
    with pytest.raises(UserError, match=r"12 samples.*supplementary files.*counts\.csv\.gz"):
        read("GSE99709_series_matrix.txt.gz")


@pytest.mark.slow
def test_series_with_annotation(read):
    melanoma = read("GSE42872_series_matrix.txt.gz", probes="probes_GPL6244.tsv.gz")
    assert melanoma.samples["title"].str.contains("Vemurafenib").sum() == 3
    assert (~melanoma.expression.columns.str.isdecimal()).sum() == 18582
    liver = read("GSE14520-GPL571_series_matrix.txt.gz", probes="GPL96.txt.gz")
    assert liver.samples["Tissue"].value_counts().tolist()[:2] == [22, 19]
    assert {"DDR1", "EGFR"} <= set(liver.expression)


@pytest.mark.parametrize(
    ("name", "probes", "probe", "gene"),
    [("GPL96.txt.gz", 22283 - 1288, "201983_s_at", "EGFR"), ("GPL97.annot.gz", 22645 - 9466, "200000_s_at", "PRPF8")],
)
def test_platforms(shared, name, probes, probe, gene):
    genes = read_probe_map(shared / "formats" / name, column_of(shared, name, "ID").tolist(), Report())
    assert (len(genes), genes[probe]) == (probes, gene)
    assert SEVERAL_GENES in genes.values()


def test_sample_annotations(read):
    assert (
        read("Leukemia_hgu95av2.gct", samples=["Leukemia.cls"]).samples["class"].tolist() == ["ALL"] * 24 + ["AML"] * 24
    )
    p100 = read("p100_v1.3.gct")
    assert (p100.samples.shape[1], p100.expression.isna().sum().sum()) == (19, 1)
    models = read("depmap_expression_entrez_headers.csv", samples=["depmap_models_metadata.csv"]).samples
    assert (models.shape[1], models.at["ACH-000014", "CellLineName"]) == (47, "Hs 294T")


def test_cbioportal_clinical_files(read, shared, tmp_path):
    patients, samples = "cbioportal_data_clinical_patients.txt", "cbioportal_data_clinical_samples.txt"
    joined = read("cbioportal_data_expression_median.txt", samples=[patients, samples]).samples
    assert joined.loc["TCGA-A1-A0SK-01", ["OS_STATUS", "OS_MONTHS"]].tolist() == [1, 31.77]
    assert joined.at["TCGA-A2-A04P-01", "SUBTYPE"] == "basal-like"
    everyone = write(tmp_path, "all.tsv", expression_of(*column_of(shared, patients, "PATIENT_ID")))
    status = read(everyone, samples=[patients]).samples["OS_STATUS"]
    assert (len(status), (status == 0).sum(), status.sum()) == (841, 721, 87)


def test_gdsc_long_table(read, shared, tmp_path):
    name = "GDSC2_fitted_dose_response.tsv"
    lines = write(tmp_path, "lines.tsv", expression_of(*"DATA." + column_of(shared, name, "COSMIC_ID").unique()))
    responses = read(lines, responses=[name]).responses
    assert responses.shape == (12, 20)
    assert responses.loc["DATA.683667", ["Olaparib", "Olaparib (AUC)"]].tolist() == [4.48881, 0.974081]


@pytest.mark.slow
def test_ccle_doses(read, shared, tmp_path):
    name = "CCLE_NP24.2009_Drug_data_2015.02.24.csv"
    lines = write(tmp_path, "lines.tsv", expression_of(*column_of(shared, name, "CCLE Cell Line Name").unique()))
    dataset = read(lines, responses=[name])
    assert len(dataset.responses) == 504
    assert sum(measure.name == "AUC" for measure in dataset.measures.values()) == 24


def test_gene_sets_and_network(shared):
    sets = read_gene_sets(shared / "formats" / "h.all.v7.0.symbols.gmt")
    assert (len(sets), len(sets["HALLMARK_TNFA_SIGNALING_VIA_NFKB"])) == (50, 200)
    edges = read_network(shared / "formats" / "network_wikipathways_signed.tsv.gz")
    assert (len(edges), len({*edges["source"], *edges["target"]})) == (11036, 3324)


@pytest.mark.slow
def test_the_gdsc_panel(shared):
    folder, expected = gdsc_folder(), gdsc()
    tables = ([folder / f"{name}.tsv"] for name in ("samples", "response_gdsc1_ln_ic50", "mutations"))
    dataset = import_dataset("gdsc", Files(folder / "expression.tsv.gz", *tables)).dataset
    assert dataset.expression["EGFR"].equals(expected.expression["EGFR"])
    assert dataset.responses.equals(expected.responses)
    assert dataset.mutations["KRAS"].equals(expected.mutations["KRAS"].astype(float))
    assert dataset.measures["Erlotinib"] == expected.measures["Erlotinib"]
