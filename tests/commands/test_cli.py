import io
import json
import os
import shlex
import socket
import subprocess
import sys
import urllib.request
from types import SimpleNamespace

import pandas as pd
import pytest
from cheroot.server import KnownLengthRFile

import cli
from commands.run_output import print_run
from commands.serve import _draining
from knowledge.examples import simulate_panel, simulate_trial
from storage.accounts import add_user, authenticate
from storage.jobs import live_workers, reload
from tests.servers import dashboard, free_port, markerlab
from tests.uploads import EXPRESSION
from workers import environment

COHORT_KEYS = [
    "n",
    "n_sensitive",
    "spearman",
    "auc",
    "hazard_ratio",
    "logrank_p",
    "verdict",
    "events",
    "concordance",
    "effect",
    "adjusted",
]


@pytest.fixture
def call(lab, monkeypatch, capsys, tmp_path):
    """The command in this process. Gives its exit code, output and messages."""
    for name in [name for name in os.environ if name.startswith("MARKERLAB_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("MARKERLAB_HOME", str(lab.store.home))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("commands.root.start_logging", lambda _: None)
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            cli.main([str(argument) for argument in arguments])
        except SystemExit as stop:
            return stop.code, *capsys.readouterr()
        return 0, *capsys.readouterr()

    return run


def write_files(folder, dataset):
    folder.mkdir()
    tables = {"expression": dataset.expression.T, "samples": dataset.samples, "responses": dataset.responses}
    arguments = []
    for role, table in tables.items():
        if table.size:
            table.rename_axis("gene" if role == "expression" else "sample").to_csv(folder / f"{role}.tsv", sep="\t")
            arguments += [f"--{role}", folder / f"{role}.tsv"]
    return arguments


def test_help_loads_no_heavy_library():
    code = "import cli, sys; print(*{'pandas', 'numpy', 'pydantic', 'sqlalchemy', 'celery', 'dash'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


@pytest.mark.parametrize(("module", "library"), [("services.specs", "pandas"), ("services.export", "dash")])
def test_a_command_does_not_wait_for_a_library_that_it_may_not_need(module, library):
    code = f"import {module}, sys; print({library!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b"False"


def test_home_may_come_before_or_after_the_command(call, tmp_path):
    assert "panel: 2 genes" in call("list")[1]
    assert "Nothing is stored" in call("--home", "other", "list")[1]
    assert "Nothing is stored" in call("list", "--home", "other")[1]
    assert call("user", "list", "--home", "third")[0] == 0
    assert (tmp_path / "third" / "format").exists()


def test_a_dataset_is_imported_listed_and_exported(call, tmp_path):
    dataset = simulate_panel(genes=400, lines=20, drugs=2)
    files = write_files(tmp_path / "in", dataset)
    code, out, _ = call("import", "lines", *files, "--transform", "none", "--set", "collapse=iqr", "--json")
    document = json.loads(out)
    assert isinstance(document.pop("notes"), list)
    assert (code, document) == (0, {"name": "lines", "genes": 400, "samples": 20, "responses": 2})
    assert json.loads(call("list", "--json")[1])["datasets"][0]["name"] == "lines"
    assert call("export", "lines", "out/deep")[0] == 0
    exported = pd.read_csv("out/deep/expression.tsv", sep="\t", index_col=0)
    assert exported.loc[dataset.expression.columns].to_numpy() == pytest.approx(dataset.expression.T.to_numpy())
    assert {"samples.tsv", "responses.tsv"} < {path.name for path in (tmp_path / "out/deep").iterdir()}


def test_gene_sets_and_networks_are_imported(call, tmp_path):
    (tmp_path / "sets.gmt").write_text("one\t\tEGFR\tKRAS\tBRAF\ntwo\t\tTP53\tMDM2\tATM\n")
    (tmp_path / "edges.tsv").write_text("source\ttarget\nEGFR\tKRAS\nKRAS\tBRAF\nTP53\tMDM2\n")
    assert call("import-gene-sets", "mine", "sets.gmt")[1] == "Imported 'mine': 2 gene sets.\n"
    assert call("import-network", "mine", "edges.tsv")[1] == "Imported 'mine': 3 interactions.\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run missing.toml", "'missing.toml' does not exist"),
        ("run broken.toml", "broken.toml is not valid TOML"),
        ("run misspelt.toml", "Error in train.respons: There is no setting called 'respons'. Did you mean 'response'?"),
        ("frobnicate", "No such command"),
        ("import x", "Missing option '--expression'"),
        ("import panel --expression broken.toml", "You already have one called 'panel'"),
        (
            "import x --expression broken.toml --transform log3",
            "Transform must be 'none', 'log2', 'log2_cpm' or 'logged_counts'.",
        ),
        ("import x --expression broken.toml --set parts", "--set takes a name"),
        ("import-model broken.toml", "not a Markerlab model file"),
        ("export nothing out", "There is no run or dataset called 'nothing'"),
        ("export panel broken.toml/out", "Not a directory"),
        ("list --home broken.toml", "Cannot use"),
        ("user reset-password nobody", "There is no user called 'nobody'"),
        ("worker --check", "No worker is alive"),
    ],
)
def test_a_mistake_is_one_line_and_a_failure(call, tmp_path, arguments, message):
    (tmp_path / "broken.toml").write_text("method = plsr")
    (tmp_path / "misspelt.toml").write_text("\ufeffmethod = 'plsr'\n[train]\ndataset = 'panel'\nrespons = 'x'")
    code, out, err = call(*arguments.split())
    assert (bool(code), out, err.count("\n")) == (True, "", 1)
    assert message in err


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("MARKERLAB_WORKERS", "many", "MARKERLAB_WORKERS is not valid"),
        ("MARKERLAB_PUBLIC_URL", "lab.example.org", "It must look like https://"),
        ("MARKERLAB_DATABASE_URL", "mysql://user:hunter2@127.0.0.1/db", "must look like postgresql://"),
        ("MARKERLAB_DATABASE_URL", "postgresql://user:hunter2@127.0.0.1:{port}/db", "Cannot open the database"),
        ("MARKERLAB_BROKER_URL", "redis://:hunter2@127.0.0.1:{port}/0", "Cannot reach the broker"),
    ],
)
def test_a_wrong_setting_is_named_without_its_password(call, monkeypatch, variable, value, message):
    monkeypatch.setenv(variable, value.format(port=free_port()))
    code, _, err = call("worker")
    assert (code, err.count("\n"), message in err, "hunter2" in err) == (1, 1, True, False)


