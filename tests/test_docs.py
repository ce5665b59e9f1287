"""Runs the examples of the README and docs: each `python` block, and each `s1a` line of an `sh` block."""

import re
import shlex
from pathlib import Path

import pytest

from tests.support.command import s1a
from tests.support.shop import SHOP
from tests.support.warm import run_python

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    for page in PAGES:
        for block in re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S):
            yield page.name, block


COMMANDS = [
    line
    for _, block in blocks("sh")
    for line in block.replace("\\\n", " ").splitlines()
    if line.startswith("s1a ")
]


@pytest.mark.parametrize("program", [pytest.param(block, id=name) for name, block in blocks("python")])
def test_a_python_example_runs(site, tmp_path, program):
    program = program.replace("https://example.com", site(SHOP))
    done = run_python(program, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    for promised in re.findall(r"print\(.*\)  # (.+)", program):
        assert promised in done.stdout


@pytest.mark.parametrize("line", dict.fromkeys(COMMANDS))
def test_a_command_example_runs(site, tmp_path, line):
    done = s1a(*shlex.split(line.replace("https://example.com", site(SHOP)), comments=True)[1:], cwd=tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_to_a_file_leads_to_one(page):
    targets = re.findall(r"]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
