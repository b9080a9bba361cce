"""What the queue and the shard files add to a default run, and how soon a submitted job starts.

    python -m benchmarks.runner_overhead [--server] [--gdsc] [METHOD ...]

--server starts Redis and PostgreSQL. --gdsc takes GDSC1 erlotinib and BATTLE in place of the simulated example.
Times are wall-clock, since waiting for the disk and the database is part of the overhead.
"""

import argparse
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from statistics import median
from unittest.mock import patch

from threadpoolctl import threadpool_limits

from analysis.registry import find_method
from analysis.spec import Cohort, Spec, Train
from benchmarks.timing import duration, print_table
from storage.accounts import operator
from storage.datasets import save_dataset
from storage.files import StoredTables
from storage.jobs import UNFINISHED, release
from storage.settings import Settings
from storage.store import Store
from tests import real_data
from tests.servers import free_port, postgresql, redis, wait_for
from workers.jobs import reload
from workers.pool import running_workers
from workers.runner import Runner
from workers.runs import submit_example, submit_run


class Stopwatch:
    seconds = 0.0

    def timing(self, function):
        def timed(*arguments):
            start = time.perf_counter()
            try:
                return function(*arguments)
            finally:
                self.seconds += time.perf_counter() - start

        return timed


def overhead(store, job):
    """All but the method's own three functions: claiming, recording, and writing shards and reading them back."""
    whole, science, reading = Stopwatch(), Stopwatch(), Stopwatch()
    method = find_method(job.method)
    timed = replace(method, **{part: science.timing(getattr(method, part)) for part in ("prepare", "shard", "finish")})
    with (
        patch("workers.runner.find_method", return_value=timed),
        patch.object(StoredTables, "__getitem__", reading.timing(StoredTables.__getitem__)),
        threadpool_limits(1),
    ):
        whole.timing(Runner(store, "benchmark").work)()
    release(store, "benchmark", died=False)
    assert reload(store, job).status == "done", reload(store, job).error
    added, shards = whole.seconds - science.seconds + reading.seconds, sum(stage["shards"] for stage in job.stages)
    return job.method, shards, duration(whole.seconds), duration(added / shards), f"{added / whole.seconds:.1%}"


def start_delays(store, count=11):
    delays = []
    with running_workers(store.settings, standby_for="ridge"):
        for _ in range(count):
            job = submit_example(store, operator(store), "ridge")
            wait_for(lambda job=job: reload(store, job).status not in UNFINISHED)
            delays.append(reload(store, job).started - job.created)
    return delays[1:]  # the first waited for the workers to start


def submit_erlotinib(store, viewer, method):
    arm = Cohort(dataset="battle", where={"treatment": "erlotinib"}, time="pfs_months", event="pfs_event")
    train = Train(dataset="gdsc", response="Erlotinib", sensitive="low")
    return submit_run(store, viewer, Spec(method=method, train=train, cohorts=[arm]))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("methods", nargs="*", default=["plsr", "dual-filter"])
    parser.add_argument("--server", action="store_true")
    parser.add_argument("--gdsc", action="store_true")
    given = parser.parse_args()
    with ExitStack() as stack:
        database = stack.enter_context(postgresql(free_port())).url if given.server else None
        broker = stack.enter_context(redis(free_port())).url if given.server else None
        home = stack.enter_context(tempfile.TemporaryDirectory())
        store = Store(Settings(home=home, database_url=database, broker_url=broker, workers=2, log_level="warning"))
        for dataset in (real_data.gdsc(), real_data.patients()) if given.gdsc else ():
            save_dataset(store, dataset)
        submit = submit_erlotinib if given.gdsc else submit_example
        rows = (overhead(store, submit(store, operator(store), method)) for method in given.methods)
        print_table(["Method", "Shards", "Run, one core", "Overhead per shard", "Share of the run"], rows)
        delays = start_delays(store)
        print(f"\nFrom submitted to started: median {duration(median(delays))}, longest {duration(max(delays))}")


if __name__ == "__main__":
    main()
