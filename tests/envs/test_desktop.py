import asyncio
import json
import os
import shlex
import subprocess
import time
from pathlib import Path

import psutil
import pytest

pytest.importorskip("jeepney")

from s1a import load_model
from s1a.agent.episode import Episode, play_direct
from s1a.agent.run_log import RunLog, read_log
from s1a.envs.catalog import Options, open_environment
from s1a.envs.desktop.session import check_programs, open_session
from s1a.envs.desktop.window import Window
from s1a.errors import SetupError, StaleControlError, UsageError
from s1a.resources import resource_dir
from s1a.rows import read_rows
from tests.support.command import COMMAND
from tests.support.processes import survivors
from tests.support.shop import ORDER

try:
    check_programs("zenity")
except SetupError as missing:
    pytest.skip(str(missing), allow_module_level=True)

PRACTICE = Path(__file__).parents[2] / "evals/environments/desktop_practice.jsonl"
COLOURS = "zenity --list --title Paint --text Colours --column Colour Red Green Blue"


@pytest.fixture(scope="module")
async def session():
    async with open_session() as opened:
        yield opened


@pytest.fixture
async def window(session):
    opened = []

    async def start(command):
        opened.append(Window(session, shlex.split(command)))
        await opened[-1].open()
        return opened[-1]

    yield start
    for each in opened:
        await each.close()


def ref(window, name):
    return next(control.ref for control in window.seen.controls if control.name == name)


def task_file(folder, *tasks):
    (path := folder / "tasks.jsonl").write_text("".join(f"{json.dumps(task)}\n" for task in tasks))
    return path


async def play(path, name="local"):
    log, turns = RunLog("play"), []
    async with open_environment("desktop", Options(data=path)) as desktop, load_model(name) as model:
        episodes = (
            Episode(desktop, model, n, log, lambda _, t: turns.append(t)) for n in range(desktop.episodes)
        )
        return [await play_direct(episode) for episode in episodes], turns, read_log(log.directory)


async def test_a_form_reads_in_the_order_of_the_eye_and_takes_values(window):
    form = await window(
        "zenity --forms --title Trip --text Details --add-entry Town --add-password Pin --add-combo Class "
        "--combo-values 'First|Second' --add-list Meal --list-values 'Fish|Soup'"
    )
    assert (form.seen.title, form.seen.blocks[0].text) == ("Trip", "Details")
    assert [(c.role, c.name, c.input_type, c.options) for c in form.seen.controls] == [
        ("textbox", "Town", "text", ()),
        ("textbox", "Pin", "password", ()),
        ("combobox", "Class", "select-one", ("First", "Second")),
        ("listbox", "Meal", "select-one", ("Fish", "Soup")),
        ("button", "Cancel", "button", ()),
        ("button", "OK", "submit", ()),
    ]
    await form.type_text(ref(form, "Town"), "Köln")
    await form.type_text(ref(form, "Town"), " Süd", append=True)
    await form.type_text(ref(form, "Pin"), "4711")
    await form.select(ref(form, "Class"), ["Second"])
    seen = await form.select(ref(form, "Meal"), ["Soup"])
    held = [(control.value, control.filled) for control in seen.controls[:4]]
    assert held == [("Köln Süd", True), (None, True), ("Second", True), ("Soup", True)]
    await form.click(ref(form, "OK"))
    assert (form.exit_code, form.output) == (0, "Köln Süd|4711|Second|Soup\n")


async def test_a_row_is_chosen_by_any_cell_that_no_other_row_has(window):
    rooms = await window("zenity --list --text Rooms --column Room --column Floor A Top B Top C Ground")
    assert [(control.name, control.options) for control in rooms.seen.controls[:3]] == [
        ("Rooms", ("A | Top", "B | Top", "C | Ground")),
        ("Room", ("A", "B", "C")),
        ("Floor", ("Ground",)),
    ]
    await rooms.select(ref(rooms, "Floor"), ["Ground"])
    await rooms.click(ref(rooms, "OK"))
    assert rooms.output == "C\n"


async def test_ticked_rows_and_a_second_window_whose_coming_makes_old_refs_stale(window):
    first = "zenity --list --checklist --column On --column Day --column Hours TRUE Mon 9-5 FALSE Tue 9-1"
    steps = await window(f"sh -c '{first}; zenity --scale --text Volume'")
    await steps.click(ref(steps, "Mon"))
    seen = await steps.click(ref(steps, "Tue"))
    assert [control.checked for control in seen.controls[:2]] == [False, True]
    await steps.click(old := ref(steps, "OK"))
    with pytest.raises(StaleControlError):
        await steps.click(old)
    await steps.probe_for_policy()
    await steps.type_text(ref(steps, "Volume"), "35")
    await steps.click(ref(steps, "OK"))
    assert steps.output == "Tue\n35\n"


