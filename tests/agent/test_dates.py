from datetime import date, time

import pytest

from s1a.agent.dates import in_pattern, parse_date, parse_time


@pytest.mark.parametrize(
    "text", ["2027-03-04", "4 March 2027", "March 4th, 2027", "4th of Mar 2027", "03/04/2027", "04.03.2027"]
)
def test_a_date_is_read_as_people_write_it(text):
    assert parse_date(text) == date(2027, 3, 4)


@pytest.mark.parametrize("text", ["31 February 2027", "13/13/2027", "March", "12"])
def test_what_is_no_date_is_none(text):
    assert parse_date(text) is None


@pytest.mark.parametrize(
    ("text", "clock"), [("7pm", time(19)), ("12:30 AM", time(0, 30)), ("noon", time(12)), ("25:00", None)]
)
def test_a_time_is_read_on_either_clock(text, clock):
    assert parse_time(text) == clock


@pytest.mark.parametrize(
    ("text", "hints", "held", "typed"),
    [
        ("4 March 2027", "Date (DD/MM/YYYY)", "", "04/03/2027"),
        ("04/03/2027", "dd/mm/yyyy", "", "04/03/2027"),
        ("4 March 2027", "Due", "2026-01-01", "2027-03-04"),
        ("4 March 2027", "Due", "", "4 March 2027"),
    ],
)
def test_a_date_takes_the_pattern_of_its_field(text, hints, held, typed):
    assert in_pattern(text, hints, held) == typed
