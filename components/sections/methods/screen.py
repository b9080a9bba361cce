"""The tabs of a screen: which drugs have a marker of their own, one drug in detail, and the drugs of one gene."""

from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import urlencode

import numpy as np
import pandas as pd

from analysis.methods.screen.accuracy import MAX_Q
from components import theme
from components.cards import Card, Choice, Link, Opens, Relaunch, Tabs, View, printed_guide
from components.figures.scatter import horizontal_line, interval_figure
from components.sections import answer, enrichment, genes, validation
from components.sections.many_drugs import drug_predictions, held_out_lines
from components.tables import named

MAX_TICKED = 10  # drugs that the form of a batch starts with
OPENS_DRUG = Opens("drug", tab="One drug", column="Drug")
OPENS_POINT = Opens("drug", tab="One drug")
ALL = "All drugs"
MAX_GROUPS_DRAWN = 20
MAX_MARKERS_LISTED = 2000
SPECIFIC = "Specific r, beyond general sensitivity"
COLUMNS = {
    "drug": "Drug",
    "target": "Target",
    "n": "Cell lines",
    "overall_r": "Overall r",
    "r": "Within r",
    "specific_r": "Specific r",
    "q": "q",
    "own_marker": "Own expression marker",
    "best_gene": "Best gene",
    "best_mutation": "Best mutation",
    "replication_r": "Specific r in second screen",
}
MARKER_COLUMNS = {"gene": "Gene", "kind": "Measured as", "drug": "Drug", "target": "Target", "direction": "Goes with"}
MARKER_COLUMNS |= {"r": "r on all lines", "corrected_p": "Corrected p"}


def _ranked(view: View) -> pd.DataFrame:
    """The drugs with a marker of their own first. A single marker that failed on held-out lines is not named."""
    drugs = view.tables["drugs"].sort_values(["own_marker", "specific_r"], ascending=False, kind="stable")
    held = {f"best_{kind}": drugs[f"best_{kind}"].where(drugs[f"{kind}_q"] < MAX_Q) for kind in ("gene", "mutation")}
    return drugs.assign(**held)


def _groups(view: View, drugs: pd.DataFrame) -> tuple[str, pd.Series, list[Choice]]:
    """What the drugs are grouped by, each drug's groups (its row's label repeats), and the control that chooses."""
    offered = {column: column.capitalize() for column in ("target", "pathway") if drugs[column].ne("").any()}
    by = view.choice("group_by", [*offered] or ["target"])
    members = drugs[by].str.split(r"\s*[,;|]\s*", regex=True).explode() if by == "target" else drugs[by]
    return by, members[members != ""], [Choice("group_by", "Group by", offered, by)] if len(offered) > 1 else []


def overview(view: View) -> Iterator[Card]:
    """Yield the scatter and the table of all drugs, or of one target's, and the comparison of the targets."""
    drugs = _ranked(view)
    by, members, controls = _groups(view, drugs)
    names = [ALL, *sorted(members.unique(), key=str.casefold)]
    group = view.choice("group", names)
    chosen = drugs if group == ALL else drugs[drugs.index.isin(members.index[members == group])]
    if len(members):
        controls.append(Choice("group", by.capitalize(), {name: name for name in names}, group))
    yield replace(_scatter(drugs, chosen, group), controls=controls)
    empty = [column for column in ("target", "best_mutation") if not view.tables["drugs"][column].fillna("").any()]
    yield Card(
        "Drugs and their markers",
        "Every r is held out. Overall r counts differences between tissues, and within r does not. Specific r also "
        "leaves out general drug sensitivity, and q is its false discovery rate. A gene or mutation is named only if "
        "the best single one holds up by itself. Click a drug to see it.",
        table=named(chosen.drop(columns=empty), COLUMNS),
        data=view.tables["drugs"].loc[chosen.index],
        opens=OPENS_DRUG,
        links=_batch_link(view, chosen["drug"][:MAX_TICKED].tolist(), "Try other methods on the first drugs"),
        wide=True,
    )
    if len(members):
        yield _by_group(drugs, members, by)


def _batch_link(view: View, drugs: list[str], label: str) -> list[Link]:
    query = {"dataset": view.spec.train.dataset if view.spec.train else "", "drugs": "\n".join(drugs)}
    return [Link(label, f"/batches/new?{urlencode(query)}", for_owner=True)]


