"""What went in: the steps in numbers, the studies, and their differences before and after ComBat."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.wording import counted
from components import theme
from components.cards import Card, View
from components.sections.methods.pathway_net.naming import (
    OPENS_SAMPLE,
    classes_of,
    figures_of,
    study_colours,
    tuning_words,
)

MAX_IN_LEGEND = 12


def steps(view: View) -> Iterator[Card]:
    """Yield the table of the method's five steps, with the numbers of this run."""
    studies, pathways, run = view.tables["studies"], view.tables["pathways"], figures_of(view)
    training, blind = (studies[studies["role"] == role] for role in ("held out", "blind test"))
    scored = (pathways["not_scored_because"] == "").sum()
    outcomes = {
        "1. Merge the studies": f"{studies['n'].sum():,} samples of {_studies(studies)}, with {run.genes:,} genes",
        "2. Reserve a blind test": f"{blind['n'].sum():,} samples of {_studies(blind)}" if len(blind) else "None",
        "3. Remove study effects (ComBat)": f"{training['n'].sum():,} training samples of {_studies(training)}",
        "4. Score pathways (Pathifier)": f"{scored:,} of {len(pathways):,} gene sets",
        "5. Select pathways (elastic net)": f"{np.count_nonzero(pathways['coefficient'].fillna(0)):,} kept, at "
        f"α = {theme.significant(run.alpha)} and λ = {theme.significant(run.lambda_)} "
        f"({tuning_words(view, 'chosen')})",
    }
    yield Card(
        "The five steps",
        f"For the final model. The held-out figures repeat steps 3 to 5 in each of "
        f"{len(view.tables['fold_models'])} folds.",
        table=pd.DataFrame({"Step": list(outcomes), "Outcome": list(outcomes.values())}),
        wide=True,
    )


def study_effects(view: View) -> Iterator[Card]:
    """Yield the samples' first two principal components, before and after ComBat."""
    samples, (reference, other) = view.tables["_drawn_samples"], classes_of(view)
    colours = study_colours(samples["study"])
    guides = {
        "before": "Samples usually group by study, through platform and processing.",
        "after": "The studies should now overlap.",
    }
    for stage, guide in guides.items():
        if stage == "after" and len(colours) == 1:
            return
        places = view.tables["_principal_components"].query("stage == @stage").reset_index(drop=True)
        points = samples[["sample", "study", "label"]].join(places[["x", "y"]])
        x, y = (f"Component {n} ({places[f'{axis}_share'][0]:.0%} of variance)" for n, axis in enumerate("xy", 1))
        figure = theme.new_figure(x=x, y=y, height=470, showlegend=len(colours) <= MAX_IN_LEGEND, legend_font_size=11)
        for study, own in points.groupby("study", sort=False):
            own = own.sort_values("label", key=lambda labels: labels == reference)  # the legend shows the first
            figure.add_scatter(
                x=own["x"],
                y=own["y"],
                mode="markers",
                name=theme.plain(study, 24),
                marker={"color": colours[str(study)], "size": 8, "opacity": 0.8, "line": {"width": 1.2}},
                marker_line_color=colours[str(study)],
                marker_symbol=np.where(own["label"] == reference, "circle-open", "circle"),
                text=[theme.plain(name, 60) for name in own["sample"]],
                customdata=own["sample"],
                hoverinfo="text+name",
            )
        yield Card(
            "Principal components" + f" {stage} ComBat" * (len(colours) > 1),
            f"{guide} Open circles are {reference}, filled ones {other}.{drawn_note(view)}",
            figure=figure,
            data=points,
            opens=OPENS_SAMPLE,
        )


def study_table(view: View) -> Iterator[Card]:
    """Yield the table of studies, with their class counts and AUCs."""
    table, (reference, other) = view.tables["studies"], classes_of(view)
    roles = {"held out": "Training, and held out in turn", "blind test": "Blind test", "no class": "Scored only"}
    shown = {
        "Study": table["study"],
        "Dataset": table["dataset"],
        "Use": table["role"].map(roles),
        "Samples": table["n"],
        f"Class {reference}": table["n_reference"],
        f"Class {other}": table["n_other"],
        "AUC (95% interval)": [
            theme.interval(row.auc, row.auc_low, row.auc_high, chance=0.5) for row in table.itertuples()
        ],
    }
    yield Card(
        "Studies",
        "Each AUC comes from a model that never saw those samples' classes. A study of one class has none.",
        table=pd.DataFrame(shown),
        data=table,
        wide=True,
    )


def drawn_note(view: View) -> str:
    """Return a sentence for the guide if only some training samples are drawn, and otherwise nothing."""
    drawn, trained = len(view.tables["_drawn_samples"]), len(view.tables["held_out"])
    return f" {drawn:,} of the {trained:,} training samples are drawn." if drawn < trained else ""


def _studies(table: pd.DataFrame) -> str:
    return counted(table["study"].nunique(), "study", "studies")
