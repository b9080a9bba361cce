"""The manual's backup and restore, with each container's command run as a plain process."""

import os
import re
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from storage.access import Viewer
from storage.accounts import add_user, authenticate
from storage.settings import Settings
from storage.store import Store
from tests.manual import code_block
from tests.servers import environment, free_port, postgresql, program
from tests.workers.lab import Lab

pytestmark = pytest.mark.slow
PASSWORD = "long enough password"


@contextmanager
def volumes(home):
    """An empty database and data folder, and a way to run a block of the manual on them."""
    home.mkdir()
    with postgresql(port := free_port()) as database:
        path = os.pathsep.join([str(Path(program("initdb")).resolve().parent), os.environ["PATH"]])
        env = environment(PATH=path, PGHOST="127.0.0.1", PGPORT=port, PGPASSWORD="test-password")

        def follow(block):
            commands = re.findall(r"docker compose (?:exec|run) .*?-T \w+ (.*)", code_block("server.md", block))
            assert len(commands) == 2
            for command in commands:
                subprocess.run(command.replace("/data", home.name), shell=True, check=True, cwd=home.parent, env=env)

        yield database.url, follow


def test_a_restored_lab_has_its_people_and_results_and_goes_on_with_its_runs(tmp_path):
    with volumes(tmp_path / "old") as (url, follow), closing(lab := Lab(tmp_path / "old", url)):
        lab.viewer = Viewer(add_user(lab.store, "ann", PASSWORD).id)
        finished = lab.submit()
        lab.work()
        waiting = lab.submit(shards=4)
        follow("pg_dump")
    (tmp_path / "old").rename(tmp_path / "lost")
    with volumes(tmp_path / "new") as (url, follow), closing(lab):
        follow("pg_restore")
        lab.store = Store(Settings(home=tmp_path / "new", database_url=url))
        assert authenticate(lab.store, "ann", PASSWORD).id < add_user(lab.store, "bob", PASSWORD).id
        lab.work()
        lab.assert_undisturbed(finished)
        lab.assert_undisturbed(waiting)
