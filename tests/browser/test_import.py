"""Upload, preview, correct, save and explore, in a real browser, on simulated data."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from knowledge.examples import simulate_trial
from tests.browser.steps import choose, open_tab
from tests.servers import dashboard

DROP = """([name, text]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], name));
    return transfer;
}"""


@pytest.mark.slow
def test_from_files_to_a_dataset_page(new_page, start, tmp_path):
    trial = simulate_trial(patients=40)
    expression = trial.expression.clip(lower=0).rename(columns={trial.expression.columns[0]: "<b>x</b>"})
    expression.T.to_csv(file := tmp_path / "expression.csv.gz", index_label="gene")
    samples = trial.samples.assign(pfs_event=trial.samples["pfs_event"] + 1).to_csv(index_label="sample")
    server = start(dashboard(MARKERLAB_WORKERS=1))
    page = new_page(f"{server.url}/datasets")
    page.get_by_role("link", name="Add a dataset").click()
    with page.expect_file_chooser() as chooser:
        page.get_by_label("Expression (required)").press("Enter")
    chooser.value.set_files(file)
    dropped = page.evaluate_handle(DROP, ["<b>x</b>.csv", samples])
    page.get_by_label("Samples", exact=True).dispatch_event("drop", {"dataTransfer": dropped})
    expect(page.locator(".zone li")).to_have_text([re.compile(r"csv\.gz\d+ kB"), re.compile(r"<b>x</b>\.csv\d+ kB")])
    page.get_by_label("Name").fill("<b>x</b>")
    page.get_by_role("button", name="Read the files").click()

    expect(page.locator(".page-title")).to_contain_text("40 samples · 2,000 genes")
    page.get_by_label(re.compile("pfs_event")).first.click()
    page.get_by_role("option", name=re.compile("^2")).click()
    page.get_by_text("Correct the detected layout").click()
    choose(page, "Transform", "log2(value + 1)")
    page.get_by_role("button", name="Read the files again").click()
    expect(page.locator("#explorer")).to_contain_text("log2(")
    expect(page.locator(".asking")).to_have_count(0)
    page.get_by_role("button", name="Save dataset").click()

    expect(page).to_have_url(re.compile("/datasets/[0-9a-f]{12}"))
    expect(page.get_by_role("heading", level=1)).to_have_text("<b>x</b>")
    open_tab(page, "Survival")
    expect(page.get_by_text("Number at risk")).to_be_visible()
    page.get_by_placeholder("Look up a gene").fill("<b")
    expect(page.get_by_role("option", name="<b>x</b>")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator(".xtitle").first).to_have_text("<b>x</b> expression")
    page.get_by_role("button", name="Download", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="expression.tsv").click()
    saved = pd.read_csv(download.value.path(), sep="\t", index_col=0).T
    np.testing.assert_allclose(saved[expression.columns], np.log2(expression + 1))
    page.keyboard.press("Escape")

    page.get_by_role("button", name="Rename or delete").click()
    page.get_by_text("Delete", exact=True).click()
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_text("No datasets yet")).to_be_visible()
