"""Made-up output of read counters and quantifiers, which write a file for each sample."""

import gzip

import pytest

from analysis.errors import UserError
from importers.choices import AmbiguousFileError
from tests.importers.test_saved_files import VALUES, zipped
from tests.uploads import EXPRESSION, cells, noted, upload

EGFR, TP53 = "ENSG00000146648.20", "ENSG00000141510.18"
LAYOUTS = {
    "{}.htseq.counts": f"{EGFR}\t{{0}}\n{TP53}\t{{1}}\n__no_feature\t900\n__ambiguous\t80\n",
    "{}.txt": "EGFR\t{0}\r\nTP53\t{1}\r\nno_feature\t900\r\nalignment_not_unique\t0\r\n",
    "{}_counts.tsv": f"{EGFR}\tEGFR\t{{0}}\n{TP53}\tTP53\t{{1}}\n__no_feature\t\t900\n",
    "{}_ReadsPerGene.out.tab": f"N_unmapped\t9\t9\t9\nN_noFeature\t8\t7\t6\n{EGFR}\t{{0}}\t1\t2\n{TP53}\t{{1}}\t3\t4\n",
    "{}.genes.results": "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM\n"
    f"{EGFR}\tT1,T2\t900.5\t800.5\t7.00\t{{0}}\t1.5\n{TP53}\tT3\t700.5\t600.5\t9.00\t{{1}}\t2.5\n",
    "{}.gene_counts.tsv": "# gene-model: GENCODE v36\ngene_id\tgene_name\tgene_type\tunstranded\tstranded_first\t"
    "stranded_second\ttpm_unstranded\tfpkm_unstranded\tfpkm_uq_unstranded\nN_unmapped\t\t\t9\t9\t9\t\t\t\n"
    f"{EGFR}\tEGFR\tcoding\t{{0}}\t1\t2\t.5\t.5\t.5\n{TP53}\tTP53\tcoding\t{{1}}\t1\t2\t.5\t.5\t.5\n",
    "{}/quant.genes.sf": "Name\tLength\tEffectiveLength\tTPM\tNumReads\n"
    "EGFR\t900\t800.5\t{0}\t7\nTP53\t700\t600.5\t{1}\t9\n",
    "{}/abundance.tsv": "target_id\tlength\teff_length\test_counts\ttpm\n"
    f"ENST00000275493.7|{EGFR}|-|-|EGFR-201|\t900\t800\t7\t{{0}}\nENST00000269305.9|{TP53}|-|-|\t700\t600\t9\t{{1}}\n",
}
HTSEQ = LAYOUTS["{}.htseq.counts"]


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_zip_of_samples_is_one_matrix(tmp_path, name):
    files = {name.format("tumour"): LAYOUTS[name].format(10, 20), name.format("normal"): LAYOUTS[name].format(30, 0)}
    imported = upload(tmp_path, zipped(files | {"run.log": "Finished\n"}), transform="none")
    assert list(imported.dataset.expression.index) == ["normal", "tumour"]
    assert cells(imported.dataset.expression) == {"EGFR": [30, 10], "TP53": [0, 20]}
    again = upload(tmp_path, {"expression.txt": zipped(files)}, **imported.detected.model_dump())
    assert cells(again.dataset.expression) == cells(imported.dataset.expression)


@pytest.mark.parametrize("name", [name for name in LAYOUTS if "/" not in name])
def test_one_file_is_one_sample(tmp_path, name):
    imported = upload(tmp_path, {name.format("S1"): LAYOUTS[name].format(10, 20)}, transform="none")
    assert imported.dataset.expression.to_dict("index") == {"S1": {"EGFR": 10, "TP53": 20}}
    assert noted(imported, "one sample", "one zip")


def test_featurecounts_files_keep_their_own_sample_names(tmp_path):
    text = "# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\t{}\nEGFR\t7\t1\t9\t+\t9\t{}\n"
    files = {"a.txt": text.format("x.bam", 5), "b.txt": text.format("y.bam", 7), "a.summary": "Status\tx\nAssigned\t5"}
    expression = upload(tmp_path, zipped(files), transform="none").dataset.expression
    assert expression.to_dict("index") == {"x.bam": {"EGFR": 5}, "y.bam": {"EGFR": 7}}


def test_files_join_by_gene_and_sample_sheets_by_file(tmp_path):
    files = {
        "a.txt.gz": gzip.compress(b"EGFR\t1\nTP53\t2\n"),
        "b.txt.gz": gzip.compress(b"KRAS\t3\nTP53\t4\nEGFR\t5\n"),
    }
    sheet = "File Name,age\nb.txt.gz,60\na.txt.gz,50\n"
    imported = upload(tmp_path, zipped(files), samples=sheet, transform="none")
    assert cells(imported.dataset.expression) == {"EGFR": [1, 5], "TP53": [2, 4], "KRAS": [None, 3]}
    assert cells(imported.dataset.samples)["age"] == [50, 60]
    assert noted(imported, "'a.txt.gz' lack genes")


@pytest.mark.parametrize(
    ("third", "cause"),
    [("", r"c\.txt\) is empty"), (LAYOUTS["{}/quant.genes.sf"].format(1, 2), "different quantities")],
)
def test_a_faulty_sample_is_not_dropped(tmp_path, third, cause):
    with pytest.raises(UserError, match=cause):
        upload(tmp_path, zipped({"a.txt": HTSEQ.format(1, 2), "b.txt": HTSEQ.format(3, 4), "c.txt": third}))


def test_lists_of_genes_beside_a_matrix_are_not_samples(tmp_path):
    lists = {"a.rnk": "EGFR\t1.5\nTP53\t2\n", "b.rnk": "EGFR\t2.5\nTP53\t1\n"}
    assert cells(upload(tmp_path, zipped(lists | {"expression.tsv": EXPRESSION})).dataset.expression) == VALUES
    with pytest.raises(AmbiguousFileError, match="several files"):
        upload(tmp_path, zipped(lists | {"c.tsv": EXPRESSION}))


def test_a_missing_first_value_is_not_a_header(tmp_path):
    assert cells(upload(tmp_path, HTSEQ.format("NA", 2.5)).dataset.expression) == {"EGFR": [None], "TP53": [2.5]}
