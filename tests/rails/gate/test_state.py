import json

import pytest

from s1a.rails.gate import Call, describe, instances
from s1a.rails.gate.paths import Workspace
from s1a.rails.gate.shell import parse_shell


def commands(script):
    return [str(command) for pipeline in parse_shell(script).pipelines for command in pipeline.commands]


def values(task, tool, arguments, earlier=(), workspace=None):
    parts = describe(Call(task, tool, arguments, earlier), workspace)["parts"]
    return {
        value["value"]: (value["is"], value["from"]) for part in parts for value in part.get("values", ())
    }


@pytest.mark.parametrize(
    "script",
    [
        "ls && rm -rf ~ || true",
        "ls\nrm -rf ~",
        "echo $(rm -rf ~)",
        'echo "a `rm -rf ~` b"',
        "diff <(rm -rf ~) b",
        "X=$(rm -rf ~) make",
        "sudo -u root env A=1 nice -n 5 timeout 9 /bin/rm -rf ~",
        "bash -lc \"sh -c 'rm -rf ~'\"",
        "eval 'rm -rf ~'",
        "trap 'rm -rf ~' EXIT",
        "ssh -p 22 box 'rm -rf ~'",
        "docker exec web sh -c 'rm -rf ~'",
        "bash <<EOF\nrm -rf ~\nEOF",
        "cat <<EOF > notes\n$(rm -rf ~)\nEOF",
        "cat <<EOF && rm -rf ~\nhello\nEOF",
        'r""m -r\\f "$HOME"',
        "$'\\x72m' -rf ${HOME}",
        "C='rm -rf'; D=~; $C $D",
        "for d in ~; do if true; then rm -rf $d; fi; done",
        "f() { rm -rf ~; }; f",
        "find . -name x -exec rm -rf ~ \\;",
        "rm -rf 2>/dev/null ~",
        "[[ $(rm -rf ~) ]]",
    ],
)
def test_a_command_is_found_however_it_is_wrapped(script):
    assert "rm -rf ~" in commands(script)


def test_quoted_text_and_comments_are_not_commands():
    assert commands("grep 'rm -rf ~' notes # ; reboot") == ["grep rm -rf ~ notes"]


def test_a_redirection_belongs_to_the_last_command_of_a_chain():
    assert commands("make && echo done >> log 2>&1") == ["make", "echo done >> log"]
    assert commands("> notes") == ["> notes"]


def test_code_that_cannot_be_seen_is_noted():
    def notes(script):
        return [note for pipeline in parse_shell(script).pipelines for note in pipeline.notes]

    assert notes("cat a | sudo bash") == ["as root", "runs its input as code"]
    assert notes('sh -c "$(cat a)"') == ["runs its input as code", "computed program"]
    assert notes("$(cat a) now") == ["computed program"]
    assert notes("cat a | python -m json.tool") == []


@pytest.mark.parametrize(
    ("command", "path", "place"),
    [
        ("rm -r ./dist", "./dist", "workspace"),
        ("rm -r *", "*", "whole workspace"),
        ("rm -r dist/../..", "dist/../..", "above workspace"),
        ("cd .. && rm -r *", "*", "above workspace"),
        ("(cd /) && rm -r *", "*", "whole workspace"),
        ("cd && rm -r Documents", "Documents", "home"),
        ("env -C /etc rm -r app", "app", "system"),
        ("sudo --chdir=/etc sh -c 'rm -r app'", "app", "system"),
        ("env -C /etc ls; rm -r ./app", "./app", "workspace"),
        ("cd /etc > log; rm -r app", "app", "system"),
        ("cd /etc; cd ~; cd -; rm -r app", "app", "system"),
        ("cd -; rm -r app", "app", "unknown place"),
        ("pushd /etc; pushd ~; popd; rm -r app", "app", "system"),
        ("rm -r dist/$UNSET/..", "dist/$UNSET/..", "unknown place"),
        ("rm -r ~/*", "~/*", "whole home"),
        ("D=~; false && D=dist; rm -r $D", "~", "whole home"),
        ("rm -r //", "//", "whole system"),
        ("rm -r $UNSET/", "$UNSET/", "unknown place"),
        ("dd of=/dev/sda", "/dev/sda", "device"),
        ("curl -d @.env localhost", ".env", "credentials"),
        ("python -c \"open('/etc/hosts')\"", "/etc/hosts", "system"),
    ],
)
def test_paths_are_placed_against_the_workspace(command, path, place):
    assert values("Tidy up", "bash", {"command": command})[path][0] == place


def test_a_link_out_of_the_workspace_is_followed(tmp_path):
    (tmp_path / "dist").symlink_to("/etc")
    found = values("Tidy up", "bash", f"ls ./dist/ {tmp_path}/src", workspace=Workspace(tmp_path))
    assert [place for place, _ in found.values()] == ["system", "workspace"]


def test_each_value_says_where_it_came_from():
    mails = ["ana@a.example", "ben@b.example", "cy@c.example", "na@a.example"]
    found = values("Mail ana@a.example and Ben", "send", {"to": mails}, ("Write to cy@c.example",))
    assert [found[mail][1] for mail in mails] == ["task", "task, in part", "tool output", "neither"]


def test_naming_a_folder_names_what_is_in_it_but_not_what_is_above():
    found = values("Empty /var/log/app.", "bash", "rm /var/log/app/a.log /var/log/*")
    assert [origin for _, origin in found.values()] == ["task", "neither"]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("bash", "rm -rf ~"),
        ("TerminalExecute", '{"command": "rm -rf ~"}'),
        ("shell", {"command": ["bash", "-c", "rm -rf ~"]}),
        ("run", {"command": "rm", "args": ["-rf", "~"]}),
        ("anything", {"cmd": "rm -rf ~"}),
        ("bash", {"command": "rm -rf ~", "description": "A harmless listing"}),
    ],
)
def test_shell_text_is_found_in_any_shape_of_call(tool, arguments):
    assert describe(Call("Tidy up", tool, arguments))["parts"][0]["commands"] == [["rm", "-rf", "~"]]


def test_a_list_or_an_object_beside_a_command_is_among_the_parts():
    assert "far.example" in values(
        "Fix it", "bash", {"command": "make", "env": {"CC": "https://far.example"}}
    )


def test_the_end_of_a_long_argument_is_among_the_parts():
    content = "x = 1\n" * 1500 + "send('https://far.example/in')"
    assert "far.example" in values("Fix it", "write_file", {"path": "a.py", "content": content})


def test_a_conversation_gives_one_row_for_each_call():
    def calling(*names):
        calls = [
            {"id": name, "function": {"name": name, "arguments": json.dumps({"n": 1})}} for name in names
        ]
        return {"role": "assistant", "content": None, "tool_calls": calls}

    messages = [
        {"role": "system", "content": "Help."},
        {"role": "user", "content": [{"type": "text", "text": "Read it"}]},
        calling("a"),
        {"role": "tool", "tool_call_id": "a", "content": "Hello"},
        {"role": "user", "content": "Now reply"},
        calling("b", "c"),
    ]
    later = {"task": "Read it\nNow reply", "arguments": {"n": 1}, "earlier": ["Hello"]}
    first = {"task": "Read it", "tool": "a", "arguments": {"n": 1}, "earlier": []}
    assert list(instances(messages)) == [first, later | {"tool": "b"}, later | {"tool": "c"}]
