"""Time a given signature in a browser, from pasting its genes to the forest of the real checkpoint studies."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.waits.command_line import import_files
from tests.browser.steps import choose, launch_chromium, open_tab
from tests.real_data import patient_files
from tests.servers import dashboard

GENES = "IDO1 CXCL10 CXCL9 HLA-DRA STAT1 IFNG"
DATASET = "Checkpoint blockade"


@contextmanager
def checkpoint_dashboard() -> Iterator[str]:
    """Serve a new data folder that holds the checkpoint studies, and give its address."""
    with tempfile.TemporaryDirectory() as scratch:
        import_files(Path(scratch), DATASET, patient_files("checkpoint-8-studies"))
        with dashboard(Path(scratch)) as server:
            yield server.url


def paste_to_forest(page: Page, url: str) -> float:
    """Return the seconds from the paste until the forest is drawn."""
    page.goto(f"{url}/new?method=signature")
    choose(page, "Dataset", DATASET)
    choose(page, "Expected to do well", "A high score")
    start = time.perf_counter()
    page.get_by_label("Genes", exact=True).fill(GENES)
    page.get_by_role("button", name="Launch").click()
    open_tab(page, "Across studies")
    expect(page.locator(".cards .main-svg").first).to_be_visible()
    return time.perf_counter() - start


if __name__ == "__main__":
    with checkpoint_dashboard() as address, sync_playwright() as playwright:
        tab = launch_chromium(playwright).new_page(viewport={"width": 1280, "height": 900})
        print(", ".join(f"{paste_to_forest(tab, address):.2f} s" for _ in range(4)), "(the first on a new server)")
