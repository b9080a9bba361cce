"""The interferon signature's reference figures, through the browser and the command line."""

import json
import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from storage.datasets import save_dataset
from storage.settings import Settings
from storage.store import Store
from tests.browser.steps import choose, open_tab, settle
from tests.real_data import patients
from tests.servers import dashboard, markerlab
from tests.working import work_until_idle


def enter(page, label, entry):
    box = page.get_by_label(label, exact=True).and_(page.locator("input"))
    box.fill(entry)
    box.press("Enter")
    box.blur()
    settle(page)


def launch(page, store):
    page.get_by_role("button", name="Launch").click()
    page.get_by_role("progressbar").wait_for(state="attached")
    work_until_idle(store)


@pytest.mark.slow
def test_a_signature_is_adjusted_split_and_pooled(new_page, start, shared, tmp_path):
    server = start(dashboard(MARKERLAB_WORKERS=0))
    store = Store(Settings(home=server.home))
    save_dataset(store, replace(patients("checkpoint-8-studies"), name="checkpoint"), owner_id=None)
    page = new_page(f"{server.url}/new?method=signature&dataset=checkpoint&time=os_months&options.favourable=high")
    page.get_by_label("Genes", exact=True).fill("IDO1 CXCL10 CXCL9 HLA-DRA STAT1 IFNG")
    choose(page, "Adjust for", "tmb_per_mb")
    page.keyboard.press("Escape")
    enter(page, "Subgroups", "cancer")
    expect(page.locator("#preview")).to_contain_text("adjusted for log(1 + tmb_per_mb), in the 343 of 461 patients")
    page.reload()
    expect(page.locator("#preview")).to_contain_text("split by cancer")
    launch(page, store)

    expect(page.locator(".banner")).to_contain_text(re.compile(r"0\.78 \(0\.70 to 0\.88\).*0\.74 \(.*I² 0%"))
    run_id, cards = page.url.rpartition("/")[2], page.locator("#explorer")
    for tab, text in (("Across studies", "3 of 8"), ("Adjusted", "Lost to gaps"), ("Subgroups", "pancreas")):
        open_tab(page, tab)
        expect(cards).to_contain_text(text)
    expect(cards).not_to_contain_text("Exploratory")

    page.get_by_role("button", name="Apply or challenge").click()
    page.get_by_role("link", name="Adjust, or split into subgroups").click()
    enter(page, "Subgroups", "age >= 65")
    expect(page.locator("#preview")).to_contain_text("< 65, ≥ 65")
    launch(page, store)
    expect(cards).to_contain_text("In an exploratory look")
    settle(page)

    asked = ["--label", "response", "--adjust-for", "tmb_per_mb", "--subgroups", "sex", "--json"]
    (cohort,) = json.loads(markerlab(server.home, "predict", run_id, "checkpoint", *asked).stdout)["cohorts"]
    assert (cohort["verdict"], cohort["effect"]["value"]) == ("inconclusive", pytest.approx(1.30, abs=0.006))
    assert set(cohort["adjusted"]) == {"metric", "value", "low", "high", "p"}
    assert cohort["subgroups"][0]["splits"][0]["exploratory"]
