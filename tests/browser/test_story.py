"""The main job in a real browser, on simulated data: upload, launch, explore, share."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.steps import choose, open_tab, read_and_save, settle, upload
from tests.real_data import gdsc_files, patient_files
from tests.servers import dashboard


@pytest.fixture(scope="module")
def server():
    with dashboard() as running:
        yield running


def card(page, title):
    return page.locator(".card").filter(has=page.get_by_role("heading", name=re.compile(title))).first


@pytest.mark.slow
def test_from_the_first_click_to_a_shared_page(server, new_page, tmp_path):
    page = new_page(server.url)
    page.get_by_role("button", name="Run the worked example").click()
    expect(page.locator(".progress")).to_be_visible()
    expect(page.locator(".banner .badge").first).to_have_text("Supported")
    expect(page.locator(".page-title")).to_contain_text("Simulated data")
    for title in ("Kaplan-Meier", "ROC"):
        expect(card(page, title).locator(".main-svg").first).to_be_visible()
    with page.expect_download() as picture:
        card(page, "Kaplan-Meier").get_by_role("button", name="SVG").click()
    assert "Simulated data" in picture.value.path().read_text()

    for tab in page.locator(".tabs a").all_inner_texts():
        open_tab(page, tab)
        assert page.locator(".cards .card").count() > 0
        expect(page.locator(".in-turn:not(:has(.main-svg, .ag-row))")).to_have_count(0)  # also below the fold

    open_tab(page, "Cohorts")
    page.get_by_role("slider").first.press("ArrowRight")
    expect(page.locator(".cards .badge", has_text="Exploratory").first).to_be_visible()

    open_tab(page, "Signature")
    link = page.locator(".ag-cell.opens").nth(2)
    gene = link.inner_text()
    link.click()
    expect(page).to_have_url(re.compile(f"gene={gene}"))
    page.reload()
    expect(page.locator(".tabs [aria-current=page]")).to_have_text("Genes")
    expect(page.locator(".cards .main-svg", has_text=gene).first).to_be_visible()

    page.get_by_role("button", name="Share").click()
    page.get_by_role("button", name="Create link").click()
    address = page.get_by_label("Share link").input_value()
    colleague = new_page(address)
    expect(colleague.locator(".banner .badge").first).to_have_text("Supported")
    expect(colleague.get_by_role("button", name="Share")).to_have_count(0)
    open_tab(colleague, "Splits")
    expect(colleague.locator(".main-svg").first).to_be_visible()
    with colleague.expect_download() as report:
        colleague.get_by_role("button", name="Download report").click()
    report.value.save_as(tmp_path / "report.html")
    offline = new_page((tmp_path / "report.html").as_uri())
    offline.wait_for_selector("body[data-drawn]")
    assert offline.locator(".js-plotly-plot").count() > 15
    assert "Click " not in offline.locator("main").inner_text()

    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_label("Share link")).to_have_count(0)
    colleague.reload()
    expect(colleague.get_by_text("was revoked")).to_be_visible()


@pytest.mark.slow
def test_the_form_checks_launches_cancels_and_compares(server, new_page):
    page = new_page(server.url)
    page.get_by_role("button", name="Simulated example: Ridge baseline").click()
    expect(page.locator(".banner")).to_be_visible()

    page.get_by_role("link", name="New run").click()
    choose(page, "Dataset", "Simulated cell lines")
    choose(page, "Drug response", "Examplinib")
    choose(page, "Dataset", "Simulated trial", block=1)
    expect(page.locator("#preview")).to_contain_text("Simulated trial (Examplinib): 120 samples")
    page.get_by_role("button", name="Quick look").click()
    settle(page)
    page.get_by_label("Random seed").fill("-1")
    page.get_by_label("Name", exact=True).fill("<b>x</b> =1+1")
    expect(page.locator(".mantine-InputWrapper-error")).to_have_text("Random seed must be at least 0.")
    page.get_by_label("Random seed").fill("2")
    page.get_by_role("button", name="Launch").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("<b>x</b> =1+1")
    expect(page.locator(".banner")).to_be_visible()

    page.get_by_role("button", name="Apply or challenge").click()
    page.get_by_role("link", name=re.compile("Controls")).click()
    expect(page.locator("#preview")).to_contain_text("Expected time")
    page.get_by_role("button", name="Launch").click()
    expect(page.locator(".tabs [aria-current=page]")).to_have_text("Controls")
    expect(page.locator(".scorecard")).to_contain_text("random")

    page.get_by_role("link", name="Run again with changes").click()
    page.get_by_label("Ridge dual filter").check()
    expect(page.get_by_role("button", name=re.compile("20 million"))).to_be_visible()
    page.get_by_role("button", name="Launch").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("This run was cancelled")).to_be_visible()

    page.get_by_role("link", name="Runs", exact=True).click()
    page.get_by_label("Search runs").fill("cancelled")
    expect(page.locator(".ag-row a")).to_have_count(1)
    page.get_by_label("Search runs").fill("supported")
    expect(page.locator(".ag-row a").first).to_contain_text("<b>x</b>")
    for row in (0, 1):
        page.locator(f".ag-row[row-index='{row}'] .ag-selection-checkbox input").check()
    settle(page)
    page.get_by_role("button", name="Compare ticked runs").click()
    expect(page.locator(".main-svg", has_text="<b>x</b>").first).to_be_visible()


@pytest.mark.slow
@pytest.mark.usefixtures("shared")
def test_from_gdsc_and_battle_files_to_a_result_that_outlives_them(new_page, start):
    server = start(dashboard())
    page = new_page(server.url)
    for name, files in [("GDSC", gdsc_files()), ("BATTLE", patient_files())]:
        upload(page, name, files)
        read_and_save(page)
    trial = page.url
    page.get_by_role("link", name="New run", exact=True).first.click()
    choose(page, "Dataset", "GDSC")
    choose(page, "Drug response", "Erlotinib")
    choose(page, "Dataset", "BATTLE", block=1)
    expect(page.locator("#preview")).to_contain_text("BATTLE (erlotinib): 25 samples")
    page.get_by_role("button", name="Quick look").click()
    settle(page)
    page.get_by_role("button", name="Launch").click()
    expect(page.locator(".banner")).to_contain_text("25 patients")
    result = page.url

    page.goto(trial)
    page.get_by_role("button", name="Rename or delete").click()
    page.get_by_text("Delete", exact=True).click()
    page.get_by_role("button", name="Delete for good").click()
    page.wait_for_url("**/datasets")
    page.goto(result)
    for tab in ("Splits", "Consensus", "Genes", "Cohorts"):
        open_tab(page, tab)
        expect(page.locator(".cards .main-svg").first).to_be_visible()
