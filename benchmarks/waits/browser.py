"""The waits in a browser."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.timing import duration
from benchmarks.waits.workloads import Workload
from tests.browser.steps import choose, read_and_save, settle, upload
from tests.dash_calls import CALLBACK_ROUTE
from tests.servers import dashboard

# True once `selector` is there, no callback is under way, and all is drawn: or, with `inView`, all that is in view.
_DRAWN = """([selector, inView]) => document.querySelector(selector)
    && !document.querySelector('[data-dash-is-loading]')
    && [...document.querySelectorAll('.dash-graph, .in-turn')].every((box) =>
        (inView && box.getBoundingClientRect().top > innerHeight) || box.querySelector('.main-svg, .ag-header'))"""


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def until_drawn(page: Page, action: Callable[[], object], selector: str) -> str:
    seconds = timed(lambda: (action(), page.wait_for_function(_DRAWN, arg=[selector, False])))
    settle(page)
    return duration(seconds)


def press(page: Page, role: str, name: str) -> Callable[[], object]:
    """A click without Playwright's own checks, which take longer than some pages do."""
    return partial(page.get_by_role(role, name=name, exact=True).first.element_handle().dispatch_event, "click")


def visit(page: Page, path: str) -> Callable[[], object]:
    return partial(page.evaluate, "(href) => dash_clientside.set_props('url', {href})", path)


def tabs(page: Page) -> str:
    """In view: the median and the slowest. Whole: the slowest. The largest response."""
    seconds, whole, sizes = {}, [], []
    for title in page.locator(".tabs a").all_inner_texts()[1:]:
        link, opened = (
            page.locator(f'.tabs a[data-tab="{title}"]').element_handle(),
            f'[data-tab="{title}"][aria-current=page]',
        )
        with page.expect_response(lambda response: CALLBACK_ROUTE in response.url) as answer:
            start = time.perf_counter()
            link.dispatch_event("click")
            page.wait_for_function(_DRAWN, arg=[opened, True])
            seconds[title] = time.perf_counter() - start
            page.wait_for_function(_DRAWN, arg=[opened, False])
            whole.append(time.perf_counter() - start)
        settle(page)
        sizes.append(len(answer.value.body()))
    slowest, middle = max(seconds, key=seconds.get), sorted(seconds.values())[len(seconds) // 2]
    in_view = f"{duration(middle)} / {duration(seconds[slowest])} ({slowest})"
    return f"{in_view} / {duration(max(whole))} / {max(sizes) / 1e6:.2f} MB"


def until_downloaded(page: Page, button: str) -> str:
    click, start = press(page, "button", button), time.perf_counter()
    with page.expect_download():
        click()
    return duration(time.perf_counter() - start)


def waits(page: Page, work: Workload, home: Path, runs: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Yield each wait's name and time. `runs` has the id of each method's run."""

    def opening(path: str, selector: str) -> str:
        return until_drawn(page, visit(page, path), selector)

    start = time.perf_counter()
    with dashboard(home) as server:
        until_drawn(page, partial(page.goto, server.url), ".hero")
        yield "From the command to the first page", duration(time.perf_counter() - start)
        time.sleep(8)  # a reader's pause, in which the workers finish starting
        yield "List of runs", opening("/runs", ".ag-row")
        for name in ("panel", "trial"):
            yield f"Upload the {name}", duration(timed(partial(upload, page, f"{name} again", work.files[name])))
            yield f"Preview, save and open the {name}", duration(timed(partial(read_and_save, page)))
            settle(page)
            yield f"The {name}: tabs", tabs(page)
        yield "Planner", opening("/planner", ".cards")
        yield "Empty form", opening("/new", "#preview p")
        for method, run_id in runs.items():
            yield f"`{method}`: filled form, checked", opening(f"/runs/{run_id}/again", "#preview .stats")
            yield f"`{method}`: result page", opening(f"/runs/{run_id}", ".banner")
            yield f"`{method}`: tabs", tabs(page)
        if len(models := [run_id for method, run_id in runs.items() if method != "screen"]) > 1:
            yield "Comparison of all", opening("/compare/" + "-".join(models), ".spaced")
        method, first = next(iter(runs.items()))
        opening(f"/runs/{first}/again", "#preview .stats")
        yield f"Launch `{method}` until its result", until_drawn(page, press(page, "button", "Launch"), ".banner")
        opening(f"/runs/{first}/add/apply", "#preview p")
        choose(page, "Dataset", "trial")
        finished = "main:has(.tabs .group):not(:has(.progress))"
        yield "Apply until its result", until_drawn(page, press(page, "button", "Launch"), finished)
        for button in ("Report", "Locked formula"):
            page.reload()
            page.get_by_role("button", name="Download", exact=True).click()
            settle(page)
            yield f"Download the {button.lower()}", until_downloaded(page, button)
        yield "Manuscript page", opening(f"/runs/{first}/manuscript", ".pack")
        yield "Download the manuscript pack", until_downloaded(page, "Download the pack")


def first_example(page: Page, scratch: Path) -> str:
    with dashboard(NUMBA_CACHE_DIR=scratch / "no-kernels") as server:
        until_drawn(page, partial(page.goto, server.url), ".hero")
        return until_drawn(page, press(page, "button", "Run the worked example"), ".banner")
