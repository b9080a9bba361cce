"""One sample against a stored reference cohort: its score, what drives it, and how similar patients fared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.model.signature import GENE_PREFIX
from analysis.stats.intervals import wilson_interval
from analysis.validation.groups import unit_scores
from analysis.validation.one_sample import MIN_SIMILAR, is_same_score, similar_patients, standing
from components import theme
from components.cards import Card, Choice, View
from components.figures import scatter, survival
from components.figures.histogram import cut_histogram
from components.sections.cohort_view import CohortView, cohort_views

DRIVERS = 15
RESEARCH = "For research only"
NOT_A_TEST = "This page is for research. It is not a validated clinical test, and must not guide anyone's treatment."
HOW_TO_ADD = (
    "To score a new sample, import it as a dataset, choose 'Apply or challenge', and name a cohort of this run under "
    "'Same platform as'."
)
SIMILAR_COLOURS = {"similar score": theme.HIGHLIGHT, "the others": theme.NEUTRAL}
OUTCOME_TITLES = {"time": "Survival", "responder": "Response", "observed": "Measured response"}


@dataclass(frozen=True)
class Source:
    """A scored cohort, with the run or evidence that holds it."""

    view: View
    cohort: CohortView

    def genes(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The stored genes of some of its rows, in SDs."""
        return self.view.tables["_cohort_genes"].loc[rows.index]


def sample_cards(run: View, applied: Sequence[View]) -> Iterator[Card]:
    """Yield the page of the selected sample, which is from the `run`'s cohorts or from one that it was `applied` to."""
    own = [Source(run, cohort) for cohort in cohort_views(run)]
    sources = [Source(view, cohort) for view in reversed(applied) for cohort in cohort_views(view)] + own
    if not sources:
        yield Card("No sample was scored", f"Run again with a cohort, to serve as reference. {HOW_TO_ADD}", wide=True)
        return
    names = list(dict.fromkeys(str(name) for source in sources for name in source.cohort.rows["sample"]))
    name = run.choice("sample", names)
    # Unrelated datasets may use the same name.
    holders = [source for source in sources if name in set(source.cohort.rows["sample"])]
    places = {str(number): source.cohort.name for number, source in enumerate(holders)}
    place = run.choice("sample_in", list(places))
    controls = [Choice("sample", "Sample", {each: each for each in sorted(names)}, name)]
    controls += [Choice("sample_in", "In", places, place)] * (len(places) > 1)
    source = holders[int(place)]
    reused = source.view.spec.options.get("reuse")
    reference = next((each for each in own if each.cohort.name == reused), None) if reused else source
    first, *others = _cards(name, source, reference)
    for card in [replace(first, controls=controls), *others]:
        yield replace(card, badge=RESEARCH)


def _cards(name: str, source: Source, reference: Source | None) -> Iterator[Card]:
    cohort, title, guide = source.cohort, f"{name}, of {source.cohort.name}", f"{NOT_A_TEST} {HOW_TO_ADD}"
    own = cohort.rows[cohort.rows["sample"] == name]
    sample = own.iloc[0]
    if cohort.cutoff is None or pd.isna(sample["group"]):
        why = "It came with too few others to be put on the model's scale, so its score cannot be compared with any."
        yield Card(title, guide, text=[why], wide=True)
        return
    score = float(unit_scores(cohort.rows)[own.index[0]])
    stats = {cohort.scale.label: theme.significant(score), "Marker group": sample["group"].capitalize()}
    stats |= {"Cutoff": theme.significant(cohort.cutoff), "Score is": sample["basis"].capitalize()}
    text = [] if np.isclose(score, sample["score"]) else ["The score is the mean of this patient's samples."]
    if reference is None:
        why = "A model file holds its cohorts' mappings and cutoffs but not their patients, so there is no percentile."
        yield Card(title, guide, text=[*text, why], stats=stats, wide=True)
        return
    peers = reference.cohort.rows.dropna(subset="group")
    if reference is source:
        peers = peers[peers["stratum"] == sample["stratum"]]
    among = reference.cohort.name + (
        " (its own stratum)" if len(peers) < reference.cohort.rows["group"].count() else ""
    )
    found = standing(score, cohort.cutoff, peers, cohort.scale)
    stats[f"Percentile in {among}"] = f"{found.percentile:.0f}, of {peers['unit'].nunique():,}"
    stats["Distance from the cutoff"] = f"{abs(found.sds_from_cutoff):.2f} SD"
    text.append(
        f"A {cohort.scale.sensitive} score means sensitive. {found.share_nearer:.0%} of the reference lie nearer to "
        "the cutoff." + found.borderline * " The call is borderline: a repeat measurement could well change it."
    )
    if (verdict := reference.cohort.result.verdict) != "supported":
        state = f"is {verdict}" if verdict else "was not tested"
        text.append(f"The marker {state} in {reference.cohort.name}, so the group is not known to foretell anything.")
    yield Card(title, guide, text=text, stats=stats, wide=True)
    yield _among_peers(name, score, cohort, peers, among)
    yield from _drivers(name, source, own, reference.genes(peers).mean())
    # A patient's own outcome must not be among those of similar ones, also if the sample was scored a second time.
    same = (peers["dataset"] == sample["dataset"]) & (peers["unit"] == sample["unit"])
    same |= is_same_score(peers["score"], sample["score"])
    others = peers[~peers["unit"].isin(peers["unit"][same])]
    yield from _similar(score, reference.cohort, others)


