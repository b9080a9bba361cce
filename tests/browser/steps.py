"""What a user does on any page. For browser tests and benchmarks."""

from playwright.sync_api import expect

_QUIET = """() => new Promise((done) => {
    let calm = 0;
    const look = () => {
        calm = document.querySelector('[data-dash-is-loading], .dash-graph--pending') ? 0 : calm + 1;
        calm > 5 ? done() : setTimeout(look, 30);
    };
    look();
})"""


def settle(page):
    """Wait until no callback is under way and every figure is drawn."""
    page.evaluate(_QUIET)


def open_tab(page, title):
    page.locator(".tabs").get_by_role("link", name=title, exact=True).click()
    expect(page.locator(".tabs [aria-current=page]")).to_have_text(title)
    settle(page)


def choose(page, label, option, block=0):
    page.get_by_label(label, exact=True).and_(page.locator("input")).nth(block).click()
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)
