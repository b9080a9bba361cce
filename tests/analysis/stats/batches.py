import numpy as np
import pandas as pd

from analysis.stats.combat import batch_adjustments
from analysis.stats.matrices import moments


def combat(values, batches, *, reference=None):
    """A whole samples × genes matrix after ComBat, as `sva` returns it."""
    codes, names = pd.factorize(np.asarray(batches))
    anchor = None if reference is None else list(names).index(reference)
    changes = batch_adjustments([moments(values[codes == code]) for code in range(len(names))], anchor)
    adjusted = np.empty(values.shape)
    for code, change in enumerate(changes):
        adjusted[codes == code] = values[codes == code] * change.scale + change.shift
    return adjusted
