import pandas as pd

from analysis.method import Shard
from analysis.methods.dual_filter import METHOD, workload
from analysis.methods.dual_filter.search import keep_best


def test_shorter_shards_fit_the_same_models(quick, monkeypatch):
    inputs = quick(models=9500)
    options = METHOD.options(**inputs.spec.options)
    prepared = METHOD.prepare(inputs, options)
    monkeypatch.setattr(workload.Workload, "models_per_stream", 4000)

    def search(shards_per_stream):
        monkeypatch.setattr(workload, "SHARDS_PER_STREAM", shards_per_stream)
        shards = range(1, prepared.work.stages()[0].shards)
        done = [METHOD.shard(prepared, Shard(0, index, 1, iter)) for index in shards]
        best = keep_best((tables["best"] for tables in done if "best" in tables), options.survivors)
        return len(done), best, pd.concat([tables.get("_control") for tables in done], ignore_index=True)

    whole, cut = search(1), search(4)
    assert (whole[0], cut[0]) == (3 + 2, 10 + 8)
    pd.testing.assert_frame_equal(cut[1], whole[1])
    pd.testing.assert_frame_equal(cut[2], whole[2])
