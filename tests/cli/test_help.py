import os
import re
import shlex
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from s1a.cli.app import app
from s1a.cli.pasted import as_meant
from tests.support.command import assert_one_line, s1a

GROUP = get_command(app)


@pytest.mark.parametrize("name", GROUP.commands)
def test_every_command_has_examples_that_use_its_own_options(name):
    shown = CliRunner().invoke(app, [name, "-h"]).stdout.replace("\\\n", " ")
    examples = re.findall(rf"\bs1a {name}\b(.*)", shown.partition("Example")[2].partition("\n\n")[0])
    assert examples
    options = {flag for each in GROUP.commands[name].params for flag in (*each.opts, *each.secondary_opts)}
    assert {flag for example in examples for flag in re.findall(r" (--[a-z-]+)", example)} <= options


def test_the_overview_gives_each_summary_in_full():
    shown = " ".join(CliRunner().invoke(app, ["-h"]).stdout.split())
    assert "browse Start at URL" in shown
    assert "..." not in shown.partition("Commands:")[2]


def test_the_version_is_the_installed_one():
    assert CliRunner().invoke(app, ["--version"]).stdout == f"s1a {version('s1a')}\n"


def test_a_mistyped_command_gets_a_suggestion():
    assert_one_line(s1a("brwose"), 2, "Did you mean 'browse'? See `s1a --help`.")


def test_bash_completes_a_policy():
    script = CliRunner().invoke(app, ["completion", "bash"]).stdout
    press_tab = 'COMP_WORDS=(s1a train tool-g); COMP_CWORD=2; _s1a_completion s1a; echo "${COMPREPLY[@]}"'
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-c", script + press_tab], capture_output=True, env=os.environ | {"PATH": path}
    )
    assert (done.stdout, done.stderr) == (b"tool-gate\n", b"")


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_are_offered_commands_and_options(shell):
    assert f"complete_{shell}" in CliRunner().invoke(app, ["completion", shell]).stdout
    asking = {"_S1A_COMPLETE": f"complete_{shell}", "_TYPER_COMPLETE_FISH_ACTION": "get-args"}
    for typed, offer in [("s1a wik", "wikigame"), ("s1a browse --max", "--max-steps")]:
        variables = asking | {"_TYPER_COMPLETE_ARGS": typed}
        assert offer in CliRunner().invoke(app, env=variables, prog_name="s1a").stdout


@pytest.mark.parametrize(
    ("pasted", "meant"),
    [
        ("browse “example.com” “Open the page” --json", "browse example.com 'Open the page' --json"),
        ("‘Find O’Brien’s page’ --var name=“Ann Lee”", "'Find O’Brien’s page' --var 'name=Ann Lee'"),
        ("“Search for “red kettle” here”", "'Search for “red kettle” here'"),
        ("'“Pricing” or “Plans”' “unclosed --json", "'“Pricing” or “Plans”' “unclosed --json"),
    ],
)
def test_curly_quotes_group_words_as_straight_ones_do(pasted, meant):
    assert as_meant(shlex.split(pasted)) == shlex.split(meant)
