import gc
import os
from pathlib import Path

import pytest

from storage.settings import Settings
from storage.store import Store


def pytest_collection_finish():
    """Otherwise the collector walks every library and test again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture
def store(tmp_path):
    return Store(Settings(home=tmp_path / "home"))


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference outputs, which may not be redistributed."""
    if not os.environ.get("MARKERLAB_SHARED"):
        pytest.skip("MARKERLAB_SHARED does not name the folder of real data")
    return Path(os.environ["MARKERLAB_SHARED"])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("MARKERLAB_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Skipped although everything is at hand: {report.longrepr[-1]}"
    return report
