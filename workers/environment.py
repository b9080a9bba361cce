"""What a process must settle before it imports the numerical libraries."""

import logging
import os
from pathlib import Path

import analysis

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
ONE_THREAD = dict.fromkeys((*_THREAD_LIMITS, "NUMBA_NUM_THREADS"), "1")


def place_kernel_cache(home: Path) -> None:
    """Compiled kernels are kept beside their code, for all data folders, unless that is read-only."""
    if not os.access(Path(analysis.__file__).parent, os.W_OK):
        os.environ.setdefault("NUMBA_CACHE_DIR", str(home / "kernels"))


def start_logging(level: str) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s [%(process)d] %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("markerlab").setLevel(level.upper())
    logging.captureWarnings(True)
