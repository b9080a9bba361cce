"""What a user does on any page. For browser tests and benchmarks."""

import re
import shutil
from urllib.parse import urljoin

from playwright.sync_api import expect

_QUIET = """() => new Promise((done) => {
    let calm = 0;
    const look = () => {
        calm = document.querySelector('[data-dash-is-loading], .dash-graph--pending, .in-turn.waiting') ? 0 : calm + 1;
        calm > 5 ? done() : setTimeout(look, 30);
    };
    look();
})"""
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


def launch_chromium(playwright):
    flags = ["--disable-background-networking", "--disable-component-update"]
    return playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


def settle(page):
    """Wait until no callback is under way and every figure is drawn."""
    page.evaluate(_QUIET)


def open_tab(page, title):
    page.locator(".tabs").get_by_role("link", name=title, exact=True).click()
    expect(page.locator(".tabs [aria-current=page]")).to_have_text(title)
    settle(page)


def choose(page, label, option, block=0):
    box = page.get_by_label(label, exact=True).and_(page.locator("input")).nth(block)
    box.click()
    if box.is_editable():
        box.fill(option)
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def upload(page, name, files):
    """Fill the form of a new dataset. `files` are paths by role."""
    labels = {"expression": "Expression (required)", "responses": "Drug responses"}
    page.goto(urljoin(page.url, "/datasets/new"))
    for role, path in files.items():
        page.get_by_label(labels.get(role, role.capitalize()), exact=True).set_input_files(path)
    page.get_by_label("Name").fill(name)
    page.wait_for_function("() => !document.querySelector('.zone progress')")


def read_and_save(page):
    page.get_by_role("button", name="Read the files").click()
    page.get_by_role("button", name="Save dataset").click()
    page.wait_for_url(re.compile("/datasets/[0-9a-f]{12}"))
    page.locator(".cards").wait_for()
