"""Builds `.venv` from the lock file, unless it is up to date. Needs nothing but the standard library."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
LOCK = ROOT / "requirements.lock"
STAMP = VENV / "built-from"
# openJiuwen does not install on anything newer.
SUPPORTED = ("3.11", "3.12", "3.13")


def main() -> None:
    wanted = hashlib.sha256(
        LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    ).hexdigest()
    if PYTHON.exists() and STAMP.exists() and STAMP.read_text() == wanted:
        return
    print("Building .venv from requirements.lock; the first time takes a minute or two.", file=sys.stderr)
    if version_of(PYTHON) not in SUPPORTED or not succeeds(PYTHON, "-m", "pip", "--version", quiet=True):
        create()
    packages = ("--quiet", "--requirements", LOCK, "--editable", ROOT)
    # uv is many times faster, but only pip knows of a mirror in pip's own configuration.
    if not (
        (
            install_uv()
            and succeeds(PYTHON, "-m", "uv", "pip", "install", "--python", PYTHON, "--compile", *packages)
        )
        or succeeds(PYTHON, "-m", "pip", "install", "--quiet", "--requirement", LOCK, "--editable", ROOT)
    ):
        sys.exit("The packages could not be installed; check the network and run `make setup` again.")
    STAMP.write_text(wanted)


def create() -> None:
    candidates = [sys.executable, *filter(None, (shutil.which(f"python{minor}") for minor in SUPPORTED))]
    python = next((each for each in candidates if version_of(each) in SUPPORTED), None)
    make_venv(python or sys.executable)
    if python is None:
        # uv can fetch an interpreter; it must not be running from the folder that it replaces.
        helper = ROOT / ".venv-bootstrap"
        fetched = install_uv() and shutil.move(VENV / "bin" / "uv", helper)
        made = fetched and succeeds(helper, "venv", "--clear", "--seed", "--python", SUPPORTED[-1], VENV)
        helper.unlink(missing_ok=True)
        if not made:
            sys.exit(
                f"s1a needs Python {SUPPORTED[0]} to {SUPPORTED[-1]}; install one and run `make setup` again."
            )


def make_venv(python: str) -> None:
    command = (python, "-m", "venv", "--clear", VENV)
    if succeeds(*command, quiet=True):
        return
    package = f"python{version_of(python)}-venv"  # Debian ships the venv module apart
    can_install = os.geteuid() == 0 and shutil.which("apt-get") and succeeds("apt-get", "update", "-qq")
    if not (can_install and succeeds("apt-get", "install", "-y", "-qq", package) and succeeds(*command)):
        sys.exit(f"{python} cannot make a virtual environment; install {package} and run `make setup` again.")


def install_uv() -> bool:
    pin = next(line for line in LOCK.read_text().splitlines() if line.startswith("uv=="))
    return succeeds(PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", pin, quiet=True)


def version_of(python: str | Path) -> str:
    try:
        ask = [str(python), "-c", "import sys; print('%d.%d' % sys.version_info[:2])"]
        return subprocess.run(ask, capture_output=True, text=True, check=False).stdout.strip()
    except OSError:
        return ""


def succeeds(*command: str | Path, quiet: bool = False) -> bool:
    return subprocess.run([str(part) for part in command], capture_output=quiet, check=False).returncode == 0


if __name__ == "__main__":
    main()
