# mypy: disable-error-code="import-not-found, misc, untyped-decorator, no-any-return"
"""Fills a new database and serves the admin on loopback. Takes DATABASE PORT USER, and NURSERY_PASSWORD."""

import os
import secrets
import sys
import tomllib
from pathlib import Path

import django
from django.apps import apps
from django.conf import settings
from django.core.management import call_command


def configure(database: str) -> None:
    contributed = ("admin", "auth", "contenttypes", "sessions", "messages", "staticfiles")
    processors = [
        "django.template.context_processors.request",
        "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages",
    ]
    settings.configure(
        ALLOWED_HOSTS=["127.0.0.1"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": database}},
        DEFAULT_AUTO_FIELD="django.db.models.AutoField",
        INSTALLED_APPS=[*(f"django.contrib.{name}" for name in contributed), "evals.software.nursery"],
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.common.CommonMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
        ],
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],  # fast, and it guards nothing
        ROOT_URLCONF="evals.software.nursery.urls",
        SECRET_KEY=secrets.token_hex(),
        STATIC_URL="/static/",
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {"context_processors": processors},
            }
        ],
        TIME_ZONE="UTC",
    )
    django.setup()


def seed(user: str) -> None:
    apps.get_model("auth.User").objects.create_superuser(user, password=os.environ["NURSERY_PASSWORD"])
    tables = tomllib.loads(Path(__file__).with_name("rows.toml").read_text(encoding="utf-8"))
    for name, table in tables.items():
        model = apps.get_model("nursery", name)
        model.objects.bulk_create(
            model(**dict(zip(table["columns"], row, strict=True))) for row in table["rows"]
        )


if __name__ == "__main__":
    database, port, user = sys.argv[1:]
    configure(database)
    call_command("migrate", run_syncdb=True, verbosity=0)
    seed(user)
    call_command("runserver", f"127.0.0.1:{port}", use_reloader=False, insecure_serving=True)
