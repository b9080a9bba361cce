"""Reading, mapping, checking and storing an expression table, against pandas only reading it.

python -m benchmarks.import_speed [--genes 20000] [--samples 100 1000]
"""

import argparse
import multiprocessing
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.timing import duration, print_table
from importers.dataset import Files, import_dataset
from knowledge.genes import gene_table
from storage.datasets import save_dataset
from storage.settings import Settings
from storage.store import Store

REPEATS = 3


def write_table(path: Path, genes: int, samples: int) -> None:
    """Simulated log2 values with three decimals, one in a thousand missing; some symbols are outdated."""
    rng = np.random.default_rng(1)
    chosen = gene_table().sample(genes, random_state=1)
    names = [
        previous[0] if len(previous) and at % 7 == 0 else symbol
        for at, (symbol, previous) in enumerate(zip(chosen["symbol"], chosen["previous"], strict=True))
    ]
    written = np.array([f"{value / 1000:.3f}" for value in range(16_000)], object)
    written[::1000] = "NA"
    with path.open("w") as file:
        print("gene", *(f"S{at}" for at in range(samples)), sep="\t", file=file)
        for name in names:
            file.write(name + "\t" + "\t".join(written[rng.integers(2000, 16_000, samples)].tolist()) + "\n")


def measure(path: Path, reader: str) -> tuple[float, int]:
    """CPU seconds and the most memory added, in a process that has not yet loaded the gene table."""
    with tempfile.TemporaryDirectory() as home:
        store = Store(Settings(home=Path(home)))
        process, done = psutil.Process(), threading.Event()
        sizes = [process.memory_info().rss]

        def watch() -> None:
            while not done.wait(0.02):
                sizes.append(process.memory_info().rss)

        threading.Thread(target=watch).start()
        start = time.process_time()
        if reader == "pandas":
            pd.read_csv(path, sep="\t", index_col=0)
        else:
            imported = import_dataset("benchmark", Files(path))
            save_dataset(store, imported.dataset, notes=imported.notes, details=imported.details)
        seconds = time.process_time() - start
        done.set()
        return seconds, max(sizes) - sizes[0]


def compare(genes: int, samples: int) -> list[object]:
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
        path = Path(folder, "expression.tsv")
        write_table(path, genes, samples)
        runs = [[pool.submit(measure, path, each).result() for each in ("pandas", "ours")] for _ in range(REPEATS)]
    theirs, ours = np.min(runs, axis=0)[:, 0]
    memory = max(added for _, (_, added) in runs)
    ratios = f"{ours / theirs:.2f}×", f"{memory / 1e6:,.0f} MB", f"{memory / (8 * genes * samples):.1f}×"
    return [f"{genes:,} × {samples:,}", duration(theirs), duration(ours), *ratios]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=20_000)
    parser.add_argument("--samples", type=int, nargs="+", default=[100, 1000])
    arguments = parser.parse_args()
    header = ["Genes × samples", "pandas.read_csv", "Import and store", "Ratio", "Memory added", "Of the matrix"]
    print_table(header, (compare(arguments.genes, samples) for samples in arguments.samples))


if __name__ == "__main__":
    main()
