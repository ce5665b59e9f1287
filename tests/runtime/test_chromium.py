import subprocess
import sys

import pytest

from s1a.errors import SetupError
from s1a.runtime import chromium

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems have fixed install places")


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Empties the places that are searched, and makes programs in them."""
    monkeypatch.delenv("S1A_CHROMIUM", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path / "cache"))

    def make(name):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o755)
        return path

    return make


def test_each_place_outranks_those_after_it(program, monkeypatch):
    with pytest.raises(SetupError, match="s1a doctor --fix"):
        chromium.find_chromium()
    program("cache/chromium-999/chrome-linux/chrome")
    assert program("cache/chromium-1200/chrome-linux64/chrome") == chromium.find_chromium()
    assert program("bin/google-chrome") == chromium.find_chromium()
    monkeypatch.setenv("S1A_CHROMIUM", str(program("set")))
    assert chromium.find_chromium().name == "set"
    assert chromium.find_chromium(program("given")).name == "given"


def test_a_wrong_setting_is_not_passed_over(program, monkeypatch):
    program("bin/chromium")
    monkeypatch.setenv("S1A_CHROMIUM", "missing")
    with pytest.raises(SetupError, match="S1A_CHROMIUM names missing"):
        chromium.find_chromium()


def test_when_the_download_fails_only_root_gets_the_package(program, monkeypatch):
    commands = []

    def run(command, **options):
        commands.append(command[1])
        if command[:2] == ["apt-get", "install"]:
            program("bin/chromium")
        return subprocess.CompletedProcess(command, 0 if command[0] == "apt-get" else 1)

    program("bin/apt-get")
    monkeypatch.setattr(subprocess, "run", run)
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    with pytest.raises(SetupError, match="package manager"):
        chromium.install_chromium()
    monkeypatch.setattr("os.geteuid", lambda: 0)
    assert chromium.install_chromium().name == "chromium"
    assert commands == ["-m", "-m", "update", "install"]
