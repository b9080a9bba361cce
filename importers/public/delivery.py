"""The files of one entry as they arrive: each in its own folder, with those that failed listed beside them."""

import gzip
import shutil
import tarfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import IO, cast

from analysis.errors import UserError
from importers.files import limits
from importers.files.archives import tar_members, zip_members
from importers.public.catalogue import Entry, Member, Remote
from importers.public.download import Downloader, DownloadError


@dataclass(frozen=True)
class Failure:
    message: str
    publisher: str
    page: str  # where a person can get the file


@dataclass
class Delivery:
    entry: Entry
    folder: Callable[[str], Path]  # makes the folder for a name; the same name gives the same folder on a later try
    report: Callable[[str, float], None]
    files: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))  # by role
    failures: list[Failure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def download(self, remote: Remote) -> Path:
        """Return the path of the file once it has arrived, or raise DownloadError."""
        return Downloader(self.entry.publisher, self.report).fetch(remote, self.folder(remote.name))

    def add(self, remote: Remote) -> None:
        """Download a file into its role, or an archive's members into theirs. A failure is listed, not raised."""
        try:
            if remote.role:
                path = self.download(remote)
                self.files[remote.role].append(path)
            else:
                self._add_members(remote)
        except UserError as error:
            self.fail(str(error), remote.page)

    def fail(self, message: str, page: str = "") -> None:
        """List a failure, with the `page` where a person can get the file."""
        self.failures.append(Failure(message, self.entry.publisher.name, page or self.entry.page))

    def _add_members(self, remote: Remote) -> None:
        folders = {member: self.folder(f"{remote.name}/{number}") for number, member in enumerate(remote.members)}
        # The archive goes only once all its members are out.
        unpacked = any(any(folder.glob("[!.]*")) for folder in folders.values())
        if not unpacked or (self.folder(remote.name) / remote.name).exists():
            archive = self.download(remote)
            self.report(f"Unpacking {remote.name}", 0.0)
            try:
                _unpack(archive, folders)
            except (gzip.BadGzipFile, tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError) as error:
                for path in [archive, *(path for folder in folders.values() for path in folder.iterdir())]:
                    path.unlink()
                raise DownloadError(remote, "the archive is damaged") from error
            archive.unlink()
        for member, folder in folders.items():
            for path in folder.glob("[!.]*"):
                self.files[member.role].append(path)
                self.notes.append(f"Took {path.name} from {remote.name} for the {member.role}.")
                if "zscore" in path.name.lower():
                    self.notes.append(f"{path.name} holds z-scores, because the study has no other expression values.")


def _unpack(path: Path, folders: Mapping[Member, Path]) -> None:
    with ExitStack() as stack:
        if path.suffix == ".zip":
            contents = zip_members(path.name, stack.enter_context(zipfile.ZipFile(path)))
        else:
            contents = tar_members(path.name, cast(IO[bytes], stack.enter_context(gzip.open(path))), stack)
        names = [packed.name for packed in contents]
        wanted = {name: folder for member, folder in folders.items() if (name := _find(path, member, names))}
        # In the archive's own order, since a step back unpacks a tar.gz from its start.
        for packed in contents:
            if folder := wanted.get(packed.name):
                limits.check_bytes(packed.name, packed.size)
                with packed.open() as source, (folder / ".partial").open("wb") as target:
                    shutil.copyfileobj(source, target, 2**20)
                (folder / ".partial").rename(folder / PurePosixPath(packed.name).name)


def _find(archive: Path, member: Member, names: list[str]) -> str | None:
    found = [
        name
        for pattern in member.names
        for name in sorted(names, key=len)
        if fnmatchcase(PurePosixPath(name).name.lower(), pattern)
    ]
    if not found and not member.optional:
        raise UserError(f"{archive.name} holds no {member.role} table, and a dataset needs one.")
    return min(found, key=lambda name: "zscore" in name.lower(), default=None)
