"""Downloads the official Wikispeedia archives once, and reads them without trusting the paths inside."""

import logging
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from s1a.errors import SetupError, UsageError
from s1a.settings import load_settings

OFFICIAL_URL = "https://snap.stanford.edu/data/wikispeedia"
GRAPH_ARCHIVE = "wikispeedia_paths-and-graph.tar.gz"
GRAPH_FOLDER = "wikispeedia_paths-and-graph"
TEXT_ARCHIVE = "wikispeedia_articles_plaintext.tar.gz"
TEXT_FOLDER = "plaintext_articles"
MAX_BYTES = 400 * 2**20
"""For one archive, packed or unpacked: several times the size of the larger."""

_GRAPH_FILES = ("articles.tsv", "links.tsv", "paths_finished.tsv")
_TIMEOUT_SECONDS = 30

_log = logging.getLogger("s1a")


def fetch_wikispeedia(url: str = OFFICIAL_URL, *, max_bytes: int = MAX_BYTES) -> Path:
    """The cached folder of the data set, downloaded from the two archives under `url` if it is not there."""
    folder = load_settings().cache / "wikispeedia"
    if _is_whole(folder):
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        # The folder appears whole or not at all, so an interrupted run leaves nothing to trip over.
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix="wikispeedia-") as scratch:
            staged = Path(scratch, "unpacked")
            for name, inner in ((GRAPH_ARCHIVE, GRAPH_FOLDER), (TEXT_ARCHIVE, TEXT_FOLDER)):
                _download(f"{url.rstrip('/')}/{name}", Path(scratch, name), max_bytes)
                _unpack(Path(scratch, name), staged / inner, max_bytes)
            if not _is_whole(staged):
                raise SetupError(f"The archives at {url} are not Wikispeedia's; give a copy with --data.")
            if not _is_whole(folder):
                shutil.rmtree(folder, ignore_errors=True)
                staged.rename(folder)
    except UsageError:
        raise SetupError(f"The download from {url} is damaged; retry, or give a copy with --data.") from None
    except OSError as error:
        if not _is_whole(folder):  # or else another run finished first
            raise SetupError(
                f"Cannot write to {folder.parent} ({error.strerror}); set S1A_CACHE to another folder."
            ) from None
    return folder


def packed_files(archive: Path, max_bytes: int = MAX_BYTES) -> Iterator[tuple[str, bytes]]:
    """The bare name and content of each ordinary file. Folders in names, links and devices are ignored."""
    unpacked = 0
    try:
        with tarfile.open(archive) as tar:
            for member in tar:
                unpacked += member.size + tarfile.BLOCKSIZE
                if unpacked > max_bytes:
                    raise SetupError(_too_large(archive.name, max_bytes))
                name = PurePosixPath(member.name.replace("\\", "/").replace(":", "/")).name
                # Archives made on a Mac hold a hidden twin of every file.
                if member.isfile() and name[:1] not in ("", ".") and (content := tar.extractfile(member)):
                    yield name, content.read()
    except (tarfile.TarError, OSError, EOFError, zlib.error):
        raise UsageError(f"{archive} is damaged or cut short; download it again.") from None


def _download(url: str, path: Path, max_bytes: int) -> None:
    import httpx  # slow to import, and needed only once

    _log.info("Downloading %s, once.", url)
    try:
        with (
            httpx.stream("GET", url, follow_redirects=True, timeout=_TIMEOUT_SECONDS) as response,
            path.open("wb") as file,
        ):
            for chunk in response.raise_for_status().iter_raw():
                file.write(chunk)
                if file.tell() > max_bytes:
                    raise SetupError(_too_large(url, max_bytes))
    except httpx.HTTPError as error:
        refused = isinstance(error, httpx.HTTPStatusError)
        cause = f"status {response.status_code}" if refused else type(error).__name__
        raise SetupError(
            f"Could not download {url} ({cause}); go online, or give a folder with both archives with --data."
        ) from None


def _unpack(archive: Path, folder: Path, max_bytes: int) -> None:
    folder.mkdir(parents=True)
    for name, content in packed_files(archive, max_bytes):
        if name in _GRAPH_FILES or name.endswith(".txt"):
            (folder / name).write_bytes(content)


def _is_whole(folder: Path) -> bool:
    has_graph = all((folder / GRAPH_FOLDER / name).is_file() for name in _GRAPH_FILES)
    return has_graph and any((folder / TEXT_FOLDER).glob("*.txt"))


def _too_large(what: str, max_bytes: int) -> str:
    return f"{what} holds over {max_bytes:,} bytes, more than Wikispeedia does; give a true copy with --data."
