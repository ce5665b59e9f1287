"""Python's documentation, as Debian's python3-doc installs it."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from evals.browse.evaluate import folder_site
from evals.software.site import Place, Site
from s1a.errors import SetupError
from s1a.loopback import serve

HTML = Path("/usr/share/doc/python3/html")


class Docs(Site):
    def place(self, url: str) -> Place:
        address = urlsplit(url)
        words = dict(parse_qsl(address.query)).get("q", "").casefold().split()
        return Place(address.path, {"q": " ".join(words)} if words else {})


def missing(cache: Path) -> str | None:
    if not (HTML / "searchindex.js").is_file():
        return "Python's documentation is not installed; run `apt-get install python3-doc`."
    return None


def install(cache: Path) -> None:
    if reason := missing(cache):
        raise SetupError(reason)


@contextlib.contextmanager
def start(cache: Path) -> Iterator[Site]:
    with serve(folder_site(HTML)) as origin:
        yield Docs(origin, "/index.html")
