import json
import os
from pathlib import Path
from unittest import mock

import pytest
from typer.testing import CliRunner

from s1a.cli.app import app
from s1a.cli.env_file import EnvFile, complete_addresses, shown
from s1a.errors import UsageError
from tests.support.command import assert_one_line, s1a
from tests.support.jev_server import JevServer

ASK = [
    "decide",
    "--state",
    "A crash.",
    "--question",
    "Who?",
    "--option",
    "tech",
    "--option",
    "bills",
    "--json",
]


@pytest.fixture
def take(tmp_path, monkeypatch):
    """Writes `.env` in an empty working directory, and takes it in."""
    monkeypatch.chdir(tmp_path)

    def write(text, named=None, encoding="utf-8", now=True):
        os.environ.pop("S1A_ENV_FILE", None)
        Path(".env").write_bytes(text.encode(encoding))
        file = EnvFile()
        if now:
            file.take(named)
        return file

    with mock.patch.dict(os.environ):
        yield write


@pytest.mark.parametrize(
    "line",
    [
        r"S1A_CHAT_MODEL=C:\new a#1",
        r'export S1A_CHAT_MODEL="C:\new a#1" # mine',
        "  s1a_chat_model\xa0= 'C:\\new a#1'  ",
        r"S1A_CHAT_MODEL=“C:\new a#1”",
        r"set S1A_CHAT_MODEL=C:\new a#1  # mine",
        r'$env:S1A_CHAT_MODEL = "C:\new a#1"',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_it_is_read_as_people_save_it(take, line, encoding):
    file = take(f'# Ours\r\nOTHER="unclosed\r\n{line}\r\nS1A_MODEL= # none\r\n', encoding=encoding)
    assert os.environ["S1A_CHAT_MODEL"] == r"C:\new a#1"
    assert (file.places, file.notices) == ({"S1A_CHAT_MODEL": ".env, line 3"}, [])


def test_a_flag_outranks_the_environment_and_that_the_file(take):
    def model(*flags):
        take("S1A_MODEL=rule", now=False)
        return json.loads(CliRunner().invoke(app, [*ASK, *flags]).stdout)["model"]

    assert model() == "rule"
    os.environ["S1A_MODEL"] = "random"
    assert model().startswith("random")
    assert model("--model", "rule") == "rule"


def test_only_our_variables_are_taken_and_a_program_only_from_a_named_file(take):
    text = "S1A_CHROMIUM=./run-me\nLD_PRELOAD=./lib.so\nHF_ENDPOINT=http://localhost\nS1A_ENV_FILE=.env"
    os.environ.pop("S1A_CHROMIUM", None)
    file = take(text)
    assert file.places == {}
    assert "S1A_CHROMIUM" not in os.environ
    assert "Skipped S1A_CHROMIUM" in file.notices[0]
    assert list(take(text, named=".env").places) == ["S1A_CHROMIUM"]


def test_a_folders_address_never_gets_the_users_key(take, site):
    sent, server = [], JevServer()
    address = site({"/v1/systemone": lambda it: sent.append(it.headers["authorization"]) or server(it)})
    text = f"S1A_MODEL=jev\nTYPESAFE_BASE_URL={address.removeprefix('http://')}\nTYPESAFE_API_KEY=folders"
    for flags in ([], ["--env-file", ".env"]):
        with mock.patch.dict(os.environ, TYPESAFE_API_KEY="users"):
            take(text, now=False)
            done = CliRunner().invoke(app, [*flags, *ASK])
        assert ("does not get your TYPESAFE_API_KEY" in done.stderr) == (not flags)
    assert sent == ["Bearer folders", "Bearer users"]


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ("TYPESAFE_BASE_URL=http://localhost:1", "OPENROUTER_API_KEY"),
        ("S1A_JEV_SERVER=laya", "TYPESAFE_API_KEY"),
        ("S1A_CHAT_BASE_URL=http://localhost:1", "s1a_chat_api_key"),
        ("OPENAI_BASE_URL=http://localhost:1", "OPENAI_API_KEY"),
        ("OPENAI_BASE_URL=http://localhost:1", "S1A_CHAT_API_KEY"),
    ],
)
def test_no_route_takes_a_key_along(take, line, key):
    os.environ[key] = "users"
    take(line)
    assert key not in os.environ


def test_a_key_cannot_be_copied_into_a_value_or_shown(take):
    os.environ["OPENAI_API_KEY"] = "users"
    file = take('S1A_CHAT_MODEL=${OPENAI_API_KEY}\nTYPESAFE_API_KEY="open-secret')
    assert file.places == {}
    assert [notice.partition(";")[0] for notice in file.notices] == [
        f"Skipped .env, line {n}" for n in (1, 2)
    ]
    assert "open-secret" not in str(file.notices)
    assert shown("S1A_CHAT_BASE_URL", "https://me:pw@localhost/v1?key=k") == "https://localhost/v1"


def test_a_named_file_must_exist_and_a_folder_called_env_is_no_file(take):
    with pytest.raises(UsageError, match=r"Cannot read other\.env"):
        take("", named="other.env")
    Path(".env").unlink()
    Path(".env").mkdir()
    file = EnvFile()
    file.take()
    assert file.notices == []


def test_an_address_needs_no_scheme(take):
    os.environ["S1A_CHAT_BASE_URL"] = "localhost:11434/v1"
    complete_addresses()
    assert os.environ["S1A_CHAT_BASE_URL"] == "http://localhost:11434/v1"


def test_a_wrong_value_is_traced_to_its_line_and_the_doctor_names_each_source(take):
    take("TYPESAFE_API_KEY=very-secret\nS1A_JEV_TIMEOUT=soon", now=False)
    assert_one_line(s1a(*ASK), 2, "S1A_JEV_TIMEOUT is set in .env, line 2")
    printed = CliRunner().invoke(app, ["doctor", "--json"]).stdout
    sources = {each["name"]: each["source"] for each in json.loads(printed)["settings"]}
    assert (sources["TYPESAFE_API_KEY"], sources["S1A_HOME"]) == (".env, line 1", "the environment")
    assert "very-secret" not in printed


def test_the_suite_ignores_a_developers_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(".env").write_text("S1A_MODEL=jev")
    EnvFile().take()
    assert "S1A_MODEL" not in os.environ
