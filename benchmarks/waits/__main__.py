"""Print a table of the waits on one workload. The first method's run is the one that is applied and exported."""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from playwright.sync_api import sync_playwright

from analysis.registry import MODELS
from benchmarks.timing import print_table
from benchmarks.waits import browser, command_line
from benchmarks.waits.workloads import WORKLOADS
from storage.schema import Job
from storage.settings import Settings
from storage.store import Store
from tests.browser.steps import launch_chromium


def copy_run(home: Path, run_id: str, count: int) -> None:
    """Lists read only the records, so these stand for stored runs."""
    with Store(Settings(home=home)).session() as session:
        run = session.get_one(Job, run_id)
        columns = {column.key: getattr(run, column.key) for column in Job.__table__.columns if column.key != "id"}
        session.add_all(Job(**columns) for _ in range(count))


def measure(name: str, methods: Sequence[str], scratch: Path) -> Iterator[tuple[str, str, str]]:
    work, home, runs = WORKLOADS[name](scratch), scratch / "home", {}
    yield from (("Command line", *row) for row in command_line.waits(work, methods, home, runs))
    copy_run(home, runs[methods[0]], work.stored_runs)
    with sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(60_000 if name != "large" else 1000 * command_line.HOUR)
        yield from (("Browser", *row) for row in browser.waits(page, work, home, runs))
        if name == "small":
            yield "Browser", "Worked example on a new install", browser.first_example(page, scratch)


if __name__ == "__main__":
    workload, *chosen = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        ridge_first = sorted(MODELS, key=lambda method: method != "ridge")
        print_table(["Where", "Wait", workload], measure(workload, chosen or ridge_first, Path(folder)))
