"""Finds a split's games in a folder, or in archives, which are unpacked once."""

import hashlib
import os
import re
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from s1a.errors import SetupError, UsageError, one_line
from s1a.settings import load_settings
from s1a.textfiles import user_path

GAME_FILE, SCENE_FILE = "game.tw-pddl", "traj_data.json"
UNSEEN = "valid_unseen"
SPLITS = (UNSEEN, "valid_seen", "valid_train", "train")
MAX_BYTES = 2 * 2**30
"""For one archive, unpacked: several times the size of the largest split."""

_FOR_TEACHING = ("train", "valid_train")
_ARCHIVE_ENDINGS = (".tar.gz", ".tgz", ".tar")
_RELEASE = "json_2.1.1"
_REMEDY = "run alfworld-download, or give --data the folder that holds json_2.1.1 or a split's .tar.gz"


def find_games(data: Path | None, variant: str = "", *, teaching: bool = False) -> list[Path]:
    """In a fixed order that mixes the kinds of task, so that the first few are a fair sample."""
    root = data or user_path(os.environ.get("ALFWORLD_DATA") or "~/.cache/alfworld")
    if not root.exists():
        raise UsageError(f"There are no ALFWorld games at {root}; {_REMEDY}.")
    wanted = [_split_named(variant)] if variant else _FOR_TEACHING if teaching else [UNSEEN]
    splits = _splits_in(root)
    source = next((splits[split] for split in wanted if split in splits), None if splits else root)
    if source is None:
        raise UsageError(
            f"{root} has no {' or '.join(wanted)}; name another, as alfworld:{next(iter(splits))}."
        )
    games = _games_in(source)
    if not games:
        raise UsageError(f"{source} holds no {GAME_FILE}; {_REMEDY}.")
    if source == root and variant and not all(wanted[0] in game.parts for game in games):
        raise UsageError(
            f"{root} is not the split {wanted[0]}; give the folder above it, or drop :{variant}."
        )
    if teaching and any(UNSEEN in game.parts for game in games):
        raise UsageError(f"{UNSEEN} is the test split, so it may not teach; use alfworld:valid_train.")
    return sorted(games, key=lambda game: hashlib.sha256("/".join(game.parts[-3:]).encode()).digest())


def _split_named(variant: str) -> str:
    for name in (variant.lower(), f"valid_{variant.lower()}"):
        if name in SPLITS:
            return name
    raise UsageError(f"ALFWorld has no split {one_line(variant, 40)!r}; choose from {', '.join(SPLITS)}.")


def _splits_in(root: Path) -> dict[str, Path]:
    """Each split's folder or, failing that, its archive."""
    found: dict[str, Path] = {}
    for split in SPLITS:
        for name in (f"{_RELEASE}/{split}", split, *(split + ending for ending in _ARCHIVE_ENDINGS)):
            if (root / name).exists():
                found.setdefault(split, root / name)
    return found


def _games_in(source: Path) -> list[Path]:
    if source.is_file() and source.suffix == Path(GAME_FILE).suffix:
        return [source.absolute()]
    if source.is_file():
        games = list(_unpacked(source).rglob(GAME_FILE))
        # An archive of a whole release is played as its folder would be.
        games = [game for game in games if UNSEEN in game.parts] or games
    else:
        # No deeper than SPLIT/TASK/TRIAL, so that a wrong folder is refused quickly.
        games = [game for depth in range(3) for game in source.absolute().glob("*/" * depth + GAME_FILE)]
    return [game for game in games if _is_playable(game)]


def _is_playable(game: Path) -> bool:
    """ALFWorld's own loader leaves out the same games, which is how the unseen split comes to 134."""
    task = game.parent.parent.name
    if "movable" in task or "Sliced" in task:
        return False
    try:
        content = game.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {game} ({error.strerror}); restore it.") from None
    return b'"solvable": false' not in content and b'"solvable":false' not in content


def _unpacked(archive: Path) -> Path:
    if not archive.name.lower().endswith(_ARCHIVE_ENDINGS):
        raise UsageError(f"{archive} is neither a game nor a tar archive; {_REMEDY}.")
    try:
        with archive.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError as error:
        raise UsageError(f"Cannot read {archive} ({error.strerror}); check the path.") from None
    folder = load_settings().cache / "alfworld" / "games" / digest
    if folder.is_dir():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        # The folder appears whole or not at all, so an interrupted run leaves nothing to trip over.
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            staged = Path(scratch, "unpacked")
            staged.mkdir()
            for parts, content in _packed_games(archive):
                staged.joinpath(*parts).parent.mkdir(parents=True, exist_ok=True)
                staged.joinpath(*parts).write_bytes(content)
            staged.rename(folder)
    except OSError as error:
        if not folder.is_dir():  # or else another run finished first
            raise SetupError(
                f"Cannot write to {folder.parent} ({error.strerror}); set S1A_CACHE to another folder."
            ) from None
    return folder


def _packed_games(archive: Path) -> Iterator[tuple[list[str], bytes]]:
    """The games' ordinary files, each under the plain names in its path. Links and devices are ignored."""
    size = 0
    try:
        with tarfile.open(archive) as tar:
            for member in tar:
                size += member.size + tarfile.BLOCKSIZE
                if size > MAX_BYTES:
                    raise UsageError(f"{archive} unpacks to over {MAX_BYTES:,} bytes; give one split of it.")
                parts = [part for part in re.split(r"[/\\:]", member.name) if part.strip(". ")]
                is_wanted = member.isfile() and parts and parts[-1] in (GAME_FILE, SCENE_FILE)
                if is_wanted and (content := tar.extractfile(member)):
                    yield parts, content.read()
    except (tarfile.TarError, OSError, EOFError, zlib.error):
        raise UsageError(f"{archive} is damaged or cut short; download it again.") from None
