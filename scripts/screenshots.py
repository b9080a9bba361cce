"""Follow docs/tutorial.md in Chromium on a new data folder, and renew its pictures: python -m scripts.screenshots"""

import os
import tempfile
from pathlib import Path

from playwright.sync_api import FloatRect, Page, expect, sync_playwright

from benchmarks.paste_to_forest import DATASET, GENES, checkpoint_dashboard
from tests.browser.steps import choose, launch_chromium, open_tab, read_and_save, settle, upload
from tests.servers import dashboard

IMAGES = Path(__file__).parent.parent / "docs" / "images"
SECOND_CARD = ".cards > :nth-child(2)"


def picture(page: Page, name: str, first: str = "body", last: str = "main") -> None:
    """Save the page from the top of one element to the bottom of another, so that no card is cut."""
    page.mouse.move(0, 0)
    settle(page)
    top = page.locator(first).first.evaluate("(node) => (scrollTo(0, 0), node.getBoundingClientRect().top)")
    bottom = page.locator(last).first.evaluate("(node) => node.getBoundingClientRect().bottom")
    clip: FloatRect = {"x": 0, "y": top, "width": 1280, "height": bottom - top + 8}
    page.screenshot(path=IMAGES / f"{name}.png", full_page=True, clip=clip)


def press(page: Page, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).or_(page.get_by_role("link", name=name, exact=True)).first.click()
    settle(page)


def downloaded(page: Page, name: str, folder: Path) -> Path:
    """Choose `name` in the page's Download dialog, and return the saved file."""
    press(page, "Download")
    with page.expect_download() as download:
        press(page, name)
    download.value.save_as(path := folder / download.value.suggested_filename)
    page.keyboard.press("Escape")
    return path


def read_the_example(page: Page) -> None:
    """Steps 1 to 3."""
    expect(page.locator(".hero")).to_be_visible()
    picture(page, "home")
    press(page, "Run the worked example")
    expect(page.locator(".cards .main-svg").first).to_be_visible()
    for words in ("Held out", "As published"):
        expect(page.locator(".banner")).to_contain_text(words)
    picture(page, "answer", last=SECOND_CARD)
    open_tab(page, "Splits")
    picture(page, "splits", first=".tabs", last=SECOND_CARD)
    open_tab(page, "Consensus")
    open_tab(page, "Pathways")
    for planted in ("Signaling by EGFR", "Glutathione conjugation"):
        expect(page.locator(".cards")).to_contain_text(planted)
    open_tab(page, "Signature")
    page.locator(".ag-cell.opens").first.click()
    expect(page.locator(".tabs [aria-current=page]")).to_have_text("Genes")
    page.go_back()
    expect(page.locator(".tabs [aria-current=page]")).to_have_text("Signature")


def launch_and_challenge(page: Page) -> None:
    """Steps 4 and 5."""
    example = page.url
    press(page, "New run")
    choose(page, "Dataset", "Simulated cell lines")
    choose(page, "Drug response", "Mockitaxel")
    choose(page, "Dataset", "Simulated trial", block=1)
    picture(page, "form")
    press(page, "Launch")
    expect(page.locator(".banner .badge").first).to_have_text("Supported")
    press(page, "Compare the arms")
    expect(page.locator(".scorecard")).to_contain_text("merely prognostic")
    open_tab(page, "Drug specificity")
    picture(page, "specificity", first=".scorecard", last=SECOND_CARD)

    page.goto(example)
    for button, question in (
        ("Compare the arms", "Predictive or prognostic"),
        ("Run the controls", "Against controls"),
    ):
        press(page, button)
        expect(page.locator(".scorecard tr", has_text=question).locator(".badge")).to_have_text("Supported")

    press(page, "Runs")
    for row in (0, 1):
        page.locator(f".ag-row[row-index='{row}'] .ag-selection-checkbox input").check()
    settle(page)
    press(page, "Compare ticked runs")
    expect(page.locator(".cards .main-svg").first).to_be_visible()
    page.goto(example)


def send_and_bring(page: Page, folder: Path) -> None:
    """Steps 6 and 7. The simulated trial's own tables stand for the reader's files."""
    press(page, "Share")
    press(page, "Create link")
    expect(page.get_by_label("Share link")).to_be_visible()
    page.keyboard.press("Escape")
    assert downloaded(page, "Report", folder).suffix == ".html"

    press(page, "Datasets")
    press(page, "Simulated trial")
    files = {role: downloaded(page, f"{role}.tsv", folder) for role in ("expression", "samples")}
    press(page, "Datasets")
    press(page, "Add a dataset")
    upload(page, "My trial", files)
    read_and_save(page)


def show_interferon(page: Page, address: str) -> None:
    """The README's result on real patients."""
    page.goto(f"{address}/new?method=signature")
    page.get_by_label("Genes", exact=True).fill(GENES)
    choose(page, "Expected to do well", "A high score")
    choose(page, "Dataset", DATASET)
    choose(page, "Survival time", "os_months")
    choose(page, "Adjust for", "tmb_per_mb")
    page.keyboard.press("Escape")
    press(page, "Launch")
    expect(page.locator(".banner")).to_contain_text("0.78 (")
    open_tab(page, "Across studies")
    picture(page, "interferon", last=".cards > :first-child")


if __name__ == "__main__":
    expect.set_options(timeout=300_000)
    with dashboard() as server, sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        tab = launch_chromium(playwright).new_page(viewport={"width": 1280, "height": 900})
        tab.set_default_timeout(300_000)
        tab.goto(server.url)
        read_the_example(tab)
        launch_and_challenge(tab)
        send_and_bring(tab, Path(scratch))
        if os.environ.get("MARKERLAB_SHARED"):
            with checkpoint_dashboard() as address:
                show_interferon(tab, address)