def _scatter(drugs: pd.DataFrame, chosen: pd.DataFrame, group: str) -> Card:
    figure = theme.new_figure(x="Overall held-out r", y=SPECIFIC, height=460, shapes=[horizontal_line(0)])
    own, size = chosen["own_marker"], 9 if len(chosen) <= 80 else 7 if len(chosen) <= 500 else 4
    for rows, name, marker in (
        (drugs.drop(chosen.index), "Other drugs", {"color": theme.FAINT, "size": 4}),
        (
            chosen[~own],
            "No expression marker of its own shown",
            {"color": theme.NEUTRAL, "size": size, "symbol": "circle-open"},
        ),
        (chosen[own], f"Marker of its own (q < {MAX_Q})", {"color": theme.ACCENT, "size": size, "opacity": 0.8}),
    ):
        if len(rows):
            figure.add_scatter(
                x=rows["overall_r"].to_numpy(np.float32),
                y=rows["specific_r"].to_numpy(np.float32),
                text=_labels(rows),
                customdata=rows["drug"].to_numpy(),
                mode="markers",
                marker=marker,
                name=name,
                showlegend=True,
                hovertemplate="%{text}<br>overall %{x:.2f}, specific %{y:.2f}<extra></extra>",
            )
    return Card(
        "Specific against overall accuracy" + (f": {group}" if group != ALL else ""),
        "Each point is a drug. One that lies far right but near the dashed line is predicted well, but only by tissue "
        "and by how sensitive a line is to any drug. Click a drug to see it.",
        figure=figure,
        data=chosen[["drug", "target", "pathway", "overall_r", "specific_r", "q"]],
        stats={
            "With a marker of their own": f"{own.sum():,} of {len(chosen):,}",
            "Median overall r": theme.number(chosen["overall_r"].dropna().quantile(0.5)),
            "Median specific r": theme.number(chosen["specific_r"].dropna().quantile(0.5)),
        },
        opens=OPENS_POINT,
        wide=True,
    )


def _labels(drugs: pd.DataFrame) -> np.ndarray:
    pairs = zip(drugs["drug"], drugs["target"], strict=True)
    return np.array([theme.plain(f"{drug} ({target})" if target else drug, 70) for drug, target in pairs], dtype=object)


def _by_group(drugs: pd.DataFrame, members: pd.Series, by: str) -> Card:
    rows = drugs.loc[members.index].assign(group=members.to_numpy())
    groups = rows.groupby("group").agg(
        drugs=("drug", "size"), own_marker=("own_marker", "sum"), median_specific_r=("specific_r", "median")
    )
    groups = groups.sort_values("median_specific_r", ascending=False)
    drawn = (groups[groups["drugs"] > 1] if len(groups) > MAX_GROUPS_DRAWN else groups).head(MAX_GROUPS_DRAWN)
    drawn = drawn if len(drawn) else groups.head(MAX_GROUPS_DRAWN)
    rows = rows[rows["group"].isin(drawn.index)]
    figure = theme.new_figure(x=SPECIFIC, height=max(260, 90 + 22 * len(drawn)))
    names = [theme.plain(name, 40) for name in drawn.index]
    figure.update_yaxes(tickvals=np.arange(len(drawn)), ticktext=names, range=[len(drawn) - 0.4, -0.6], showgrid=True)
    figure.add_scatter(
        x=rows["specific_r"].to_numpy(np.float32),
        y=drawn.index.get_indexer(rows["group"]),
        text=_labels(rows),
        customdata=rows["drug"].to_numpy(),
        mode="markers",
        marker={"size": 8, "color": np.where(rows["own_marker"], theme.ACCENT, theme.NEUTRAL)}
        | {"symbol": np.where(rows["own_marker"], "circle", "circle-open")},
        hovertemplate="%{text}: %{x:.2f}<extra></extra>",
    )
    which = f" These are the {len(drawn)} best of {len(groups):,}, by their median." * (len(drawn) < len(groups))
    return Card(
        f"Specific accuracy by {by}",
        f"Drugs with the same {by} should fare alike. A filled point has a marker of its own.{which} Click a drug.",
        figure=figure,
        data=rows[["drug", "group", "specific_r"]].join(groups, on="group").rename(columns={"group": by}),
        opens=OPENS_POINT,
        wide=True,
    )


def tested_cohort(view: View) -> Iterator[Card]:
    """Yield the leading cohort's cards, if any cohort was tested against a drug."""
    if view.summary.leading:
        yield from answer.leading_cohort(view)


def one_drug(view: View) -> Iterator[Card]:
    """Yield the chosen drug's model beside simpler explanations, its single markers, and its held-out lines."""
    names = _ranked(view)["drug"].tolist()
    name = view.choice("drug", names)
    drug = view.tables["drugs"].set_index("drug").loc[name]
    rows = _explanations(drug, within="stratum" in view.tables["_folds"])
    facts = {"Target": drug["target"], "Pathway": drug["pathway"], "Cell lines": f"{drug['n']:,}"}
    facts["Specific r"] = theme.interval(drug["specific_r"], drug["specific_low"], drug["specific_high"], chance=0)
    facts["q"] = theme.p_value(drug["q"])
    if pd.notna(drug.get("replication_r")):
        facts["q in the second screen"] = theme.p_value(drug["replication_q"])
    yield Card(
        f"What predicts {name}",
        "All on the same held-out lines. Compare the model, in green, with the grey points below it: one that comes "
        "as far is a simpler explanation. Single markers were chosen anew in each fold. Bars are 95% intervals.",
        figure=interval_figure(rows, x="Held-out Pearson r").update_layout(height=110 + 30 * len(rows)),
        data=rows.drop(columns="colour"),
        stats={title: words for title, words in facts.items() if words},
        controls=[Choice("drug", "Drug", {each: each for each in names}, name)],
        relaunch=Relaunch("Open as a model", {"drug": name}),
        links=_batch_link(view, [name], "Try other methods"),
        badge=None if drug["own_marker"] else "No expression marker of its own shown",
        wide=True,
    )
    markers = view.tables["markers"]
    markers = markers[markers["drug"] == name].drop(columns="drug")
    guide = "Found on all lines, within tissues and beyond general sensitivity. Click a gene for its other drugs."
    yield Card(
        f"Genes that mark {name}",
        guide if len(markers) else "No single gene or mutation marks this drug, once the number tried is allowed for.",
        table=named(markers, MARKER_COLUMNS) if len(markers) else None,
        opens=Opens("gene", tab="Genes", column="Gene"),
        wide=True,
    )
    yield from held_out_lines(view, name, drug["measure"])


