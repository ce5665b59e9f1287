"""Finds the pinned models' files, and downloads them when they are missing or damaged."""

import contextlib
import errno
import hashlib
import logging
import os
from dataclasses import dataclass
from pathlib import Path

from s1a.errors import SetupError
from s1a.settings import load_settings

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

_NOTES = ".s1a"
_DISK_ERRORS = (errno.ENOSPC, errno.EROFS, errno.EACCES, errno.ENOTDIR)
_log = logging.getLogger("s1a")


@dataclass(frozen=True)
class EncoderFile:
    name: str
    size: int
    sha256: str
    repository: str = REPOSITORY
    revision: str = REVISION


# Full precision: int8 vectors change with their batch and with the processor, and answers must not.
NETWORK = EncoderFile(
    "onnx/model.onnx", 90_387_606, "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e"
)
TOKENIZER = EncoderFile(
    "tokenizer.json", 711_661, "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"
)
# Needed only for questions.
PASSAGE_READER = EncoderFile(
    "model.safetensors",
    90_870_598,
    "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
)


def find(file: EncoderFile, *, verify: bool = False) -> Path | None:
    """The file, if it is on disk and whole. It is hashed if it has changed since it last was, or `verify`."""
    folder = load_settings().encoder_dir
    path = (
        folder / file.name if folder else _repository_folder(file) / "snapshots" / file.revision / file.name
    )
    return path if _is_whole(path, file, verify) else None


def fetch(file: EncoderFile, *, verify: bool = False) -> Path:
    """Asks nothing of the hub unless the file is missing or damaged."""
    if path := find(file, verify=verify):
        return path
    if folder := load_settings().encoder_dir:
        raise SetupError(
            f"{folder / file.name} is missing or damaged; "
            f"copy it from {file.repository} or unset S1A_ENCODER_DIR."
        )
    try:
        path = _download(file)
    except Exception as error:  # the hub client raises its own, its HTTP library's and the system's errors
        is_local = isinstance(error, OSError) and error.errno in _DISK_ERRORS
        cause = os.strerror(error.errno) if is_local else type(error).__name__  # type: ignore[attr-defined]
        remedy = "set HF_HOME to a folder with room" if is_local else "go online and run `s1a doctor --fix`"
        raise SetupError(
            f"The model {file.repository} is missing or damaged, and could not be downloaded ({cause}); "
            f"{remedy}, or set S1A_ENCODER_DIR to a copy."
        ) from error
    if path is None:
        raise SetupError(
            f"The download of {file.name} is damaged; check the network and run `s1a doctor --fix`."
        )
    if file == NETWORK:
        # Now rather than at the first question, which may be asked offline.
        with contextlib.suppress(SetupError):
            fetch(PASSAGE_READER)
    return path


def _download(file: EncoderFile) -> Path | None:
    from filelock import FileLock, Timeout
    from huggingface_hub import hf_hub_download

    _check_hub(file)
    folder = _repository_folder(file)
    (folder / _NOTES).mkdir(parents=True, exist_ok=True)
    # The system releases it when its process dies, so one that is left on disk holds nobody up.
    lock = FileLock(folder / _NOTES / f"{file.sha256}.lock")
    try:
        lock.acquire(timeout=1)
    except Timeout:
        _log.info("Waiting for another download of %s.", file.name)
        lock.acquire()
    try:
        if path := find(file):
            return path
        _log.info("Downloading %s of %s (%.0f MB), once.", file.name, file.repository, file.size / 1e6)
        # The hub client trusts whatever is in its cache, until it is forced.
        for force in (False, True):
            (folder / "snapshots" / file.revision / file.name).unlink(missing_ok=True)
            path = Path(
                hf_hub_download(file.repository, file.name, revision=file.revision, force_download=force)
            )
            if _is_whole(path, file, verify=True):
                for leftover in (folder / "blobs").glob(f"{path.resolve().name}*.incomplete"):
                    leftover.unlink(missing_ok=True)
                return path
        return None
    finally:
        lock.release()


def _check_hub(file: EncoderFile) -> None:
    """Raises at once without a network, where a download would retry for a long while."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError

    with contextlib.suppress(HfHubHTTPError):  # a busy hub is worth those retries
        get_hf_file_metadata(hf_hub_url(file.repository, file.name, revision=file.revision), timeout=30)


def _repository_folder(file: EncoderFile) -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE, "models--" + file.repository.replace("/", "--"))


def _is_whole(path: Path, file: EncoderFile, verify: bool) -> bool:
    """Hashing would slow every start, so a note says when the file was last changed and found whole."""
    settings = load_settings()
    folders = [] if settings.encoder_dir else [_repository_folder(file) / _NOTES]
    notes = [folder / f"{file.sha256}.whole" for folder in (*folders, settings.cache)]
    try:
        status = path.stat()
        if status.st_size != file.size:
            return False
        state = os.fsencode(f"{status.st_mtime_ns} {path}")
        if not verify and any(_holds(note, state) for note in notes):
            return True
        with path.open("rb") as stream:
            is_whole = hashlib.file_digest(stream, "sha256").hexdigest() == file.sha256
    except OSError:
        return False
    for note in notes:
        with contextlib.suppress(OSError):  # the hub's cache may be read-only
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_bytes(state if is_whole else b"")
            if is_whole:
                break
    return is_whole


def _holds(note: Path, state: bytes) -> bool:
    try:
        return note.read_bytes() == state
    except OSError:
        return False
