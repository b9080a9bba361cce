"""docker-compose.yml without a Docker engine: Compose reads it, and its commands start as plain processes."""

import json
import os
import re
import shutil
import subprocess
import sys
import urllib.request
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from tests.servers import environment, free_port, markerlab, postgresql, program, started, wait_for

pytestmark = pytest.mark.slow
FILE = Path(__file__).parents[2] / "docker-compose.yml"
DOTENV = {
    "POSTGRES_PASSWORD": "for-postgres",
    "REDIS_PASSWORD": "for-redis",
    "MARKERLAB_PUBLIC_URL": "https://markerlab.example.org",
}


def compose_config(folder, variables):
    plugin = (
        shutil.which("docker") and not subprocess.run(["docker", "compose", "version"], capture_output=True).returncode
    )
    command = ["docker", "compose"] if plugin else [program("docker-compose")]
    shutil.copy(FILE, folder)  # away from any real .env
    (folder / ".env").write_text("".join(f"{key}={value}\n" for key, value in variables.items()))
    bare = {key: os.environ[key] for key in ("PATH", "HOME")}
    return subprocess.run([*command, "config"], cwd=folder, env=bare, capture_output=True, text=True)


@pytest.fixture
def services(tmp_path):
    ended = compose_config(tmp_path, DOTENV)
    assert ended.returncode == 0, ended.stderr
    return yaml.safe_load(ended.stdout)["services"]


@pytest.mark.parametrize("password", ["POSTGRES_PASSWORD", "REDIS_PASSWORD"])
def test_there_is_no_default_password(tmp_path, password):
    ended = compose_config(tmp_path, {key: value for key, value in DOTENV.items() if key != password})
    assert ended.returncode != 0
    assert f"set {password} in .env" in ended.stderr


def test_only_the_web_port_is_published_and_every_service_is_checked(services):
    assert [name for name, service in services.items() if "ports" in service] == ["web"]
    assert sorted(name for name in services if "healthcheck" in services[name]) == [
        "postgres",
        "redis",
        "web",
        "worker",
    ]


def test_its_commands_give_the_result_that_one_embedded_worker_gives(services, tmp_path):
    database, broker, web = free_port(), free_port(), free_port()
    # Only addresses change: what a container has to itself becomes a free loopback port or a temporary folder.
    moves = {
        "postgres:5432": "127.0.0.1:5432",
        "redis:6379": "127.0.0.1:6379",
        "0.0.0.0": "127.0.0.1",
        '"/data"': json.dumps(str(tmp_path / "data")),
    }
    text = json.dumps(services)
    for old, new in moves.items():
        text = text.replace(old, new)
    ports = {"5432": database, "6379": broker, "8050": web}
    services = json.loads(re.sub(r'(?<=[:" ])(5432|6379|8050)(?=[/" ])', lambda found: str(ports[found[0]]), text))
    path = os.pathsep.join([str(Path(sys.executable).parent), str(Path(program("initdb")).parent), os.environ["PATH"]])

    def variables(name):
        return environment(**{key: value or "" for key, value in services[name]["environment"].items()}, PATH=path)

    def is_healthy(name):
        form, *command = services[name]["healthcheck"]["test"]
        return not subprocess.run(
            command, shell=form == "CMD-SHELL", env=variables(name), capture_output=True
        ).returncode

    program("redis-server")
    with ExitStack() as stack:
        given = services["postgres"]["environment"]
        stack.enter_context(postgresql(database, given["POSTGRES_USER"], given["POSTGRES_PASSWORD"]))
        stack.enter_context(started(services["redis"]["command"], variables("redis"), cwd=tmp_path))
        wait_for(lambda: is_healthy("postgres") and is_healthy("redis"))
        assert not is_healthy("worker")
        assert not is_healthy("web")
        running = [
            stack.enter_context(started(services[name]["command"], variables(name), cwd=tmp_path))
            for name in ("web", "worker", "worker")
        ]
        for each in running:
            each.wait_for(lambda each=each: "Markerlab is at" in each.log() or "Starting 2 workers" in each.log())
        assert is_healthy("web")
        assert is_healthy("worker")
        with urllib.request.urlopen(f"http://127.0.0.1:{web}/health") as response:
            assert json.load(response)["workers"] == 4
        on_server = result_of_example(tmp_path / "data", variables("web"))
        assert sum(": done" in each.log() for each in running[1:]) == 1
    assert on_server == result_of_example(tmp_path / "embedded", {"MARKERLAB_WORKERS": 1})


def result_of_example(home, variables):
    ended = markerlab(home, "example", "plsr", "--json", **variables)
    assert ended.returncode == 0, ended.stderr
    folder = home / "results" / json.loads(ended.stdout)["id"]
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert {"predictions.parquet", "model.markerlab", "summary.json"} < set(files)
    return files
