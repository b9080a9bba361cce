"""Does each drug's specific accuracy hold in a second screen?"""

import numpy as np
import pandas as pd

from analysis.data.selection import selection_name
from analysis.errors import UserError
from analysis.method import Inputs
from analysis.methods.ridge.responses import read_drugs
from analysis.methods.screen.accuracy import MAX_Q, Judge, marker_p, mean_of_others, standardise
from analysis.methods.screen.scorer import PanelScorer
from analysis.methods.shared.panel import MIN_LINES, training_of
from analysis.model.frozen import Model
from analysis.spec import Observed, Train
from analysis.stats.enrichment import benjamini_hochberg
from analysis.validation.by_drug import DrugNames


def second_screen(inputs: Inputs) -> int | None:
    """Return the position of the first cohort that has responses to the screen's drugs in another dataset."""
    train, dataset = training_of(inputs)
    for number, cohort in enumerate(inputs.spec.cohorts):
        theirs = DrugNames(inputs.datasets[cohort.dataset].responses.columns)
        if cohort.dataset != train.dataset and any(map(theirs.find, dataset.responses.columns)):
            return number
    return None


def replicate(inputs: Inputs, model: Model, scorer: PanelScorer) -> tuple[pd.DataFrame, str]:
    """Return the `replication_` columns of the drugs' table, and a sentence on them. Without a second screen, neither.

    A line of the first screen is scored by the fit that did not see it, and is compared only with lines of its fold.
    """
    columns = pd.DataFrame(index=scorer.drugs.index)
    if (number := second_screen(inputs)) is None:
        return columns, ""
    cohort, field = inputs.spec.cohorts[number], f"cohorts.{number}"
    dataset, name = inputs.datasets[cohort.dataset], selection_name(cohort)
    scored = model.score(dataset, cohort, field=field)
    unscored = dataset.expression.index.difference(scored.samples.index).tolist()
    part = Train(**cohort.model_dump(include=set(Observed.model_fields) - {"exclude"}), exclude=unscored)
    try:
        second = read_drugs(dataset, part, MIN_LINES, field)
    except UserError as error:  # the first screen's result stands without it
        return columns, f"Replication in {name} could not be tested. {error}"
    theirs = second.responses.columns.get_indexer(
        pd.Index(map(DrugNames.by_size(second.responses.count()).find, scorer.drugs["drug"]))
    )
    if not (shared := theirs >= 0).any():
        return columns, f"No drug of this screen has enough responses in {name} to test its replication."
    rows = scored.samples.index.get_indexer(second.units.numbers.index)
    seen_row, expression = scored.seen_row[rows], scored.harmonised.expression.iloc[rows]
    by_sample = pd.DataFrame(scorer.predict(expression, seen_row), expression.index)
    predicted = second.units.mean(by_sample).to_numpy()
    folds = np.append(scorer.folds["fold"], -1)[seen_row][~second.units.numbers.duplicated().to_numpy()]
    observed, drugs = second.responses.to_numpy(), scorer.drugs
    measured_general = mean_of_others(standardise(observed))[:, theirs[shared]]
    general = mean_of_others((predicted - drugs["mean"].to_numpy()) / drugs["sd"].to_numpy())[:, shared]
    judge = Judge(observed[:, theirs[shared]], folds, second.units.strata, measured_general, general)
    found = judge.specific(predicted[:, shared])
    figures = {"n": judge.cells.known.sum(axis=0), "r": found.r, "low": found.low, "high": found.high}
    table = pd.DataFrame(
        figures | {"q": benjamini_hochberg(marker_p(found, judge.within(predicted[:, shared])))},
        index=drugs.index[shared],
    ).add_prefix("replication_")
    again = table["replication_q"][drugs["own_marker"][shared]] < MAX_Q
    sentence = f"Of those, {len(again):,} were tested again in {name}, and {again.sum():,} replicate there."
    return columns.join(table), sentence
