"""A marker's effect in subgroups, and whether it differs between them."""

from collections.abc import Collection

import pandas as pd

from analysis.stats.differences import holm
from analysis.stats.multivariable import MIN_EVENTS_PER_COEFFICIENT
from analysis.stats.regression import likelihood_ratio_p
from analysis.validation.clinical.endpoint import Endpoint
from analysis.validation.clinical.figures import Split, Subgroups


def split_into_subgroups(endpoint: Endpoint, columns: pd.DataFrame, planned: Collection[str]) -> Subgroups:
    """Return the marker in each category of the `columns`, which have a row for each unit.

    A column that is not among the `planned` is exploratory.
    """
    columns = columns.reindex(endpoint.rows["unit"])
    splits = [_split(endpoint, columns[name], exploratory=name not in planned) for name in columns]
    tested = {split.column: split.interaction_p for split in splits if split.interaction_p is not None}
    corrected = dict(zip(tested, holm(list(tested.values())).tolist(), strict=True))
    return Subgroups(
        kind=endpoint.kind,
        label=endpoint.label,
        overall=endpoint.part("All patients", MIN_EVENTS_PER_COEFFICIENT),
        splits=[split.model_copy(update={"corrected_p": corrected.get(split.column)}) for split in splits],
    )


def _split(endpoint: Endpoint, groups: pd.Series, *, exploratory: bool) -> Split:
    members = {level: endpoint.among(groups == level) for level in groups.cat.remove_unused_categories().cat.categories}
    parts = [each.part(level, MIN_EVENTS_PER_COEFFICIENT) for level, each in members.items()]
    tested, p = [part.name for part in parts if part.effect.value is not None], None
    if len(tested) > 1:
        # Each subgroup keeps a baseline of its own in both models, so they differ only in the marker's slopes.
        together = endpoint.among(groups.isin(tested)).within(groups[groups.isin(tested)])
        apart = sum(_gain(members[level]) for level in tested)
        p = likelihood_ratio_p(apart - _gain(together), len(tested) - 1, endpoint.widen)
    lost = int(groups.isna().sum())
    return Split(column=str(groups.name), parts=parts, lost_to_gaps=lost, exploratory=exploratory, interaction_p=p)


def _gain(endpoint: Endpoint) -> float:
    fit = endpoint.fit(endpoint.marker)
    return float(fit.log_likelihood - fit.null_log_likelihood)