def test_a_worker_refuses_a_folder_without_the_databases_files(call, lab, monkeypatch):
    monkeypatch.setenv("MARKERLAB_DATABASE_URL", f"sqlite:///{lab.store.home}/markerlab.db")
    assert "is not the data folder of this database" in call("worker", "--home", "elsewhere")[2]


def test_people_are_promoted_disabled_and_removed(call, lab):
    for name in ("ann", "ben", "cy"):
        add_user(lab.store, name, "long enough password")
    assert call("user", "disable", "ann")[::2] == (
        1,
        "Error: This is the only administrator. Make somebody else one first.\n",
    )
    for step in ("set-role ben administrator", "disable ann", "disable cy", "enable cy", "hand-over ann --to cy"):
        assert call("user", *step.split())[0] == 0
    assert call("user", "list")[1] == "ann\tadministrator\tdisabled\nben\tadministrator\ncy\n"
    assert call("user", "remove", "ann", "--to", "ben")[0] == 0
    assert call("user", "list")[1] == "ben\tadministrator\ncy\n"


def test_accounts_are_added_listed_and_reset(call, lab, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("the first password\nthe second password\n"))
    assert call("user", "add", "Ann", "--password-stdin")[1] == "Added ann, an administrator.\n"
    assert call("user", "reset-password", "ann", "--password-stdin")[0] == 0
    assert call("user", "list")[1] == "ann\tadministrator\n"
    assert authenticate(lab.store, "ann", "the second password").is_admin


def test_a_runs_document_has_the_same_keys_however_it_ended_and_null_for_nan(lab, capsys):
    jobs = [lab.submit(), lab.submit(fault="refuse")]
    lab.work()
    documents = []
    for job in jobs:
        print_run(lab.store, reload(lab.store, job), as_json=True)
        documents.append(json.loads(capsys.readouterr().out, parse_constant=pytest.fail))
    done, failed = documents
    assert list(done) == list(failed) == ["id", "status", "verdict", "held_out", "as_published", "cohorts", "forests"]
    assert done["held_out"] == {
        "metric": "Pearson r",
        "value": None,
        "low": None,
        "high": None,
        "verdict": "inconclusive",
    }
    assert done["cohorts"] == [dict.fromkeys(COHORT_KEYS) | {"n": 5, "adjustments": [], "subgroups": [], "forests": []}]
    assert (failed["status"], failed["verdict"]) == ("failed", None)


