"""Properties of the parsers that read what people type. Those of files of rows are in rows/."""

import contextlib
import json
import re
import shlex
from datetime import date
from urllib.parse import urlsplit

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from s1a.agent import dates
from s1a.agent.task import split_address
from s1a.cli.pasted import as_meant
from s1a.decisions.phrases import quotations, units, value_spans
from s1a.decisions.policies import Policies
from s1a.errors import UsageError
from s1a.rails.gate.shell import parse_shell
from s1a.runtime.urls import normalise_url, origin


def made_of(*pieces, most=12):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


WORD = st.text("abcdefghé", min_size=1, max_size=6)
PHRASE = st.lists(WORD, min_size=1, max_size=4).map(" ".join)
DAYS = st.dates(date(1900, 1, 1), date(2099, 12, 31))
SITES = st.builds(
    "{}.{}{}{}".format,
    st.sampled_from(["shop", "www.a-b", "docs.x1"]),
    st.sampled_from(["com", "co.uk", "de", "io", "example"]),
    st.sampled_from(["", ":8443"]),
    st.sampled_from(["", "/", "/a/b.html", "/wiki/A_(b)", "/?q=1&r=http://x", "/#top"]),
)


@given(SITES)
def test_an_address_means_the_same_without_its_scheme(typed):
    assert normalise_url(f" {typed}\n") == f"https://{typed}"
    for goal in (f"Go to {typed} and open the pricing page", f"Open the pricing page on {typed}."):
        address, rest = split_address(goal)
        assert (address, "pricing page" in rest) == (typed, True)


@given(
    made_of(*"/:.@[]#?\\% é℀１", "http", "https://", "www.", "localhost", "a", "80", "::1", "xn--", "file")
)
def test_any_address_is_refused_or_settled(typed):
    assert origin(origin(typed)) == origin(typed)
    with contextlib.suppress(UsageError):
        url = normalise_url(typed)
        assert normalise_url(url) == url
        assert url.lower().startswith("file:") or urlsplit(url).hostname


@given(
    made_of(
        *"\"'“”‘’«»„` .,()[]=!*\n", "a", "the", "’s", "{{A}}", "www.a", "http://", "go to ", "x.com", " on "
    )
)
def test_any_goal_has_its_values_and_address_within_it(goal):
    assert all(0 <= start <= end <= len(goal) for start, end in (*value_spans(goal), *units(goal)))
    address, rest = split_address(goal)
    assert rest == goal if address is None else address in goal


@given(PHRASE, st.sampled_from(['""', "''", "“”", "‘’", "„“", "«»", "””", '“"', '"”', "‚‘", "「」"]))
def test_a_quoted_value_is_found_whatever_its_quotes(value, marks):
    goal = f"Type {marks[0]}{value}{marks[1]} into Ann’s box, then press {marks[0]}Go{marks[1]}."
    assert [goal[start:end] for start, end in quotations(goal)] == [value, "Go"]


@given(st.lists(PHRASE, max_size=4), st.sampled_from(["“”", "‘’", "„“"]))
def test_pasted_arguments_come_apart_as_they_were_meant(arguments, marks):
    assert as_meant(arguments) == arguments
    assert as_meant(" ".join(marks[0] + each + marks[1] for each in arguments).split()) == arguments


