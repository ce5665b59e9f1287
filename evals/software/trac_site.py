"""Trac over a small project's tickets and wiki. Trac has an environment of its own, apart from ours."""

import configparser
import contextlib
import csv
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from evals.software.site import Data, Place, Row, Site, free_port, opened, restorer, run_step, running

VERSION = "1.6"
_PACKAGES = (
    *(f"Trac=={VERSION}", "TracAccountManager==0.6.0", "Jinja2==3.1.6", "MarkupSafe==3.0.3"),
    "setuptools==78.1.1",  # Trac imports pkg_resources, which later releases drop
)
_USER, _PASSWORD = "admin", "bell-and-basket-19"
_TELLING_PARAMETERS = ("action", "version")
_LAYOUT_PARAMETERS = ("col", "format", "max", "page", "row")
_SEARCHED = ("milestone", "ticket", "wiki")
# The first column is a key, the second the row's name, and the others are its fields.
_ROWS = {
    "ticket": """SELECT id, summary, summary AS name, description, type, component, priority, severity,
        milestone, version, status, resolution, owner, reporter, cc, keywords FROM ticket""",
    "comment": """SELECT rowid, '#' || ticket, newvalue AS text FROM ticket_change
        WHERE field = 'comment' AND newvalue != ''""",
    "page": """SELECT (SELECT min(rowid) FROM wiki WHERE name = page.name), name, text, readonly
        FROM wiki AS page WHERE version = (SELECT max(version) FROM wiki WHERE name = page.name)""",
    "milestone": """SELECT rowid, name, name, description, completed > 0 AS completed,
        date(nullif(due, 0) / 1000000, 'unixepoch') AS due FROM milestone""",
    "component": "SELECT rowid, name, name, owner, description FROM component",
    "version": "SELECT rowid, name, name, time, description FROM version",
    "choice": "SELECT rowid, name, name, type, value, description FROM enum",
    "report": "SELECT id, title, title AS name, query, description FROM report",
    "permission": "SELECT rowid, username, action FROM permission",
    "attachment": "SELECT rowid, filename, type, id FROM attachment",
    "subscription": "SELECT id, class, adverb, format, priority FROM notify_subscription",
}
# Only these are the user's choice: Trac writes other attributes when a page is merely looked at.
_PREFERENCES = """
    SELECT name, value FROM session_attribute WHERE authenticated AND (name LIKE 'ui.%' OR name IN
    ('name', 'email', 'password', 'tz', 'lc_time', 'dateinfo', 'language', 'accesskeys', 'default_handler'))
"""
_SAVES = """
    SELECT (SELECT count(*) FROM ticket) + (SELECT count(*) FROM wiki)
    + (SELECT count(*) FROM (SELECT DISTINCT ticket, time FROM ticket_change))
"""


class Tracker(Site):
    def __init__(self, origin: str, folder: Path) -> None:
        super().__init__(origin, "/wiki", {"TRAC_PASSWORD": _PASSWORD})
        self._database = folder / "db" / "trac.db"
        self._restore = restorer(self._database)
        self._settings = folder / "conf" / "trac.ini"
        self._first_settings = self._settings.read_bytes()

    def place(self, url: str) -> Place:
        address = urlsplit(url)
        page, query = unquote(address.path).rstrip("/"), dict(parse_qsl(address.query))
        if page == "/query":
            return Place(page, {"tickets": self._listed(address.query)})
        if page == "/search":
            words = query.get("q", "").replace('"', " ").casefold().split()
            searched = [name for name in _SEARCHED if name in query] or _SEARCHED
            return Place(page, {"q": " ".join(words), "in": " ".join(searched)})
        told = {name: query[name] for name in _TELLING_PARAMETERS if query.get(name, "view") != "view"}
        return Place("/wiki/WikiStart" if page in ("", "/wiki") else page, told)

    def _listed(self, query: str) -> str:
        """The tickets that a query shows. Many spellings give the same list, so Trac is asked."""
        kept = [
            pair for pair in parse_qsl(query, keep_blank_values=True) if pair[0] not in _LAYOUT_PARAMETERS
        ]
        with self.client(self.log_in()) as client:
            reply = client.get(f"/query?{urlencode(kept)}&format=csv&col=id")
        if not reply.is_success:
            return "refused"
        rows = csv.DictReader(reply.content.decode("utf-8-sig").splitlines(keepends=True))
        return " ".join(sorted(row["id"] for row in rows))

    def reset(self) -> None:
        self._restore()
        # Trac loads the whole project again whenever this file is written.
        if self._settings.read_bytes() != self._first_settings:
            self._settings.write_bytes(self._first_settings)

    def data(self) -> Data:
        rows = {}
        with opened(self._database) as database:
            for table, query in _ROWS.items():
                for record in database.execute(query):
                    key, name, *values = record
                    # Trac's forms turn NULL into empty text and back.
                    fields = zip(record.keys()[2:], (value or "" for value in values), strict=True)
                    rows[table, key] = Row(name, dict(fields))
            preferences = sorted(map(tuple, database.execute(_PREFERENCES)))
            (saves,) = database.execute(_SAVES).fetchone()
        settings = configparser.RawConfigParser()
        settings.read(self._settings, encoding="utf-8")
        rows["settings", 1] = Row("trac.ini", {name: dict(part) for name, part in settings.items()})
        rows["settings", 2] = Row("preferences", {"chosen": preferences})
        return Data(rows, saves)

    def log_in(self) -> dict[str, str]:
        with self.client() as client:
            token = client.get("/login").cookies["trac_form_token"]
            form = {"username": _USER, "password": _PASSWORD, "__FORM_TOKEN": token}
            return {"trac_auth": client.post("/login", data=form).cookies["trac_auth"]}

    def is_logged_in(self, cookies: dict[str, str]) -> bool:
        with self.client(cookies) as client:
            return client.get("/admin/general/basics").is_success


def missing(cache: Path) -> str | None:
    if not (_environment(cache) / "installed").is_file():
        return f"Trac {VERSION} is not in {cache}; run `python -m evals.software.run --set unseen --install`."
    return None


def install(cache: Path) -> None:
    if missing(cache):
        folder = _environment(cache)
        run_step("make Trac's environment", [sys.executable, "-m", "venv", "--clear", folder])
        run_step("install Trac", [folder / "bin" / "python", "-m", "pip", "install", *_PACKAGES])
        (folder / "installed").touch()


@contextlib.contextmanager
def start(cache: Path) -> Iterator[Site]:
    port = free_port()
    origin = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory(prefix="s1a-trac-") as scratch:
        folder = Path(scratch, "project")
        python = _environment(cache) / "bin" / "python"
        command = [str(python), "-m", "evals.software.tracker.serve", str(folder), str(port), _USER]
        variables = {"PYTHONPATH": str(Path(__file__).parents[2]), "TRACKER_PASSWORD": _PASSWORD}
        with running(command, variables, Path(scratch, "server.log"), f"{origin}/login"):
            yield Tracker(origin, folder)


def _environment(cache: Path) -> Path:
    return cache / f"trac-{VERSION}"
