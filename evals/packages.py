"""Installs the third-party widgets that popups and CAPTCHAs are measured on: python -m evals.packages"""

import mimetypes
import subprocess
import sys
from pathlib import Path

from s1a.loopback import Response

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


def are_installed() -> bool:
    return DJANGO_PYTHON.exists() and all((NODE_MODULES / name.split("@")[0]).is_dir() for name in _NPM)


def package_file(path: str) -> Response:
    """Answers a request for `/npm/PACKAGE/FILE`."""
    file = (NODE_MODULES / path.removeprefix("/npm/")).resolve()
    if not file.is_relative_to(NODE_MODULES.resolve()) or not file.is_file():
        return Response("Not found", status=404)
    return Response(file.read_bytes(), content_type=f"{mimetypes.guess_type(file)[0]}; charset=utf-8")


def main() -> None:
    uv = [sys.executable, "-m", "uv", "--quiet"]
    npm = [
        "npm",
        "install",
        "--silent",
        "--no-save",
        "--ignore-scripts",
        "--prefix",
        str(NODE_MODULES.parent),
    ]
    subprocess.run([*npm, *_NPM], check=True)
    subprocess.run([*uv, "venv", "--allow-existing", str(DJANGO_PYTHON.parent.parent)], check=True)
    subprocess.run([*uv, "pip", "install", "--python", str(DJANGO_PYTHON), *_PYPI], check=True)


if __name__ == "__main__":
    main()