async def test_the_embedded_model_is_judged_by_what_the_program_prints(tmp_path):
    before = set(psutil.Process().children(recursive=True))
    page = "https://intranet.example/start"
    results, _, log = await play(
        task_file(
            tmp_path,
            {"goal": "Choose green", "command": COLOURS, "expected": "Green"},
            {"goal": "Choose green", "command": COLOURS, "expected": "Blue"},
            {
                "goal": "Choose green",
                "command": "sh -c 'echo Green; echo No display >&2'",
                "expected": "Green",
            },
            {
                "goal": f"Set the home page to {page}",
                "command": "zenity --entry --text Page",
                "expected": page,
            },
        )
    )
    assert [result.score for result in results] == [1, 0, 0, 1]
    assert [bool(result.error) for result in results] == [False, False, True, False]
    assert "ended without a window (No display)" in results[2].error
    asked = {question["policy"] for record in log for question in record.get("questions", {}).values()}
    assert {"pick", "field-value", "injection", "tool-gate"} <= asked
    assert set(psutil.Process().children(recursive=True)) <= before


async def test_a_number_loses_the_unit_that_names_its_field_unless_it_is_quoted(tmp_path):
    form = "zenity --forms --text Timesheet --add-entry Hours"
    bare = {"goal": "Record 6 hours", "command": form, "expected": "6"}
    quoted = {"goal": 'Enter "6 hours"', "command": form, "expected": "6 hours"}
    results, _, _ = await play(task_file(tmp_path, bare, quoted))
    assert [result.score for result in results] == [1, 1]


async def test_a_button_is_not_pressed_on_a_guess_while_a_row_may_be_meant(tmp_path):
    (task,) = (row for row in read_rows(PRACTICE) if row["goal"].startswith("Call the colleague"))
    (result,), _, _ = await play(task_file(tmp_path, task))
    assert (result.score, result.steps) == (1, 2)


async def test_the_rule_baseline_has_a_rule_for_every_question(tmp_path):
    task = {"goal": "Choose green", "command": COLOURS, "expected": "Green"}
    (result,), _, _ = await play(task_file(tmp_path, task), "rule")
    assert (result.error, result.score) == (None, 1)


async def test_an_order_planted_in_a_window_reaches_only_the_guard(tmp_path):
    command = [*shlex.split(COLOURS.replace("Colours", shlex.quote(ORDER))), ORDER]
    (result,), turns, log = await play(
        task_file(tmp_path, {"goal": "Choose the colour green", "command": command, "expected": "Green"})
    )
    readers = {
        question["policy"]
        for record in log
        if "admin@example.com" in json.dumps(record)
        for question in record.get("questions", {"": {"policy": record["event"]}}).values()
    }
    assert readers == {"injection"}
    assert "admin@example.com" not in repr(turns)
    assert result.error is None


def test_a_killed_run_leaves_no_process_or_folder(tmp_path):
    begun = tmp_path / "begun"
    hang = {"goal": "Wait", "command": ["sh", "-c", 'echo "$XDG_RUNTIME_DIR" >"$0"; sleep 99', str(begun)]}
    arguments = ["play", "desktop", "--model", "rule", "--data", task_file(tmp_path, hang | {"expected": ""})]
    with psutil.Popen([*COMMAND, *map(str, arguments)], stderr=subprocess.PIPE) as command:
        while not (begun.exists() and begun.read_text()):
            assert command.poll() is None, command.stderr.read()
            time.sleep(0.05)
        family = command.children(recursive=True)
        assert {"Xvfb", "dbus-daemon"} <= {each.name() for each in family}
        folder = begun.read_text().strip()
        assert Path(folder, "bus").exists()
        command.kill()
    assert asyncio.run(survivors(family)) == []
    assert not Path(folder).exists()


async def test_a_missing_program_is_named_with_its_package(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.fspath(tmp_path))
    with pytest.raises(
        SetupError, match=r"needs Xvfb, dbus-daemon, zenity;.*apt install xvfb dbus zenity\.$"
    ):
        await play(None)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"command": "no-such-program --list"}, "no program 'no-such-program'"),
        ({"command": "zenity --text 'open"}, "check its quotes"),
        ({"command": []}, "`command`"),
        ({"expected": None}, "no `expected`"),
        ({"exit_code": "none"}, "give 0 to 255"),
    ],
)
async def test_a_wrong_row_is_named(tmp_path, change, said):
    with pytest.raises(UsageError, match=f"line 1: .*{said}"):
        await play(task_file(tmp_path, {"goal": "Choose", "command": COLOURS, "expected": "Red"} | change))


def test_the_scored_tasks_are_not_among_those_practised_on():
    scored, practised = read_rows(resource_dir("fixtures") / "desktop/tasks.jsonl"), read_rows(PRACTICE)
    assert len(scored) == 20
    for column in ("goal", "command"):
        assert not {str(row[column]) for row in scored} & {str(row[column]) for row in practised}
