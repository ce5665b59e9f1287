"""Django's admin over a plant nursery's stock. Django has an environment of its own, apart from ours."""

import contextlib
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from evals.software.site import Data, Place, Row, Site, free_port, opened, restorer, run_step, running

VERSION = "5.2.7"
_PACKAGES = (f"Django=={VERSION}", "asgiref==3.10.0", "sqlparse==0.5.3")
_USER, _PASSWORD = "admin", "trowel-and-twine-42"
_TABLES = (
    *("nursery_supplier", "nursery_plant", "nursery_delivery"),
    *("auth_user", "auth_group", "auth_group_permissions", "auth_user_groups", "auth_user_user_permissions"),
)
_IDLE_PARAMETERS = {"_changelist_filters", "_facets", "all"}


class Admin(Site):
    def __init__(self, origin: str, database: Path) -> None:
        super().__init__(origin, "/admin/", {"ADMIN_PASSWORD": _PASSWORD})
        self._database = database
        self._restore = restorer(database)

    def place(self, url: str) -> Place:
        address = urlsplit(url)
        query = {name: " ".join(value.casefold().split()) for name, value in parse_qsl(address.query)}
        return Place(address.path, {name: query[name] for name in query.keys() - _IDLE_PARAMETERS})

    def reset(self) -> None:
        self._restore()

    def data(self) -> Data:
        rows: dict[tuple[str, int], Row] = {}
        with opened(self._database) as database:
            for table in _TABLES:
                for record in database.execute(f"SELECT * FROM {table}"):
                    fields = dict(record)
                    key = fields.pop("id")
                    fields.pop("last_login", None)
                    for parent in ("plant", "supplier"):
                        if parent_key := fields.pop(f"{parent}_id", None):
                            fields[parent] = rows[parent, parent_key].name
                    name = fields.get("name") or fields.get("username") or str(key)
                    rows[table.partition("_")[2], key] = Row(name, fields)
            (saves,) = database.execute("SELECT count(*) FROM django_admin_log").fetchone()
        return Data(rows, saves)

    def log_in(self) -> dict[str, str]:
        with self.client() as client:
            token = client.get("/admin/login/").cookies["csrftoken"]
            form = {"username": _USER, "password": _PASSWORD, "csrfmiddlewaretoken": token}
            return {"sessionid": client.post("/admin/login/", data=form).cookies["sessionid"]}

    def is_logged_in(self, cookies: dict[str, str]) -> bool:
        with self.client(cookies) as client:
            return client.get("/admin/").is_success


def missing(cache: Path) -> str | None:
    if not (_environment(cache) / "installed").is_file():
        return f"Django {VERSION} is not in {cache}; run `python -m evals.software.run --install`."
    return None


def install(cache: Path) -> None:
    if missing(cache):
        folder = _environment(cache)
        run_step("make Django's environment", [sys.executable, "-m", "venv", "--clear", folder])
        run_step("install Django", [folder / "bin" / "python", "-m", "pip", "install", *_PACKAGES])
        (folder / "installed").touch()


@contextlib.contextmanager
def start(cache: Path) -> Iterator[Site]:
    port = free_port()
    origin = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory(prefix="s1a-django-") as scratch:
        database = Path(scratch, "nursery.sqlite")
        python = _environment(cache) / "bin" / "python"
        command = [str(python), "-m", "evals.software.nursery.serve", str(database), str(port), _USER]
        variables = {"PYTHONPATH": str(Path(__file__).parents[2]), "NURSERY_PASSWORD": _PASSWORD}
        with running(command, variables, Path(scratch, "server.log"), f"{origin}/admin/login/"):
            yield Admin(origin, database)


def _environment(cache: Path) -> Path:
    return cache / f"django-{VERSION}"
