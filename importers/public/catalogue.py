"""What may be downloaded: the entries of `catalogue.toml`, and any GEO series."""

import re
import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from analysis.errors import UserError

CATALOGUE_FILE = Path(__file__).with_name("catalogue.toml")


@dataclass(frozen=True)
class Terms:
    summary: str
    address: str


@dataclass(frozen=True)
class Entry:
    key: str
    name: str
    credit: str
    terms: Terms
    group: str = ""
    about: str = ""
    files: dict[str, str] = field(default_factory=dict)  # role -> address; none for a GEO series, whose key says it all
    columns: dict[str, list[str]] = field(default_factory=dict)  # sample column -> the fields that it is made of


@dataclass(frozen=True)
class Catalogue:
    entries: dict[str, Entry]
    geo_files: str
    geo_query: str
    geo_terms: Terms

    def find(self, wanted: object) -> Entry:
        """An entry by its key, or a GEO series by its accession. Nothing else that a user types gets any further."""
        key = str(wanted or "").strip()
        if entry := self.entries.get(key) or self.entries.get(key.upper()):
            return entry
        if not re.fullmatch("GSE[1-9][0-9]{0,8}", key := key.upper()):
            raise UserError("Give the accession of a GEO series, such as GSE33072.", field="accession")
        return Entry(key, key, "The submitters named in its GEO record", self.geo_terms)

    def allows(self, address: str) -> bool:
        known = [
            self.geo_files,
            self.geo_query,
            *(url for entry in self.entries.values() for url in entry.files.values()),
        ]
        return urlsplit(address)[:2] in {urlsplit(url)[:2] for url in known}


def parse_catalogue(text: str) -> Catalogue:
    tables = tomllib.loads(text)
    terms = {name: Terms(**fields) for name, fields in tables["terms"].items()}
    entries = {
        key: Entry(key, **fields | {"terms": terms[fields["terms"]]}) for key, fields in tables["entries"].items()
    }
    return Catalogue(entries, tables["geo"]["files"], tables["geo"]["query"], terms["geo"])


@cache
def load_catalogue() -> Catalogue:
    return parse_catalogue(CATALOGUE_FILE.read_text(encoding="utf-8"))
