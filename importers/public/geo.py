"""Where GEO keeps a series and its platform's annotation."""

import gzip
import re
import zlib
from collections.abc import Callable
from pathlib import Path

from analysis.errors import UserError
from importers.public.catalogue import Catalogue
from importers.public.download import Downloader, DownloadError


class SeveralPlatformsError(UserError):
    def __init__(self, accession: str, platforms: list[str]) -> None:
        super().__init__(f"{accession} was measured on {len(platforms)} platforms. A dataset holds one of them.")
        self.platforms = platforms


def folder_address(catalogue: Catalogue, accession: str) -> str:
    """GEO groups its folders by the accession without its last three digits."""
    kind = "series" if accession.startswith("GSE") else "platforms"
    return f"{catalogue.geo_files}/{kind}/{accession[:3]}{accession[3:][:-3]}nnn/{accession}"


def fetch_series(
    catalogue: Catalogue, downloader: Downloader, accession: str, platform: str | None, folder: Callable[[str], Path]
) -> dict[str, Path]:
    address = f"{folder_address(catalogue, accession)}/matrix/"
    matrices = _list_matrices(downloader, accession, address, folder("expression"))
    if len(matrices) > 1 and platform not in matrices:
        raise SeveralPlatformsError(accession, sorted(matrices))
    name = matrices.get(platform or "") or next(iter(matrices.values()))
    matrix = downloader.fetch(address + name, folder("expression") / name)
    if measured_on := _platform_with_values(matrix, address + name):
        return {"expression": matrix, "probes": _fetch_platform(catalogue, downloader, measured_on, folder("probes"))}
    return {"expression": matrix}


def _list_matrices(downloader: Downloader, accession: str, address: str, scratch: Path) -> dict[str, str]:
    """File names by platform, which they carry only if the series has several."""
    try:
        listing = downloader.fetch(address, scratch / f"{accession}.html")
    except DownloadError as error:
        if error.absent:
            raise UserError(f"GEO has no public series matrix for {accession}. Check the accession.") from error
        raise
    names = re.findall(rf'href="({accession}(?:-(GPL[0-9]+))?_series_matrix\.txt\.gz)"', listing.read_text("latin-1"))
    listing.unlink()
    if not names:
        raise DownloadError(address, "its folder lists no series matrix")
    return {platform: name for name, platform in names}


def _platform_with_values(matrix: Path, address: str) -> str | None:
    """The samples' platform; None if the matrix is empty, as for sequencing, whose platforms have no annotation."""
    platform = None
    try:
        with gzip.open(matrix, "rt", encoding="latin-1") as lines:
            for line in lines:
                if found := re.match(r'!Sample_platform_id\s+"?(GPL[0-9]+)', line):
                    platform = found[1]
                if line.startswith(('"ID_REF"', "ID_REF")):
                    return None if next(lines, "!").startswith("!") else platform
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        matrix.unlink()
        raise DownloadError(address, "the file is damaged") from error
    return None


def _fetch_platform(catalogue: Catalogue, downloader: Downloader, platform: str, folder: Path) -> Path:
    """GEO's own annotation, which only some platforms have, or else the submitter's table."""
    name = f"{platform}.annot.gz"
    try:
        return downloader.fetch(f"{folder_address(catalogue, platform)}/annot/{name}", folder / name)
    except DownloadError as error:
        if not error.absent:
            raise
    table = f"{catalogue.geo_query}?acc={platform}&targ=self&view=data&form=text"
    return downloader.fetch(table, folder / f"{platform}.txt")
