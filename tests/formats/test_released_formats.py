"""What users stored with a released version opens, whole, in every later one."""

import json
import tarfile
from pathlib import Path

import pytest

from pages.run_view import RunView
from storage.accounts import authenticate, operator
from storage.migrate import FORMAT
from storage.runs import list_runs
from storage.settings import Settings
from storage.store import Store
from tests.formats.contents import PASSWORD, contents


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_folder_of_each_format_opens_whole(number, tmp_path):
    with tarfile.open(Path(__file__).with_name(f"format-{number}.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    store = Store(Settings(home=tmp_path / "home"))
    assert contents(store) == json.loads((tmp_path / "contents.json").read_text())
    assert authenticate(store, "owner", PASSWORD).is_admin
    for run in list_runs(store, operator(store)):
        for title, cards in RunView(store, run, shows_names=False).tabs().items():
            assert list(cards({})), (run.method, title)
