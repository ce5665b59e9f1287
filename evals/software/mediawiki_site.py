"""Debian's MediaWiki on SQLite and PHP's own server, filled with the bundled wiki's articles."""

import contextlib
import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from evals.software.site import Data, Place, Row, Site, free_port, opened, restorer, run_step, running
from s1a.envs.wikigame.local_site import bundled_wiki
from s1a.errors import SetupError

PROGRAM = Path("/usr/share/mediawiki")
_SETTINGS = Path(__file__).with_name("LocalSettings.php")
_USER, _PASSWORD = "Librarian", "quiet-reading-room-7"
_MAIN_PAGE = """Welcome to '''Small Wiki''', a short encyclopedia that anyone can edit.

== Topics ==
* [[Science]]
* [[History]]
* [[Earth]]
* [[Sport]]
* [[Music]]
* [[Food]]
"""
_TELLING_PARAMETERS = ("action", "search", "diff", "oldid", "target")
_NAMESPACES = {0: "", 1: "Talk:", 2: "User:", 3: "User talk:"}
_PAGES = """
    SELECT page_id, page_namespace, page_title, old_text, rev_minor_edit, comment_text, actor_name
    FROM page
    JOIN revision ON rev_id = page_latest
    JOIN slots ON slot_revision_id = rev_id
    JOIN content ON content_id = slot_content_id
    JOIN text ON old_id = CAST(substr(content_address, 4) AS INTEGER)
    LEFT JOIN revision_comment_temp ON revcomment_rev = rev_id
    LEFT JOIN comment ON comment_id = revcomment_comment_id
    LEFT JOIN actor ON actor_id = rev_actor
"""
_OTHER_ROWS = {
    "user": "SELECT user_id, user_name FROM user",
    "watch": "SELECT wl_id, wl_title FROM watchlist WHERE wl_namespace % 2 = 0",
    "protection": "SELECT pr_id, pr_type FROM page_restrictions",
    "block": "SELECT ipb_id, ipb_address FROM ipblocks",
    "preference": "SELECT rowid, up_property FROM user_properties WHERE up_property NOT LIKE 'rcfilters%'"
    " AND up_property != 'watchlisttoken'",  # the wiki writes these itself when a page is only looked at
}


class Wiki(Site):
    def __init__(self, origin: str, folder: Path) -> None:
        super().__init__(origin, "/index.php/Main_Page", {"WIKI_PASSWORD": _PASSWORD})
        self._folder = folder
        self._restore = restorer(folder / "wiki.sqlite", folder / "wikicache.sqlite")

    def place(self, url: str) -> Place:
        address = urlsplit(url)
        query = dict(parse_qsl(address.query))
        title = query.get("title") or unquote(address.path.removeprefix("/index.php").lstrip("/"))
        title = title.replace("_", " ")
        if "search" in query:
            title = "Special:Search"
        elif title.startswith("Special:") and "/" in title:
            title, _, query["target"] = title.partition("/")
        told = {name: query[name].replace("_", " ") for name in _TELLING_PARAMETERS if name in query}
        return Place(title, {name: " ".join(value.casefold().split()) for name, value in told.items()})

    def reset(self) -> None:
        self._restore()

    def data(self) -> Data:
        rows = {}
        with opened(self._folder / "wiki.sqlite") as database:
            database.text_factory = bytes.decode
            for key, space, title, text, minor, summary, author in database.execute(_PAGES):
                name = _NAMESPACES.get(space, f"{space}:") + _text(title).replace("_", " ")
                remarks = {"summary": _text(summary), "author": _text(author)}
                rows["page", key] = Row(name, {"text": _text(text), "minor": bool(minor)}, remarks)
            for table, query in _OTHER_ROWS.items():
                for key, name in database.execute(query):
                    rows[table, key] = Row(_text(name).replace("_", " "), {})
        return Data(rows, (self._folder / "saves").stat().st_size)

    def log_in(self) -> dict[str, str]:
        with self.client() as client:
            tokens = client.get("/api.php?action=query&meta=tokens&type=login&format=json").json()
            form = {"username": _USER, "password": _PASSWORD, "loginreturnurl": self.origin}
            form["logintoken"] = tokens["query"]["tokens"]["logintoken"]
            reply = client.post("/api.php?action=clientlogin&format=json", data=form).json()
            if reply.get("clientlogin", {}).get("status") != "PASS":
                raise SetupError(f"MediaWiki refused its own account ({reply}); delete its cached folder.")
            return dict(client.cookies)

    def is_logged_in(self, cookies: dict[str, str]) -> bool:
        with self.client(cookies) as client:
            reply = client.get("/api.php?action=query&meta=userinfo&format=json").json()
            return bool(reply["query"]["userinfo"]["name"] == _USER)


