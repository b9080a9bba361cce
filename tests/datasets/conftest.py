import pytest

from storage.settings import Settings
from storage.store import Store


@pytest.fixture
def store(tmp_path):
    return Store(Settings(home=tmp_path / "home"))
