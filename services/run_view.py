"""A finished run as its page, its shared page and its report show it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib import import_module
from typing import Any

from dash import html

from analysis.data.selection import selection_name
from analysis.errors import UserError
from analysis.registry import EVIDENCE, FROM_PAPERS, IMPORTED, MODELS, find_method, module_name
from analysis.spec import Spec
from analysis.validation.clinical.figures import Forest
from analysis.wording import listed
from components.banner import banner
from components.cards import Card, Section, Tabs, View, scoped_cards
from components.layout import page_title, simulated_badge, when
from components.report import render_report
from components.scorecard import Piece, scorecard, scorecard_rows
from components.sections.clinical import clinical_tabs
from components.sections.next_steps import with_next_steps
from components.sections.one_sample import sample_cards
from components.sections.record import methods_cards
from services.pooled_cohorts import pooled_forests
from storage.access import evidence_of
from storage.batches import tries_beside
from storage.jobs import UNFINISHED
from storage.neutral_names import NeutralTables
from storage.results import load_provenance, load_result, require_whole, result_folder
from storage.schema import Job
from storage.store import Store


def method_title(method: str) -> str:
    return "Imported model" if method == IMPORTED else find_method(method).title


def _tabs_of(method: str) -> Tabs:
    if method == IMPORTED:
        return {}
    tabs = import_module(f"components.sections.{module_name(method)}").TABS
    return with_next_steps(tabs) if method in MODELS and not find_method(method).every_drug else tabs


def _named_by_cohorts(title: str, job: Job) -> str:
    """Evidence that brings cohorts of its own is named after them: "Applied to battle (erlotinib)"."""
    if job.method != "apply":
        return title
    names = listed(dict.fromkeys(map(selection_name, Spec.model_validate(job.spec).cohorts)), 2)
    return f"{title} to {names[:48]}" + "…" * (len(names) > 48)


def import_methods() -> None:
    """Before any thread serves: two that enter one package by different modules can see it half imported."""
    for method in MODELS + EVIDENCE:
        find_method(method)
        _tabs_of(method)


@dataclass
class RunView:
    """The caller has checked that its reader may see `run`."""

    store: Store
    run: Job
    shows_names: bool
    only_evidence: Collection[str] | None = None  # the ids that a share link holds

    def _attached(self) -> list[Job]:
        jobs = evidence_of(self.store, self.run)
        return jobs if self.only_evidence is None else [job for job in jobs if job.id in self.only_evidence]

    @cached_property
    def evidence(self) -> list[Job]:
        return [job for job in self._attached() if job.status == "done"]

    @cached_property
    def pooled(self) -> list[Forest]:
        """The forests of the run's cohorts together with those that were applied later."""
        return pooled_forests(self.store, tuple(job.id for job in [self.run, *self.evidence]))

    @property
    def version(self) -> str:
        """Text that changes whenever the drawn tabs would, for their cache key."""
        return " ".join([str(self.shows_names), *(job.id for job in self.evidence)])

    @property
    def simulated(self) -> bool:
        return any(job.simulated for job in [self.run, *self.evidence])

    def view(self, job: Job | None = None, selection: Mapping[str, str] | None = None) -> View:
        """Return what sections draw from, for the run or for one `job` of its evidence."""
        job = job or self.run
        result = load_result(self.store, job.id)
        tables = result.tables
        if not self.shows_names:
            family = [result_folder(self.store, member.id) for member in [self.run, *self.evidence]]
            tables = NeutralTables(result_folder(self.store, job.id), family)
        return View(Spec.model_validate(job.spec), result.summary, tables, selection or {})

    def require_whole(self) -> None:
        """Raise if a stored file of the run or its evidence is missing."""
        for job in [self.run, *self.evidence]:
            require_whole(self.store, job.id)

    def banner(self, *, can_run: bool = False, live: bool = True) -> Any:
        """The verdict and the scorecard. `can_run` adds the owner's buttons; the report is not `live`."""
        self.require_whole()
        summary = self.view().summary
        tabs = {job.id: title for title, (job, _) in reversed(self.evidence_tabs().items())}
        evidence = [Piece(job.method, tabs[job.id], self.view(job).summary) for job in self.evidence]
        parts: list[Any] = [banner(summary, is_published=self.run.method in FROM_PAPERS)]
        if (tries := tries_beside(self.store, self.run)) > 1:
            warning = f"This is one of {tries:,} runs of a batch. Its verdict here does not allow for their number."
            parts.append(html.P(warning, className="card"))
        if self.run.outcome.get("has_model"):
            rows = scorecard_rows(Piece(self.run.method, None, summary), evidence, self.pooled)
            parts.append(scorecard(rows, can_run=can_run, live=live))
        return html.Div(parts, className="stack")

    def title(self, actions: Iterable[Any] = ()) -> Any:
        about = f"{method_title(self.run.method)} · {when(self.run.created)}"
        return page_title(self.run.name, about, badges=simulated_badge(self.simulated), actions=list(actions))

    def evidence_tabs(self) -> dict[str, tuple[Job, Sequence[Section]]]:
        """A tab for each piece. Unfinished ones count, so that a title is known from the launch on."""
        tabs: dict[str, tuple[Job, Sequence[Section]]] = {}
        seen = Counter(list(_tabs_of(self.run.method)))
        for job in self._attached():
            for title, sections in _tabs_of(job.method).items() if job.status in ("done", *UNFINISHED) else ():
                title = _named_by_cohorts(title, job)
                seen[title] += 1
                tabs[title if seen[title] == 1 else f"{title} ({seen[title]})"] = job, sections
        return tabs

    def tabs(self) -> dict[str, Callable[[Mapping[str, str]], Iterable[Card]]]:
        """Return, by title, the function that gives a tab's cards from the reader's selection."""
        parts = {title: (self.run, sections) for title, sections in self._own_tabs().items()}
        parts |= {title: part for title, part in self.evidence_tabs().items() if part[0].status == "done"}
        tabs = {title: partial(self._cards, *part) for title, part in parts.items()}
        scored = self.run.method != IMPORTED or self._applied
        return {**tabs, **({"One sample": self._sample_cards} if scored else {}), "Methods": self._methods_cards}

    def report(self) -> str:
        """Return the report as one HTML page."""
        tabs = {title: cards({}) for title, cards in self.tabs().items()}
        return render_report(self.run.name, [self.title(), self.banner(live=False)], tabs)

    def _own_tabs(self) -> Tabs:
        """The method's tabs, with those on patients right after its answer."""
        tabs = list(_tabs_of(self.run.method).items())
        with suppress(OSError, UserError):  # the banner reports a damaged result
            tabs[1:1] = clinical_tabs(self.view().summary, self.pooled).items()
        return dict(tabs)

    def _cards(self, job: Job, sections: Iterable[Section], selection: Mapping[str, str]) -> Iterator[Card]:
        scope = "" if job.id == self.run.id else f"{job.id[:6]}."
        for card in scoped_cards(self.view(job, selection), sections, scope):
            yield replace(card, simulated=True) if job.simulated else card

    @property
    def _applied(self) -> list[Job]:
        return [job for job in self.evidence if job.method == "apply"]

    def _sample_cards(self, selection: Mapping[str, str]) -> Iterator[Card]:
        for card in sample_cards(self.view(selection=selection), [self.view(job) for job in self._applied]):
            yield replace(card, simulated=self.simulated)

    def _methods_cards(self, _selection: Mapping[str, str]) -> Iterator[Card]:
        evidence = [self.view(job) for job in self.evidence]
        return methods_cards(self.view(), evidence, load_provenance(self.store, self.run.id))