def _text(value: bytes | str | None) -> str:
    return value.decode() if isinstance(value, bytes) else value or ""


def missing(cache: Path) -> str | None:
    if reason := _missing_packages():
        return reason
    if not _installed(cache).is_dir():
        return f"MediaWiki is not set up in {cache}; run `python -m evals.software.run --install`."
    return None


def _missing_packages() -> str | None:
    if not (PROGRAM / "index.php").is_file() or not shutil.which("php"):
        return "MediaWiki is not installed; run `apt-get install mediawiki php-cli php-sqlite3`."
    return None


def install(cache: Path) -> None:
    if reason := _missing_packages():
        raise SetupError(reason)
    if not missing(cache):
        return
    cache.mkdir(parents=True, exist_ok=True)
    # The folder appears whole or not at all.
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        folder = Path(scratch, "wiki")
        (folder / "cache").mkdir(parents=True)
        database = ["--dbtype=sqlite", "--dbname=wiki", f"--dbpath={folder}", f"--confpath={scratch}"]
        account = [f"--pass={_PASSWORD}", "Small Wiki", _USER]
        unwritten = {"MW_CONFIG_FILE": str(Path(scratch, "LocalSettings.php"))}
        _maintain("install", [*database, "--server=http://127.0.0.1", *account], unwritten)
        files = []
        for title, text in _articles().items():
            files.append(Path(scratch, f"{title}.txt"))
            files[-1].write_text(text, encoding="utf-8")
        variables = _variables(folder, "http://127.0.0.1")
        _maintain("importTextFiles", ["--overwrite", "--rc", f"--user={_USER}", *map(str, files)], variables)
        for script in ("runJobs", "rebuildtextindex"):
            _maintain(script, [], variables)
        (folder / "saves").write_bytes(b"")
        folder.rename(_installed(cache))


@contextlib.contextmanager
def start(cache: Path) -> Iterator[Site]:
    address = f"127.0.0.1:{free_port()}"
    origin = f"http://{address}"
    with tempfile.TemporaryDirectory(prefix="s1a-mediawiki-") as scratch:
        folder = Path(shutil.copytree(_installed(cache), Path(scratch, "wiki")))
        command = ["php", "-d", "opcache.enable_cli=1", "-S", address, "-t", str(PROGRAM)]
        variables = {**_variables(folder, origin), "PHP_CLI_SERVER_WORKERS": "4"}
        with running(command, variables, Path(scratch, "server.log"), f"{origin}/index.php/Main_Page"):
            yield Wiki(origin, folder)


def _articles() -> dict[str, str]:
    wiki, _ = bundled_wiki()
    redirects = {title: f"#REDIRECT [[{target}]]" for title, target in wiki.redirects.items()}
    return {**wiki.markup, **redirects, "Main Page": _MAIN_PAGE}


def _installed(cache: Path) -> Path:
    """A new folder whenever MediaWiki, its settings or the articles change."""
    sources = [(PROGRAM / "includes" / "Defines.php").read_text(), _SETTINGS.read_text(), _articles()]
    return cache / f"mediawiki-{hashlib.sha256(repr(sources).encode()).hexdigest()[:12]}"


def _variables(folder: Path, origin: str) -> dict[str, str]:
    return {"MW_CONFIG_FILE": str(_SETTINGS), "WIKI_FOLDER": str(folder), "WIKI_ORIGIN": origin}


def _maintain(script: str, arguments: list[str], variables: dict[str, str]) -> None:
    command = ["php", str(PROGRAM / "maintenance" / f"{script}.php"), *arguments]
    run_step(f"run MediaWiki's {script}.php", command, variables)
