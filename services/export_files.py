"""Several files as a user gets them: in a folder, or as a zip."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from storage.files import STAGING_PREFIX


def write_files(files: Iterable[tuple[str, bytes]], folder: Path) -> None:
    """Write all of the `files`, each a path and its content, into a folder, or none of them."""
    with all_or_nothing(folder) as staging:
        for name, content in files:
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).write_bytes(content)


@contextmanager
def all_or_nothing(folder: Path) -> Iterator[Path]:
    """Yield a place to write files, which move into `folder` only when all are written. Its other files stay."""
    existing = next(path for path in [folder, *folder.absolute().parents] if path.exists())
    with TemporaryDirectory(prefix=STAGING_PREFIX, dir=existing) as staging:
        yield Path(staging)
        for path in [path for path in Path(staging).rglob("*") if path.is_file()]:
            target = folder / path.relative_to(staging)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)


def zipped(files: Iterable[tuple[str, bytes]]) -> bytes:
    """Return a zip of the `files`, each a path and its content."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for name, content in files:
            archive.writestr(name, content)
    return buffer.getvalue()
