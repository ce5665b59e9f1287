"""Finds the pinned models' files, and downloads them when they are missing or damaged."""

import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path

from s1a.errors import SetupError
from s1a.settings import load_settings

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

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
    """The file, if it is on disk and whole. Only `verify` spends the time to hash it."""
    if folder := load_settings().encoder_dir:
        path = folder / file.name
    else:
        from huggingface_hub.constants import HF_HUB_CACHE

        path = Path(
            HF_HUB_CACHE,
            "models--" + file.repository.replace("/", "--"),
            "snapshots",
            file.revision,
            file.name,
        )
    return path if _is_whole(path, file, verify) else None


def fetch(file: EncoderFile, *, verify: bool = False) -> Path:
    if path := find(file, verify=verify):
        return path
    if folder := load_settings().encoder_dir:
        raise SetupError(
            f"{folder / file.name} is missing or damaged; "
            f"copy it from {file.repository} or unset S1A_ENCODER_DIR."
        )
    from huggingface_hub import constants, hf_hub_download

    if not constants.HF_HUB_OFFLINE:
        _log.info("Downloading %s of %s (%.0f MB), once.", file.name, file.repository, file.size / 1e6)
    try:
        path = Path(hf_hub_download(file.repository, file.name, revision=file.revision))
        if not _is_whole(path, file, verify=True):
            path = Path(
                hf_hub_download(file.repository, file.name, revision=file.revision, force_download=True)
            )
    except Exception as error:  # the hub client raises its own, its HTTP library's and the system's errors
        raise SetupError(
            f"The encoder {file.repository} is not on disk and could not be downloaded "
            f"({type(error).__name__}); "
            "go online and run `s1a doctor --fix`, or set S1A_ENCODER_DIR to a copy."
        ) from error
    if not _is_whole(path, file, verify=True):
        raise SetupError(
            f"The download of {file.name} is damaged; check the network and run `s1a doctor --fix`."
        )
    return path


def _is_whole(path: Path, file: EncoderFile, verify: bool) -> bool:
    if not path.is_file() or path.stat().st_size != file.size:
        return False
    if not verify:
        return True
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == file.sha256
