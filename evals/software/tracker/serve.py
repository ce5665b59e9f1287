# mypy: disable-error-code="import-not-found"
"""Fills a new Trac project and serves it on loopback. Takes FOLDER PORT USER, and TRACKER_PASSWORD."""

import os
import sys
import tomllib
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from acct_mgr.db import SessionStore
from trac.env import Environment
from trac.perm import PermissionSystem
from trac.ticket.model import Ticket
from trac.util.datefmt import to_utimestamp
from trac.web import standalone
from trac.wiki.model import WikiPage

OPTIONS = [
    ("project", "name", "Spoke"),
    ("project", "descr", "The bicycle rental app"),
    ("header_logo", "src", ""),
    ("trac", "database", "sqlite:db/trac.db"),
    # Dates must not depend on the machine's language and zone.
    ("trac", "default_date_format", "iso8601"),
    ("trac", "default_timezone", "UTC"),
    # Otherwise a new ticket lands in the first component, which nobody asked for.
    ("ticket", "allowed_empty_fields", "component, milestone, version"),
    ("components", "tracopt.ticket.deleter.*", "enabled"),
    ("components", "trac.versioncontrol.*", "disabled"),
    # That panel installs code, which no reset would undo.
    ("components", "trac.admin.web_ui.PluginAdminPanel", "disabled"),
    # Trac alone has only HTTP authentication. The account manager brings the form.
    ("components", "trac.web.auth.LoginModule", "disabled"),
    ("components", "acct_mgr.api.*", "enabled"),
    ("components", "acct_mgr.db.SessionStore", "enabled"),
    ("components", "acct_mgr.pwhash.HtDigestHashMethod", "enabled"),
    ("components", "acct_mgr.web_ui.LoginModule", "enabled"),
    ("account-manager", "password_store", "SessionStore"),
    ("account-manager", "cookie_refresh_pct", "0"),
]


def add_lists(project: Environment, rows: dict[str, Any]) -> None:
    with project.db_transaction as database:
        for table in ("component", "milestone", "version"):
            database(f"DELETE FROM {table}")
        for component in rows["components"]:
            database("INSERT INTO component VALUES (%s, %s, %s)", component)
        for name, due, is_completed, description in rows["milestones"]:
            time = to_utimestamp(due)
            values = (name, time, time if is_completed else 0, description)
            database("INSERT INTO milestone VALUES (%s, %s, %s, %s)", values)
        for name in rows["versions"]:
            database("INSERT INTO version VALUES (%s, 0, '')", (name,))


def add_tickets(project: Environment, rows: dict[str, Any]) -> None:
    # One a day until lately, since the timeline shows only the last month.
    first_day = datetime.now(UTC) - timedelta(days=len(rows["tickets"]) + 2)
    for day, row in enumerate(rows["tickets"]):
        ticket = Ticket(project)
        ticket.populate(dict(zip(rows["ticket_columns"], row, strict=True)))
        ticket.insert(first_day + timedelta(days=day))
    for hours, (number, author, text) in enumerate(rows["comments"], 1):
        ticket = Ticket(project, number)
        ticket.save_changes(author, text, ticket["time"] + timedelta(hours=hours))


def add_pages(project: Environment, rows: dict[str, Any], user: str) -> None:
    # Trac's own help pages would fill the timeline.
    project.db_transaction("UPDATE wiki SET time = %s", (to_utimestamp(datetime(2024, 1, 1, tzinfo=UTC)),))
    for name, text in rows["pages"].items():
        page = WikiPage(project, name)
        page.text = text
        page.save(user, "", datetime.now(UTC) - timedelta(days=20))


def create(folder: str, user: str) -> None:
    rows = tomllib.loads(Path(__file__).with_name("rows.toml").read_text(encoding="utf-8"))
    project = Environment(folder, create=True, options=OPTIONS)
    add_lists(project, rows)
    add_tickets(project, rows)
    add_pages(project, rows, user)
    project.db_transaction("INSERT INTO session VALUES (%s, 1, 0)", (user,))
    SessionStore(project).set_password(user, os.environ["TRACKER_PASSWORD"])
    PermissionSystem(project).grant_permission(user, "TRAC_ADMIN")
    project.shutdown()


if __name__ == "__main__":
    folder, port, user = sys.argv[1:]
    create(folder, user)
    sys.argv[1:] = ["--single-env", "--hostname=127.0.0.1", f"--port={port}", folder]
    standalone.main()
