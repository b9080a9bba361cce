"""From an inconclusive run to a plan, a sample's page, a gene panel and its formula, in a real browser."""

import re

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

from tests.browser.steps import choose, open_tab, settle
from tests.science_data import cell_lines, trial, with_columns
from tests.servers import dashboard
from tests.services.stored_runs import RIDGE, store_with, stored_run


@pytest.mark.slow
def test_from_an_inconclusive_run_to_a_plan_a_sample_and_a_panel(new_page, start, tmp_path):
    store = store_with(tmp_path / "home", cell_lines(), with_columns(trial(), months=trial(seed=2).samples["months"]))
    run = stored_run(store, **RIDGE)
    assert run.outcome["verdict"] == "inconclusive"  # the times are other patients'
    store.engine.dispose()
    server = start(dashboard(tmp_path / "home", MARKERLAB_WORKERS=1))
    page = new_page(f"{server.url}/runs/{run.id}")

    def click_cell(text):
        page.get_by_role("gridcell", name=text, exact=True).click()
        settle(page)

    expect(page.get_by_role("gridcell", name="Strong")).to_be_visible()
    click_cell("Strong")
    expect(page.get_by_text("starts from a strong effect")).to_be_visible()
    page.get_by_role("slider", name="Power wanted").press("ArrowRight")
    expect(page.get_by_text("Patients for 81% power")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Patients for 81% power")).to_be_visible()
    settle(page)

    open_tab(page, "One sample")
    choose(page, "Sample", "S7")
    expect(page.get_by_role("heading", name="Genes that drive S7")).to_be_visible()
    settle(page)

    open_tab(page, "Assay")
    choose(page, "Size", "10 genes")
    page.get_by_role("button", name="Make a panel of 10 genes").click()
    expect(page.get_by_role("heading", name=re.compile("panel of 10 genes$"))).to_be_visible()
    page.get_by_role("button", name="Download", exact=True).click(timeout=180_000)
    with page.expect_download() as download:
        page.get_by_role("button", name="Locked formula").click()
    download.value.save_as(tmp_path / "formula.xlsx")
    assert load_workbook(tmp_path / "formula.xlsx")["Scale 1"].max_row == 9 + 10

    page.goto(f"{server.url}/planner")
    choose(page, "Outcome", "Response")
    expect(page.get_by_role("columnheader", name="Responses")).to_be_visible()