def _among_peers(name: str, score: float, cohort: CohortView, peers: pd.DataFrame, among: str) -> Card:
    units = peers.groupby("unit").agg(score=("score", "mean"), group=("group", "first"))
    people = "Patients" if cohort.result.patients else "Cell lines"
    figure, counts = cut_histogram(
        units["score"], units["group"], cohort.cutoff or 0.0, theme.GROUPS, x=cohort.scale.label, y=people
    )
    figure.update_yaxes(range=[0, 1.15 * counts.drop(columns="bin_centre").sum(axis=1).max()])  # room for the name
    figure.add_shape(scatter.vertical_line(score) | {"line": {"color": theme.INK, "width": 3}, "layer": "above"})
    figure.add_annotation(x=score, y=1, yref="paper", text=theme.plain(name, 30), showarrow=False, bgcolor="white")
    guide = f"The scores of {among}. The solid line is this sample, and the dashed one is the cutoff."
    return Card("Among the reference", guide, figure=figure, data=counts)


def _drivers(name: str, source: Source, own: pd.DataFrame, usual: pd.Series) -> Iterator[Card]:
    levels = (source.genes(own).iloc[0] - usual).dropna().rename(lambda column: column.removeprefix(GENE_PREFIX))
    signature, scale = source.view.tables["signature"], source.cohort.scale
    table = signature[["gene", "weight"]].join(levels.rename("sds_from_reference"), on="gene", how="inner")
    table = table.assign(push=table["weight"] * table["sds_from_reference"]).sort_values("push", key=abs)
    if not table["push"].any():
        return
    top = table.tail(DRIVERS)
    figure = theme.new_figure(x="Weight × difference from the reference's mean")
    figure.add_bar(
        x=top["push"],
        y=[theme.plain(gene) for gene in top["gene"]],
        orientation="h",
        marker_color=np.where(scale.risk(top["push"]) < 0, theme.SENSITIVE, theme.RESISTANT),
        hovertemplate="%{y}: %{x:.3g}<extra></extra>",
    ).update_yaxes(type="category", dtick=1)
    theme.add_colour_key(figure, {f"Towards {group}": colour for group, colour in theme.GROUPS.items()})
    guide = "Blue genes push this sample towards sensitive, and orange ones towards resistant."
    if len(table) < len(signature):
        guide += f" Only the {len(table):,} heaviest of the model's {len(signature):,} genes are looked at."
    if own["basis"].iloc[0] == "held out":
        guide += " The weights are the final model's; the score is from a fit without this sample."
    yield Card(f"Genes that drive {name}", guide, figure=figure, data=table[::-1])


def _similar(score: float, reference: CohortView, peers: pd.DataFrame) -> Iterator[Card]:
    outcomes = {outcome: similar_patients(score, peers, outcome) for outcome in OUTCOME_TITLES}
    if all(rows.empty for rows in outcomes.values()):
        guide = f"This needs {2 * MIN_SIMILAR} others in the reference with an outcome that the model did not see."
        yield Card("No similar patients to show", guide, wide=True)
    for outcome, rows in outcomes.items():
        if rows.empty:
            continue
        rows = rows.assign(group=np.where(rows["similar"], *SIMILAR_COLOURS))
        near = rows.loc[rows["similar"], "score"]
        guide = (
            f"The {len(near):,} {'patients' if reference.result.patients else 'lines'} of {reference.name} with the "
            f"nearest scores ({theme.significant(near.min())} to {theme.significant(near.max())}), and the others. "
            "It is what happened to them, and no forecast for this sample."
        )
        if not rows["score"].min() <= score <= rows["score"].max():
            guide += " This sample's score lies beyond all of theirs."
        yield _outcome_card(Card(f"{OUTCOME_TITLES[outcome]} with a similar score", guide), outcome, rows, reference)


def _outcome_card(card: Card, outcome: str, rows: pd.DataFrame, reference: CohortView) -> Card:
    if outcome == "time":
        figure = survival.kaplan_meier_figure(rows, x=reference.time_axis, colours=SIMILAR_COLOURS)
        return replace(card, figure=figure, data=survival.curve_table(rows))
    if outcome == "observed":
        points, label = rows.assign(y=rows["observed"]), reference.result.labels.response
        figure = scatter.strip_figure(points, x="", y=label, colours=SIMILAR_COLOURS)
        return replace(card, figure=figure, data=rows[["sample", "score", "group", "observed"]])
    counts = rows.groupby("group")["responder"].agg(responders="sum", n="size").reset_index()
    low, high = wilson_interval(counts["responders"], counts["n"])
    counts = counts.assign(value=100 * counts["responders"] / counts["n"], low=100 * low, high=100 * high)
    names = [f"{row.group.capitalize()} ({row.responders:.0f} of {row.n})" for row in counts.itertuples()]
    drawn = counts.assign(name=names, colour=counts["group"].map(SIMILAR_COLOURS))
    figure = scatter.interval_figure(drawn, x="Responders (%)", chance=100 * rows["responder"].mean())
    guide = f"{card.guide} Responders have {reference.responders}. Bars are 95% intervals."
    return replace(card, guide=guide, figure=figure.update_xaxes(range=[-2, 102]), data=counts)