def test_kernels_are_cached_in_the_data_folder_only_if_the_package_is_read_only(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "environ", {})
    environment.place_kernel_cache(tmp_path)
    assert os.environ == {}
    monkeypatch.setattr(os, "access", lambda *_: False)
    environment.place_kernel_cache(tmp_path)
    assert os.environ == {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}


@pytest.mark.slow
def test_a_port_in_use_is_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ended = markerlab(tmp_path, "--no-browser", "--port", taken.getsockname()[1])
    assert (ended.returncode, ended.stderr.count("\n"), "is in use" in ended.stderr) == (1, 1, True)


@pytest.mark.slow
def test_a_public_server_without_accounts_says_how_to_add_one_and_lets_nobody_in():
    with dashboard(MARKERLAB_PUBLIC_URL="https://markerlab.example.org", MARKERLAB_WORKERS=0) as server:
        with urllib.request.urlopen(f"{server.url}/runs") as response:
            assert response.url.startswith(f"{server.url}/login")
        assert "markerlab user add NAME" in server.log()
        assert len(server.family()) == 1


@pytest.mark.slow
def test_from_files_to_a_run_its_export_and_a_prediction(call, lab, tmp_path):
    call("import", "lines", *write_files(tmp_path / "lines", simulate_panel(genes=600, lines=80, drugs=1)))
    call("import", "trial", *write_files(tmp_path / "trial", simulate_trial(genes=600, patients=80)))
    (tmp_path / "spec.toml").write_text(
        """
        method = "ridge"
        train = { dataset = "lines", response = "Examplinib", sensitive = "low" }
        [[cohorts]]
        dataset = "trial"
        where = { treatment = "Examplinib" }
        time = "pfs_months"
        event = "pfs_event"
        """
    )
    ended = markerlab(lab.store.home, "run", "spec.toml", "--json")
    run = json.loads(ended.stdout)
    assert (ended.returncode, run["status"], run["cohorts"][0]["n"]) == (0, "done", 40)
    assert "WARNING" not in ended.stderr
    assert live_workers(lab.store) == 0

    assert call("export", run["id"], "out")[0] == 0
    assert {"dataset", "sample", "score", "group"} <= set(pd.read_csv("out/predictions.tsv", sep="\t"))
    assert (tmp_path / "out" / "report.html").exists()
    outcomes = ["--where", "treatment=Examplinib", "--time", "pfs_months", "--event", "pfs_event"]
    applied = markerlab(tmp_path / "home", "predict", "out/model.markerlab", "trial", *outcomes, "--json")
    again, first = (pd.json_normalize(each["cohorts"]) for each in (json.loads(applied.stdout), run))
    pd.testing.assert_frame_equal(again, first, rtol=1e-6)


def test_the_rest_of_a_refused_upload_is_read_in_small_pieces():
    sizes = []

    class Upload(io.BytesIO):
        def read(self, size):
            sizes.append(size)
            return super().read(size)

    body = KnownLengthRFile(Upload(bytes(5 * 2**20)), 5 * 2**20)
    assert _draining(lambda *_: [b"refused"])({"wsgi.input": body}, None) == [b"refused"]
    assert (body.remaining, max(sizes)) == (0, 2**20)


def test_the_suggested_answer_can_be_pasted_into_a_shell(call, tmp_path):
    (tmp_path / "e.tsv").write_text(EXPRESSION)
    (tmp_path / "s.tsv").write_text("sample\tos_months\tpatient's event (1=a, 2=b)\nS1\t3\t1\nS2\t5\t2\nS3\t9\t2\n")
    files = ["--expression", "e.tsv", "--samples", "s.tsv"]
    suggested = call("import", "first", *files)[2].partition("Import with ")[2].partition(", where VALUE")[0]
    code, out, err = call("import", "second", *files, *shlex.split(suggested.replace("VALUE", "2")))
    assert (code, err) == (0, "")
    assert "1 where it held 2" in out


def test_predict_keeps_every_value_of_a_repeated_option(call, monkeypatch):
    specs = []
    monkeypatch.setattr("commands.runs._run", lambda _, submit, __: submit(runs, None, None))
    runs = SimpleNamespace(submit_run=lambda _, __, spec: specs.append(spec))
    call("predict", "id", "trial", "--label", "recist", "--responder", "CR", "--responder", "PR")
    assert (specs[0].cohorts[0].responder, specs[0].cohorts[0].event_value) == (["CR", "PR"], None)
