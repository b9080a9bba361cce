"""What may be downloaded: the entries of `catalogue.toml`, any GEO series, a TCGA cancer type, a cBioPortal study."""

import json
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from analysis.errors import UserError

CATALOGUE_FILE = Path(__file__).with_name("catalogue.toml")
CBIOPORTAL = "cbioportal:"  # a study's key is its id after this

Role = Literal["expression", "samples", "responses", "mutations", "probes"]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Publisher(_Record):
    name: str
    terms: str
    terms_address: str
    redirects: tuple[str, ...] = ()  # hosts, as https://host, that its addresses may lead on to


class Member(_Record):
    """A file to take out of an archive."""

    role: Role
    names: tuple[str, ...]  # wildcard patterns; the first that matches a file decides
    optional: bool = False


class Remote(_Record):
    """One file at a publisher."""

    name: str
    address: str
    role: Role | None = None  # an archive has members instead
    members: tuple[Member, ...] = ()
    size: int | None = None
    checksum: str = ""  # "md5:…" or "sha256:…"
    mirrors: tuple[str, ...] = ()  # hold the same bytes
    other_copies: tuple[str, ...] = ()  # hold the same data in other bytes, so size and checksum do not apply
    page: str = ""  # where a person finds it, if not on the entry's page

    @property
    def addresses(self) -> tuple[str, ...]:
        return (self.address, *self.mirrors, *self.other_copies)


class Entry(_Record):
    """One dataset. It is made of `files`, or of several `studies`, or else its key is a GEO series."""

    key: str
    name: str
    credit: str
    publisher: Publisher
    page: str
    size: str  # in words
    group: str = ""  # only entries with one are listed on the page
    about: str = ""
    files: tuple[Remote, ...] = ()
    studies: tuple[str, ...] = ()
    columns: dict[str, list[str]] = {}  # sample column -> the fields that it is made of
    facts: dict[str, str] = {}  # sample column -> its value, when this series is one of several studies
    choices: dict[str, Any] = {}  # of importers.choices.Choices; the user's own go before them


class Geo(_Record):
    files: str
    query: str
    counts: str


class Catalogue:
    def __init__(self, text: str) -> None:
        self._tables = tomllib.loads(text)
        self.geo = Geo(**self._tables["geo"])
        self.cancer_types: dict[str, str] = self._tables["cancer_types"]
        self.entries = {key: self._listed(key, fields) for key, fields in self._tables["entries"].items()}

    def find(self, wanted: object) -> Entry:
        """The entry for a key. Nothing but a listed key or a well-formed id gets as far as an address."""
        key = str(wanted or "").strip()
        if entry := self.entries.get(key.lower()) or self.entries.get(key.upper()):
            return entry
        if re.fullmatch("GSE[1-9][0-9]{0,8}", key.upper()):
            return self.of_family("geo", key.upper())
        if key.upper().startswith("TCGA-") and key.upper()[5:] in self.cancer_types:
            return self.of_family("tcga", key.upper()[5:])
        if study := re.fullmatch(f"{CBIOPORTAL} *([a-z0-9][a-z0-9_]{{2,79}})", key.lower()):
            return self.of_family("cbioportal", study[1])
        if key.lower().startswith(CBIOPORTAL):
            raise UserError("Give the id of a cBioPortal study, such as brca_metabric. It ends the study's address.")
        raise UserError("Give the accession of a GEO series, such as GSE33072.")

    def of_family(self, family: str, identifier: str, **own: Any) -> Entry:
        """Return the entry that a family's template makes of an id. `own` replaces fields of it."""
        fields = json.loads(json.dumps(self._tables["families"][family]).replace("{id}", identifier))
        return self._entry(fields | own)

    def _listed(self, key: str, fields: dict[str, Any]) -> Entry:
        if key.startswith("GSE"):
            return self.of_family("geo", key, **fields)
        return self._entry(fields | {"key": key, "files": [self._tables["files"][n] for n in fields.get("files", ())]})

    def _entry(self, fields: dict[str, Any]) -> Entry:
        return Entry(**fields | {"publisher": self._tables["publishers"][fields["publisher"]]})


@cache
def load_catalogue() -> Catalogue:
    """Return the bundled catalogue, which is shared between callers."""
    return Catalogue(CATALOGUE_FILE.read_text(encoding="utf-8"))
