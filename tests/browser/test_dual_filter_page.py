"""The dual filter's own controls in a real browser, on simulated data."""

import json
import re

import pytest
import tomli_w
from playwright.sync_api import expect

from storage.datasets import save_dataset
from storage.settings import Settings
from storage.store import Store
from tests.browser.steps import open_tab
from tests.examples import small_inputs
from tests.servers import dashboard, markerlab


@pytest.mark.slow
def test_a_meta_cluster_opens_and_moved_thresholds_continue(new_page, start, tmp_path):
    inputs = small_inputs("dual-filter", models=5000, min_range=0.5, permutations=99, repeats=1, forest_seeds=2)
    home, spec = tmp_path / "home", tmp_path / "spec.toml"
    store = Store(Settings(home=home))
    for dataset in inputs.datasets.values():
        save_dataset(store, dataset, owner_id=None)
    store.engine.dispose()
    spec.write_text(tomli_w.dumps(inputs.spec.model_dump(exclude_defaults=True)))
    server = start(dashboard(home))
    run = json.loads(markerlab(home, "run", spec, "--json").stdout)
    page = new_page(f"{server.url}/runs/{run['id']}")

    open_tab(page, "Pathways")
    block = page.locator(".bartext", has_text=re.compile("^3$")).first
    block.scroll_into_view_if_needed()
    block.click(force=True, delay=50)
    expect(page).to_have_url(re.compile("cluster=3"))
    expect(page.get_by_label("Meta-cluster or pathway").first).to_have_value(re.compile("^3: "))

    open_tab(page, "Filter")
    open_tab(page, "Ensemble")  # a grid with text where the last tab's grid had numbers
    expect(page.locator(".card", has_text="Pathways of the differing genes")).to_contain_text("sensitive lines")

    open_tab(page, "Filter")
    page.get_by_role("slider", name="Most models to accept").press("ArrowLeft")
    page.get_by_role("button", name="Continue with these").click()
    expect(page.locator(".banner .badge", has_text="Exploratory")).to_be_visible()
    expect(page.locator(".banner")).to_contain_text("It reuses that search")
