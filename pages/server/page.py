"""What a page is, and how a URL finds it."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from analysis.errors import UserError
from components.cards import Card
from pages.server.guard import Visit

ID = "(?P<id>[0-9a-f]{12})"


class SignedOutError(UserError):
    pass


@dataclass(frozen=True)
class Address:
    """A URL as the browser reports it. None of it is trusted."""

    parts: Mapping[str, str]  # the named groups of the page's path
    query: Mapping[str, str]
    fragment: str
    kept: Mapping[str, Any] = field(default_factory=dict)  # from before Back or a reload; see assets/kept.js


@dataclass(frozen=True)
class Subject:
    """Something to explore in tabs of cards: a run, a comparison, a dataset."""

    record_id: str  # its drawn tabs leave the cache when this record is deleted
    version: str  # changes whenever the cards would; with the record's id, the cache's key
    tabs: Mapping[str, Callable[[Mapping[str, str]], Iterable[Card]]]  # title -> cards for a selection
    can_relaunch: bool = False
    files: Mapping[str, Callable[[], tuple[str, bytes]]] = field(default_factory=dict)  # for `file_button`
    evidence: Collection[str] = ()  # the tabs that were added later, which stand apart


@dataclass(frozen=True)
class Page:
    path: str  # a regular expression
    layout: Callable[[Visit, Address], Any]
    subject: Callable[[Visit, Address], Subject] | None = None
    public: bool = False


_pages: list[Page] = []


def add_page(page: Page) -> None:
    _pages.append(page)


def locate(visit: Visit, href: object) -> tuple[Page, Address]:
    url = urlsplit(str(href))
    for page in _pages:
        if match := re.fullmatch(page.path, unquote(url.path).rstrip("/") or "/"):
            if not (page.public or visit.viewer.is_member):
                raise SignedOutError("Sign in to open this page.")
            return page, Address(match.groupdict(), dict(parse_qsl(url.query)), url.fragment)
    raise UserError("There is no page at this address.")


def id_at(visit: Visit, href: object) -> str:
    """The id of the record that a page shows, or "". It comes from the browser: open it through `storage.access`."""
    return locate(visit, href)[1].parts.get("id", "")
