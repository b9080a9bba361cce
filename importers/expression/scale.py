"""Recognising counts, linear and log values, and bringing them to a log scale."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import UserError
from importers.choices import LABELS, Transform
from importers.expression.counts import Logarithm, Stated, are_counts, logged_counts
from importers.report import Report, count

_HIGHEST_LOG = 30  # 2**30 lies above any intensity or count
_PROBED_VALUES = 200_000
_SCALES: dict[Transform, str] = {
    "log2_cpm": "read counts",
    "logged_counts": "logarithms of read counts",
    "log2": "a linear scale",
    "none": "a log scale",
}


@dataclass(frozen=True)
class Scale:
    proposed: Transform
    logarithm: Logarithm  # that was taken, if the values are logarithms


def detect_scale(values: np.ndarray, stated: Stated) -> Scale:
    """Return the transform that `values` (genes × samples) need. `stated` is what the file's names call them."""
    probed = _probe(values)
    # A few genes' counts may all be small.
    if _is_linear(probed) or (stated == "counts" and probed.min() >= 0 and not (probed % 1).any()):
        return Scale("log2_cpm" if are_counts(values, probed, stated) else "log2", Logarithm())
    logarithm = logged_counts(values, probed, stated)
    return Scale("logged_counts" if logarithm else "none", logarithm or Logarithm())


def to_log_scale(values: np.ndarray, scale: Scale, report: Report) -> None:
    """Transforms genes × samples in place, since the matrix may fill most of the memory."""
    as_read, proposed = _probe(values), scale.proposed
    transform = report.detected["transform"] = report.choices.transform or proposed
    if transform == "logged_counts":
        if np.nanmax(values) > 2 * _HIGHEST_LOG:
            raise UserError("These values are too large to be logarithms. Choose another transform.", field="transform")
        scale.logarithm.undo(values)
    if transform != "none":
        if negative := int((values < 0).sum()):
            report.note(f"Raised {count(negative, 'negative value')} to 0 before taking logarithms.")
            np.maximum(values, 0, out=values)
        if transform != "log2":
            totals = np.sum(values, axis=0, where=~np.isnan(values))
            values *= 1e6 / np.where(totals > 0, totals, 1)
        values += 1
        np.log2(values, out=values)
    done = "kept them as read" if transform == "none" else f"applied {LABELS['transform'][transform]}"
    span = f"about {as_read.min():,.4g} to {as_read.max():,.6g}"
    report.note(f"The expression values ({span}) look like {_SCALES[proposed]}: {done}.")
    for stage, probed in (("as read", as_read), ("stored", as_read if transform == "none" else _probe(values))):
        counts, edges = np.histogram(probed, bins=40 if np.ptp(probed) > 1e-9 * abs(probed[0]) else 1)
        report.details["values"].append(
            pd.DataFrame({"stage": stage, "low": edges[:-1], "high": edges[1:], "count": counts})
        )


def _is_linear(values: np.ndarray) -> bool:
    low, median, high, top = np.quantile(values, [0.01, 0.5, 0.99, 0.999], method="lower")
    if low >= 0:
        # Most genes of an RNA-seq table are near zero, so only its far tail shows the scale.
        linear = high > _HIGHEST_LOG or top > 2 * _HIGHEST_LOG or (median < 3 and values.max() > 100)
    else:
        # Older arrays subtract a background; values centred on zero are ratios or scores.
        linear = high > _HIGHEST_LOG and high > -2 * low and median > 0
    return bool(linear)


def _probe(values: np.ndarray) -> np.ndarray:
    """Finite values from all over the matrix."""
    probed = values.ravel(order="K")
    if probed.size > _PROBED_VALUES:
        probed = probed[np.sort(np.random.default_rng(0).integers(probed.size, size=_PROBED_VALUES))]
    probed = probed[~np.isnan(probed)]
    return probed if probed.size else values[~np.isnan(values)]