def _explanations(drug: pd.Series, *, within: bool) -> pd.DataFrame:
    def row(name: str, value: str, bounds: str | None = None, colour: str = theme.NEUTRAL) -> dict[str, object]:
        ends = {end: np.nan if bounds is None else drug.get(bounds + end) for end in ("low", "high")}
        return {"name": name, "value": drug.get(value), **ends, "colour": colour}

    rows = [row("Overall: the model", "overall_r", colour=theme.ACCENT), row("Overall: tissue means", "tissue_r")]
    level = "Within tissues" if within else "Overall"
    rows = [
        *(rows if within else []),
        row(f"{level}: the model", "r", "", theme.ACCENT),
        row(f"{level}: general sensitivity", "general_r"),
        row("Specific: the model", "specific_r", "specific_", theme.ACCENT),
    ]
    for kind in ("gene", "mutation"):
        holds = drug[f"{kind}_q"] < MAX_Q
        rows.append(row(f"Specific: best {kind}" + f" ({drug[f'best_{kind}']})" * bool(holds), f"{kind}_r"))
    rows.append(row("Specific: the model, second screen", "replication_r", "replication_", theme.ACCENT))
    return pd.DataFrame(rows).astype(dict.fromkeys(["value", "low", "high"], float)).dropna(subset="value")


def gene_to_drugs(view: View) -> Iterator[Card]:
    """Yield the drugs that the chosen gene marks, and every gene that marks any."""
    markers = view.tables["markers"]
    if markers.empty:
        guide = "No single gene or mutation marks a drug, once the number tried is allowed for."
        yield Card("Drugs that a gene marks", guide, wide=True)
        return
    names = markers["gene"].unique().tolist()
    gene, asked = view.choice("gene", names), view.selection.get("gene")
    if asked and asked != gene:
        yield Card("This gene marks no drug", "It is not among any drug's leading single markers.", wide=True)
    rows = markers[markers["gene"] == gene].merge(view.tables["drugs"][["drug", "target"]])
    yield Card(
        f"Drugs that {gene} marks",
        "High expression, or the mutation, goes with sensitivity or resistance, within tissues and beyond general "
        "sensitivity. These r are from all lines, so the largest are a little flattered. Click a drug to see it.",
        table=named(rows.drop(columns=["gene", *["target"] * bool(rows["target"].eq("").all())]), MARKER_COLUMNS),
        controls=[Choice("gene", "Gene", {name: name for name in sorted(names)}, gene)],
        opens=OPENS_DRUG,
        wide=True,
    )
    strongest = markers.groupby(["gene", "kind"], sort=False).agg(
        drugs=("drug", "size"), drug=("drug", "first"), direction=("direction", "first"), r=("r", "first")
    )
    words = {"gene": "Gene", "kind": "Measured as", "drugs": "Drugs marked", "drug": "Its strongest drug"}
    table = named(strongest.reset_index(), words | {key: MARKER_COLUMNS[key] for key in ("direction", "r")})
    some = f" The {MAX_MARKERS_LISTED:,} strongest are shown; the download has all." * (len(table) > MAX_MARKERS_LISTED)
    yield Card(
        "All marker genes",
        f"Each is among a drug's leading single markers, after correcting for every pair tried.{some} Click a gene.",
        table=table.head(MAX_MARKERS_LISTED),
        data=table,
        opens=Opens("gene", column="Gene"),
        wide=True,
    )


def general_sensitivity(view: View) -> Iterator[Card]:
    """Yield the shared cards on a model's genes. They are no links, since a screen's Genes tab shows other genes."""
    for card in [*genes.signature(view), *enrichment.enriched_pathways(view)]:
        links_genes = card.opens and card.opens.tab == "Genes"
        yield replace(card, opens=None, guide=printed_guide(card)) if links_genes else card


TABS: Tabs = {
    "Answer": (overview, tested_cohort),
    "One drug": (one_drug,),
    "Genes": (gene_to_drugs,),
    "Drugs": (drug_predictions,),
    "Cohorts": (validation.cohort_detail,),
    "General sensitivity": (general_sensitivity,),
}
