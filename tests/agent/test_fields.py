import pytest

from s1a.agent.brief import goal_and_values
from s1a.agent.fields import as_taken, can_take, holds, only_adds, value_options
from s1a.agent.journal import Journal
from s1a.agent.task import split_address
from s1a.agent.values import assign_values
from s1a.agent.view import view_of
from s1a.decisions.loading import load_model
from s1a.rails.permissions import Permissions
from s1a.runtime.observation import Block, Control, Observation


def view(goal="", line="", **facts):
    control = Control("e1", **{"role": "textbox", "name": "Comment"} | facts)
    return view_of(Observation("", "", (control,), (Block(line), Block("", refs=("e1",)))), goal, None)


@pytest.mark.parametrize(
    ("said", "typed"),
    [
        ("$1,250.50", "1250.50"),
        ("four", "4"),
        ("5 kg", "5"),
        ("12,50", "12,50"),
        ("$5k", "$5k"),
        (".5", ".5"),
    ],
)
def test_a_number_loses_its_unit_and_is_otherwise_left_as_it_was_said(said, typed):
    assert as_taken(said, view(role="spinbutton").widgets[0]) == typed


@pytest.mark.parametrize(
    ("goal", "expected"),
    [('Append "It rains." to the notes', True), ('Set the notes to "Pay at the end"', False)],
)
def test_only_the_goals_own_words_say_to_append(goal, expected):
    assert only_adds(goal) is expected


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        ("date", "Autumn sale", False),
        ("date", "tomorrow", True),
        ("time", "noon", True),
        ("file", "8h0m0s", False),
        ("file", "notes.txt", True),
        ("text", "Autumn sale", True),
    ],
)
def test_a_field_is_offered_only_what_its_type_can_hold(kind, value, expected):
    assert can_take(value, view(input_type=kind).widgets[0]) == expected


@pytest.mark.parametrize(
    ("goal", "given", "sought"),
    [
        ('Search for "sweet-pea-77". My password is sweet-pea-77.', {}, []),
        ("Search for it", {"password": "sweetpea"}, []),
        ('Search for "password reset"', {}, ["password reset"]),
    ],
)
async def test_a_password_is_never_searched_for(goal, given, sought):
    journal = Journal(goal, given)
    journal.saw(view(goal, role="searchbox", name="Search", input_type="search"))
    assigned = await assign_values(load_model("local"), journal, (), insists=True)
    secrets = [one.value for one in assigned.values() if "sweet" in one.value or "password" in one.value]
    assert secrets == sought


def test_a_held_date_is_read_in_its_own_fields_order():
    assert not holds(view(hint="mm/dd/yyyy", value="08/04/2027").widgets[0], "April 8, 2027")
    assert holds(view(hint="dd/mm/yyyy", value="08/04/2027").widgets[0], "April 8, 2027")


def test_a_page_cannot_offer_a_secrets_placeholder_as_a_value():
    assert "hello" in value_options("Copy it", {}, (), view(line="Comment: hello"))
    assert "{{PIN}}" not in value_options("Copy it", {}, (), view(line="Comment: {{PIN}}"))


@pytest.mark.parametrize(
    ("goal", "values", "expected"),
    [
        ('Post "I forgot my PIN again"', {}, 'Post "I forgot my PIN again"'),
        ("Enter PIN", {}, "Enter {{PIN}}"),
        ('Type "Hello {name}"', {"name": "Al"}, 'Type "Hello Al"'),
        ("Type {a}", {"a": r"costs $b \1", "b": "X"}, r'Type "costs $b \1"'),
    ],
)
def test_a_mention_is_replaced_once_and_a_word_in_a_message_is_none(monkeypatch, goal, values, expected):
    monkeypatch.setenv("PIN", "1234-5678")
    assert goal_and_values(goal, values, Permissions(secrets=["PIN"]))[0] == expected


def test_a_value_that_begins_with_the_start_address_stays_whole():
    assert split_address('On http://a.test/ type "http://a.test/x"')[1] == 'On type "http://a.test/x"'
