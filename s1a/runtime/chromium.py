"""Finds or installs the browser."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from s1a.errors import SetupError, one_line
from s1a.textfiles import user_path

__all__ = ["find_chromium", "install_chromium"]

_COMMANDS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_MAC_APPS = ("Chromium", "Google Chrome", "Microsoft Edge")
_WINDOWS_PROGRAMS = ("Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe")
_CACHED_PROGRAMS = ("chrome-linux*/chrome", "chrome-mac*/*.app/Contents/MacOS/*", "chrome-win*/chrome.exe")
_INSTALL_SECONDS = 900
_CONNECT_MILLISECONDS = 4000


def find_chromium(executable_path: str | os.PathLike[str] | None = None) -> Path:
    """Looks at the argument, `S1A_CHROMIUM`, `PATH`, the usual install places and Playwright's cache."""
    from s1a.settings import load_settings  # slow, and the runtime should start first

    if named := executable_path or load_settings().chromium:
        if found := shutil.which(user_path(named)):
            return Path(found).absolute()
        source = "executable_path" if executable_path else "S1A_CHROMIUM"
        raise SetupError(f"{source} names {one_line(named)}, which is not a program; correct it or unset it.")
    for candidate in _candidates():
        if found := shutil.which(candidate):
            return Path(found).absolute()
    raise SetupError("No Chromium was found; run `s1a doctor --fix`, or install Chrome or set S1A_CHROMIUM.")


def install_chromium() -> Path:
    """Tries Playwright's download, then Debian's package when running as root."""
    download = [sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]
    patience = {"PLAYWRIGHT_DOWNLOAD_CONNECTION_TIMEOUT": str(_CONNECT_MILLISECONDS)}
    if _succeeds(download, patience) and (cached := next(_cached(), None)):
        return cached
    if shutil.which("apt-get") and os.geteuid() == 0:
        unattended = {"DEBIAN_FRONTEND": "noninteractive"}
        _succeeds(["apt-get", "update"], unattended)  # one dead source fails it, yet the rest may serve
        install = ["apt-get", "install", "--yes", "--no-install-recommends", "chromium"]
        if _succeeds(install, unattended) and (found := shutil.which("chromium")):
            return Path(found)
    raise SetupError(
        "Chromium could not be downloaded; install it with your package manager "
        "(such as `sudo apt-get install chromium`), or set S1A_CHROMIUM to a Chrome that you have."
    )


def _candidates() -> Iterator[str | Path]:
    yield from _COMMANDS
    if sys.platform == "darwin":
        for folder in (Path("/Applications"), Path.home() / "Applications"):
            yield from (folder / f"{app}.app/Contents/MacOS/{app}" for app in _MAC_APPS)
    for variable in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"):
        if programs := os.environ.get(variable):
            yield from (Path(programs, program) for program in _WINDOWS_PROGRAMS)
    yield from _cached()


def _cached() -> Iterator[Path]:
    """Playwright's downloads, newest first."""
    caches = {"darwin": Path.home() / "Library/Caches", "win32": Path.home() / "AppData/Local"}
    cache = caches.get(sys.platform) or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or cache / "ms-playwright")
    for build in sorted(
        folder.glob("chromium-*"), key=lambda path: (len(path.name), path.name), reverse=True
    ):
        for pattern in _CACHED_PROGRAMS:
            yield from build.glob(pattern)


def _succeeds(command: list[str], variables: dict[str, str]) -> bool:
    try:
        finished = subprocess.run(
            command,
            env={**variables, **os.environ},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_INSTALL_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return finished.returncode == 0
