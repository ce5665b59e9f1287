"""Installs what s1a is measured on and against.

`python -m evals.packages` installs the third-party widgets. The speed benchmark installs its peers itself.
"""

import mimetypes
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from s1a.errors import SetupError, one_line
from s1a.loopback import Response
from s1a.settings import load_settings

_HOME = Path(__file__).resolve().parent.parent / ".venv"
NODE_MODULES = _HOME / "widgets/node_modules"
DJANGO_PYTHON = _HOME / "django-captcha/bin/python"
_NPM = [
    "altcha@3.5.0",
    "bootstrap@5.3.9",
    "cookieconsent@3.1.1",
    "klaro@0.7.22",
    "sweetalert2@11.26.26",
    "vanilla-cookieconsent@3.1.0",
]
_PYPI = ["django==5.2.20", "django-simple-captcha==0.8.0"]
MISSING = "needs the third-party widgets; run `python -m evals.packages`"
_UV = [sys.executable, "-m", "uv", "--quiet"]
_NPM_INSTALL = [
    "npm",
    "install",
    "--loglevel=error",
    "--no-save",
    "--no-audit",
    "--ignore-scripts",
    "--prefix",
]


@dataclass(frozen=True)
class Peer:
    requirement: str
    is_npm: bool = False


PEERS = {
    "mcp": Peer("@playwright/mcp@0.0.86", is_npm=True),
    "browser-use": Peer("browser-use==0.13.14"),
    "agent-browser": Peer("agent-browser@0.41.2", is_npm=True),
    "playwright": Peer("playwright==1.66.1"),
    "floor": Peer("websockets==17.4"),
}


def are_installed() -> bool:
    return DJANGO_PYTHON.exists() and all((NODE_MODULES / name.split("@")[0]).is_dir() for name in _NPM)


def package_file(path: str) -> Response:
    """Answers a request for `/npm/PACKAGE/FILE`."""
    file = (NODE_MODULES / path.removeprefix("/npm/")).resolve()
    if not file.is_relative_to(NODE_MODULES.resolve()) or not file.is_file():
        return Response("Not found", status=404)
    return Response(file.read_bytes(), content_type=f"{mimetypes.guess_type(file)[0]}; charset=utf-8")


def peer_folder(name: str) -> Path:
    return load_settings().cache / "peers" / name


def install_peer(name: str) -> None:
    """Into an environment of its own, unless that version is there already."""
    peer, folder = PEERS[name], peer_folder(name)
    receipt = folder / "installed.txt"
    if receipt.is_file() and receipt.read_text() == peer.requirement:
        return
    if peer.is_npm and not shutil.which("npm"):
        raise SetupError(f"{peer.requirement} needs npm; install Node.js, or leave it out with --peers.")
    print(f"Installing {peer.requirement}, once.", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    commands = (
        [[*_NPM_INSTALL, str(folder), peer.requirement]]
        if peer.is_npm
        else _environment_commands(folder / "bin/python", [peer.requirement])
    )
    for command in commands:
        finished = subprocess.run(command, capture_output=True, text=True, check=False)
        if finished.returncode:
            raise SetupError(
                f"{peer.requirement} could not be installed ({one_line(finished.stderr, 200)}); "
                "check the network, or leave it out with --peers."
            )
    receipt.write_text(peer.requirement)


def _environment_commands(python: Path, requirements: list[str]) -> list[list[str]]:
    return [
        [*_UV, "venv", "--allow-existing", "--python", sys.executable, str(python.parent.parent)],
        [*_UV, "pip", "install", "--python", str(python), *requirements],
    ]


def main() -> None:
    subprocess.run([*_NPM_INSTALL, str(NODE_MODULES.parent), *_NPM], check=True)
    for command in _environment_commands(DJANGO_PYTHON, _PYPI):
        subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