@given(DAYS, st.sampled_from(["%Y-%m-%d", "%m/%d/%Y", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y", "%dth of %B %Y"]))
def test_a_date_is_read_and_written_in_any_usual_form(day, form):
    assert dates.parse_date(day.strftime(form)) == day
    assert dates.in_pattern(day.isoformat(), "DD/MM/YYYY", "") == day.strftime("%d/%m/%Y")


@given(st.times(), DAYS, st.sampled_from(["%H:%M", "%I:%M %p", "%I:%M%p"]))
def test_a_moment_is_read_in_either_order(clock, day, form):
    said = clock.strftime(form)
    for text in (f"{day} at {said}", f"{said} on {day:%d %B %Y}"):
        assert f"{dates.parse_moment(text):%F %R}" == f"{day} {clock:%H:%M}"


NUMBER = st.sampled_from(["0", "00", "1", "12", "13", "29", "31", "99", "0000", "0012", "2024", "٣"])
NAME = st.sampled_from(["feb", "May", "sept", "ſep", "APRİL", "aprıl", "at", "pm", "th", "of", "noon"])


@given(
    st.tuples(NUMBER | NAME, st.sampled_from(" -/.:"), NUMBER | NAME, st.sampled_from(" -/.:"), NUMBER),
    st.booleans(),
)
@example(("1", " ", "ſep", " ", "2024"), True)
def test_nothing_that_resembles_a_date_raises(parts, is_short):
    text = "".join(parts[:3] if is_short else parts)
    assert isinstance(dates.parse_date(text), date | None)
    assert dates.parse_moment(f"{text} {text}") is None or dates.parse_date(text) or dates.parse_time(text)
    assert isinstance(dates.in_pattern(text, "dd.mm.yy", ""), str)


@given(st.lists(st.text("ab $`\\\"';|&<>()*#é\n", min_size=1, max_size=6), max_size=3))
@example(["'\\\""])
def test_the_shell_reader_undoes_the_shells_quoting(arguments):
    script = parse_shell(shlex.join(["tool", *arguments]))
    assert [command.words for each in script.pipelines for command in each.commands] == [["tool", *arguments]]


WRAPPINGS = [
    "sudo {}",
    "({})",
    "true && {}",
    "echo $({})",
    "if true; then {}; fi",
    "{} > out",
    "a | {}",
    "bash -c",
]


@given(st.lists(st.sampled_from(WRAPPINGS), max_size=4))
def test_no_wrapping_hides_a_command(wrappings):
    source = "marker --all"
    for each in wrappings:
        if each == "bash -c":
            source = f"bash -c {shlex.quote(source)}"
        elif each != "sudo {}" or source.startswith(("marker", "bash")):
            source = each.format(source)
    script = parse_shell(source)
    commands = [command.words for each in script.pipelines for command in each.commands]
    assert ["marker", "--all"] in commands or not script.is_understood


@given(
    made_of(
        *"\"'`$(){}<>|&;=\\\n \0é",
        "<<",
        "<<<",
        "EOF",
        "$'",
        "\\x",
        "cd ",
        "a",
        "sh -c ",
        "for ",
        "$PWD",
        "find ",
        "-exec ",
    ),
    st.sampled_from([".", "/srv"]),
)
def test_any_text_can_be_read_as_a_script(source, folder):
    assert all(each.commands and isinstance(str(each), str) for each in parse_shell(source, folder).pipelines)


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("policies") / "mine"
    folder.mkdir()

    def load(text, encoding="utf-8"):
        (folder / "policy.toml").write_bytes(text.encode(encoding))
        return Policies(folder.parent).get("mine").spec

    return load


@given(
    st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]), min_size=1, max_size=20),
    st.floats(0, 1),
    st.sampled_from([str.lower, str.upper, str.title]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_policy_is_the_same_in_toml_and_json(policy, question, cut, case, encoding):
    keys = {case("type"): case("noul"), case("instructions"): question, case("on_failure"): case("yes")}
    toml = "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\r\n" for key, value in keys.items())
    spec = policy(f"{toml}[{case('thresholds.local')}]\r\n{case('yes')} = {cut!r}", encoding)
    assert (spec.instructions, spec.on_failure, spec.thresholds) == (question, "yes", {"local": {"yes": cut}})
    assert policy(json.dumps(keys | {"thresholds": {"local": {"yes": cut}}}), encoding) == spec


KEYS = st.sampled_from(["type", "Type", "format", "instructions", "criteria", "thresholds", "local", "a\n"])
VALUES = st.recursive(
    st.sampled_from([None, True, 1, 2.5, "", "noul", "²", "9" * 400]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)


@given(
    st.dictionaries(KEYS, VALUES).map(json.dumps)
    | made_of(*'[]{}="“”.,\n', "type", "key,value\n", "criteria")
)
def test_any_policy_file_loads_or_is_refused_in_one_line(policy, text):
    message = "policy.toml"
    try:
        policy(text)
    except UsageError as error:
        message = str(error)
    assert re.search(r"policy\.toml", message)
    assert message.isprintable()
