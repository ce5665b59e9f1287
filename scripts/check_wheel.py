"""Builds the wheel, checks what it holds, and uses it from a clean environment outside the checkout."""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import tomllib
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, ClassVar

ROOT = Path(__file__).resolve().parent.parent
UV = (sys.executable, "-m", "uv", "--quiet")
SHIPPED_SUFFIX = re.compile(r"\.(css|csv|html|jinja|js|jsonl?|md|npz|onnx|py|svg|toml|txt|typed)$")
MOST_MEGABYTES = 55
KEPT_SETTINGS = ("S1A_CHROMIUM", "S1A_ENCODER_DIR")
PAGES = {
    "/": '<title>Kettles</title><h1>Kettles</h1><a href="/about">About</a> <a href="/pricing">Pricing</a>',
    "/about": "<title>About</title><h1>About</h1><p>We make kettles.</p><p>The firm was founded in 1987.</p>",
    "/pricing": "<title>Pricing</title><h1>Pricing</h1><p>A kettle costs $30.</p>",
}


class Site(BaseHTTPRequestHandler):
    """Serves PAGES. It also stands for the model hub and for a proxy, and notes who asks for those."""

    outside_requests: ClassVar[list[str]] = []

    def answer(self) -> None:
        if self.path not in (*PAGES, "/favicon.ico") and "Chrome" not in self.headers.get("User-Agent", ""):
            self.outside_requests.append(self.requestline)
        self.send_response(200 if self.path in PAGES else 404)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(PAGES.get(self.path, "").encode())

    do_GET = do_HEAD = do_POST = do_CONNECT = answer  # noqa: N815 - the base class sets the names

    def log_message(self, format: str, *args: object) -> None:
        pass


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run(*UV, "build", "--wheel", "--out-dir", scratch, ROOT)
        (wheel,) = scratch.glob("*.whl")
        if problems := content_problems(wheel):
            sys.exit("\n".join(problems))
        venv = scratch / "venv"
        run(*UV, "venv", "--python", sys.executable, venv)
        run(*UV, "pip", "install", "--python", venv, "--constraints", ROOT / "requirements.lock", wheel)
        use(venv / "bin" / "s1a", scratch)
        print(f"{wheel.name} ({wheel.stat().st_size / 1e6:.0f} MB) is complete, and works offline.")


def content_problems(wheel: Path, root: Path = ROOT) -> list[str]:
    build = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["hatch"]["build"]
    folders = {"s1a": "s1a", **build["targets"]["wheel"]["force-include"]}
    expected = {
        f"{inside}/{path.relative_to(root / folder).as_posix()}"
        for folder, inside in folders.items()
        for path in (root / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    stray = {name for name in held if name not in expected or not SHIPPED_SUFFIX.search(name)}
    return [
        *(f"The wheel lacks {name}." for name in sorted(expected - held)),
        *(f"The wheel holds {name}, which should not ship." for name in sorted(stray)),
        *([f"The wheel is over {MOST_MEGABYTES} MB."] if wheel.stat().st_size > MOST_MEGABYTES * 1e6 else []),
    ]


def use(command: Path, scratch: Path) -> None:
    """As a new user would: `command` is an installed `s1a`."""
    folder = scratch / "work"
    folder.mkdir()
    variables = {
        name: value
        for name, value in os.environ.items()
        if name in KEPT_SETTINGS or not name.startswith(("S1A_", "PYTHON", "VIRTUAL_ENV"))
    } | {"S1A_HOME": str(scratch / "home"), "S1A_CACHE": str(scratch / "cache")}

    def s1a(*arguments: str) -> Any:
        return json.loads(run(command, *arguments, "--json", cwd=folder, env=variables))

    s1a("doctor", "--fix")
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{server.server_port}"
        variables |= dict.fromkeys(("HF_ENDPOINT", "http_proxy", "https_proxy"), f"http://{address}")
        variables |= {"no_proxy": "127.0.0.1,localhost"}
        demo = s1a("demo")
        opened = s1a("browse", address, "Open the pricing page")
        asked = s1a("browse", f"{address}/about", "When was the firm founded?")
        measured = s1a("eval", "goal-met", "--model", "rule")
        server.shutdown()
    for holds, failure in [
        (demo["win_rate"] == 1, f"The demo was lost: {demo}"),
        (opened["url"].endswith("/pricing"), f"The page was not reached: {opened}"),
        ("1987" in (asked["answer"] or ""), f"The question was not answered: {asked}"),
        (measured["n"] > 0, "The bundled set is empty."),
        (not Site.outside_requests, f"It needs the network: {Site.outside_requests}"),
        (not any(folder.iterdir()), "It wrote into the working directory."),
    ]:
        if not holds:
            sys.exit(failure)


def run(*command: str | Path, **options: Any) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    if done.returncode:
        sys.exit(f"{' '.join(done.args)} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return str(done.stdout)


if __name__ == "__main__":
    main()
