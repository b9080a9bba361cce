"""One batch: its progress, or its runs with corrected verdicts and the comparison of its methods."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import Input, State, dcc, html

from components import theme
from components.banner import verdict_badge
from components.cards import Card
from components.comparison.paired import difference_card, difference_table
from components.layout import (
    RESEARCH_ONLY,
    asking_first,
    badge,
    dialog,
    dialog_button,
    page_title,
    panel,
    simple_table,
    simulated_badge,
    when,
)
from pages.explorer import explorer
from pages.job_progress import batch_progress
from pages.server.guard import Visit, callback, navigate, redraw
from pages.server.page import ID, Address, Page, Subject, add_page, id_at
from services.batch_view import Try, compare_methods, tries_of, verdicts_in_words
from services.batches import cancel_batch, delete_batch
from services.run_view import method_title
from storage.batches import find_batch, rename_batch, share_batch
from storage.jobs import UNFINISHED
from storage.schema import Batch, Job


def subject(visit: Visit, address: Address) -> Subject:
    return _subject(visit, *find_batch(visit.store, visit.viewer, address.parts["id"]))


def _subject(visit: Visit, batch: Batch, runs: list[Job]) -> Subject:
    def methods(_selection: Mapping[str, str]) -> Iterator[Card]:
        return (replace(card, simulated=any(run.simulated for run in runs)) for card in _method_cards(visit, runs))

    tabs = {"Methods": methods} if len({run.method for run in runs}) > 1 else {}
    tabs["Figures"] = lambda _selection: iter([_figures_card(batch, runs)])
    return Subject(runs[0].id, repr([(run.id, run.status) for run in runs]), tabs)


def layout(visit: Visit, address: Address) -> list[Any]:
    batch, runs = find_batch(visit.store, visit.viewer, address.parts["id"])
    mine = all(map(visit.viewer.owns, runs))
    title = page_title(
        batch.name,
        f"A batch of {batch.tries:,} runs · {when(runs[0].created)}",
        badges=simulated_badge(any(run.simulated for run in runs)),
        actions=[dialog_button("Share, rename or delete" if visit.has_accounts else "Rename or delete", "batch")]
        * mine,
    )
    dialogs = [_manage_dialog(visit, batch, runs)] * mine
    if any(run.status in UNFINISHED for run in runs):
        return [title, batch_progress(visit, batch, runs), *dialogs]
    missing = Counter(run.status for run in runs if run.status != "done") + Counter(deleted=batch.tries - len(runs))
    lost = ", ".join(f"{count:,} {status}" for status, count in missing.items())
    guide = (
        "Each cell has the figure that decided its run, with its own 95% interval, and the verdict after Holm's "
        "correction. A run's own page gives its verdict without that."
    )
    verdicts = panel(
        verdicts_in_words(batch, runs),
        html.P(guide + f" These count as tries too: {lost}." * bool(lost), className="guide"),
        html.Div(_drugs_by_methods(tries_of(batch, runs)), className="scroll", tabIndex=0),
    )
    explored = explorer(visit, _subject(visit, batch, runs), address)
    return [title, verdicts, explored, html.P(RESEARCH_ONLY, className="quiet footnote"), *dialogs]


def _drugs_by_methods(tries: list[Try]) -> html.Table:
    methods, rows = list(dict.fromkeys(each.run.method for each in tries)), []
    for drug in dict.fromkeys(each.drug for each in tries):
        own = {each.run.method: each for each in tries if each.drug == drug}
        done = [each.run.id for each in own.values() if each.run.status == "done"]
        compare = dcc.Link("Compare", href=f"/compare/{'-'.join(done)}") if len(done) > 1 else ""
        rows.append([drug, *(_cell(own[method]) if method in own else "" for method in methods), compare])
    return simple_table(["Drug", *map(method_title, methods), "Side by side" * (len(methods) > 1)], rows)


def _cell(each: Try) -> html.Div:
    run, found = each.run, each.deciding
    words = f"{theme.effect_text(found.effect)} {found.effect.metric}, {found.where}" if found else "Open"
    state = verdict_badge(each.corrected.verdict) or [badge(run.status.capitalize(), run.status)]
    return html.Div([*state, dcc.Link(words, href=f"/runs/{run.id}")], className="row")


def _method_cards(visit: Visit, runs: list[Job]) -> Iterator[Card]:
    means, by_drug = (
        [replace(each, first=method_title(each.first), second=method_title(each.second)) for each in differences]
        for differences in compare_methods(visit.store, runs)
    )
    if not means:
        yield Card("Which method is better", "No two finished runs have held-out scores of the same lines and folds.")
        return
    guide = "Held-out correlations on the same lines and folds. A mean speaks of these drugs, and not of others."
    yield difference_card("Which method is better", guide, means, counted="Lines")
    if len(by_drug) > len(means):
        guide = f"The same for each drug. The answer allows for {len(by_drug):,} comparisons (Holm)."
        yield Card("Drug by drug", guide, table=difference_table(by_drug, "Lines"), wide=True)


def _figures_card(batch: Batch, runs: list[Job]) -> Card:
    rows = []
    for each in tries_of(batch, runs):
        row: dict[str, Any] = {"Drug": each.drug, "Method": method_title(each.run.method)}
        if each.deciding:
            effect = each.deciding.effect
            row |= {"Decided by": f"{effect.metric}, {each.deciding.where}", "Value": effect.value}
            row |= {"95% interval from": effect.low, "95% interval to": effect.high, "p": effect.p}
        row |= {"Corrected p": each.corrected.p, "Own verdict": each.run.outcome.get("verdict")}
        rows.append(row | {"Corrected verdict": each.corrected.verdict or each.run.status})
    table = pd.DataFrame(rows, columns=max((list(row) for row in rows), key=len))
    guide = "The best of many runs is flattered by having been picked. Confirm it on other samples."
    return Card("Every run", guide, table=table, data=table.assign(Run=[run.id for run in runs]), wide=True)


def _manage_dialog(visit: Visit, batch: Batch, runs: list[Job]) -> dmc.Modal:
    parts: list[Any] = [
        dmc.TextInput(id="batch-title", label="Name", value=batch.name),
        html.Div(html.Button("Rename", id="batch-rename", className="button primary")),
    ]
    if visit.has_accounts:
        words = "Everyone with an account here may open this batch"
        parts.append(dmc.Switch(id="batch-in-lab", label=words, checked=all(run.shared for run in runs)))
    sure = html.Button("Delete for good", id="batch-delete", className="button danger")
    warning = "This removes all its runs, with their evidence and share links. It cannot be undone."
    return dialog(
        "batch", "This batch", html.Div([*parts, asking_first("Delete this batch", warning, sure)], className="stack")
    )


@callback(Input("batch-cancel", "n_clicks"), State("url", "href"))
def cancel(visit: Visit, clicks: int, href: str) -> None:
    if clicks:
        cancel_batch(visit.store, visit.viewer, id_at(visit, href))
        redraw()


@callback(Input("batch-rename", "n_clicks"), State("batch-title", "value"), State("url", "href"))
def rename(visit: Visit, _clicks: int, name: str, href: str) -> None:
    rename_batch(visit.store, visit.viewer, id_at(visit, href), str(name or ""))
    redraw()


@callback(Input("batch-in-lab", "checked"), State("url", "href"))
def share_with_lab(visit: Visit, shared: bool, href: str) -> None:
    share_batch(visit.store, visit.viewer, id_at(visit, href), bool(shared))


@callback(Input("batch-delete", "n_clicks"), State("url", "href"))
def delete(visit: Visit, clicks: int, href: str) -> None:
    if clicks:
        delete_batch(visit.store, visit.viewer, id_at(visit, href))
        navigate("/runs")


add_page(Page(f"/batches/{ID}", layout, subject))
