import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from s1a import UsageError
from s1a.rails.secrets import Secrets
from s1a.runtime.observation import Block, Control, Observation


@settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.text(st.sampled_from("abcXYZ019 &<>\"'%+/\\.*(é😀"), min_size=4, max_size=20))
def test_a_value_is_hidden_however_a_page_spells_it(monkeypatch, middle):
    value = f"k{middle}k"
    monkeypatch.setenv("TOKEN", value)
    secrets = Secrets(["TOKEN"])
    for spelling in (
        value,
        quote(value),
        quote_plus(value),
        quote(quote(value)),
        html.escape(value),
        json.dumps(value)[1:-1],
    ):
        assert secrets.redact(f"[{spelling}]") == "[{{TOKEN}}]"


def test_hiding_twice_changes_nothing(monkeypatch):
    monkeypatch.setenv("PASSWORD", "pass")
    secrets = Secrets(["PASSWORD"])
    assert secrets.redact(secrets.redact("pass")) == "{{PASSWORD}}"


def test_an_observation_is_redacted_throughout_but_keeps_its_refs(monkeypatch):
    monkeypatch.setenv("PIN", "1234")
    seen = Observation(
        "/?p=1234",
        "1234",
        (Control("e1234", "textbox", "PIN", value="1234"),),
        (Block("1234", refs=("e1234",)),),
    )
    assert Secrets("PIN").redact(seen).snapshot().replace("e1234", "").count("1234") == 0
    assert Secrets("PIN").redact(seen).controls[0].ref == "e1234"


@pytest.mark.parametrize(
    ("declared", "cause"), [("UNSET_NAME", "not set"), ("SHORT", "too few"), ("A=hunter2", "NAME@ORIGIN")]
)
def test_a_bad_declaration_is_refused_without_repeating_a_value(monkeypatch, declared, cause):
    monkeypatch.setenv("SHORT", "ab")
    with pytest.raises(UsageError, match=cause) as caught:
        Secrets([declared])
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("4111222233334444", "4111 2222 3333 4444"),
        ("tok_9f8e7d6c5b4a3210", "tok_9f8e7d6c5b"),
        ("Grüße!x", "Gr%FC%DFe%21x"),
    ],
)
def test_a_value_is_hidden_when_grouped_cut_or_sent_by_an_old_form(monkeypatch, value, shown):
    monkeypatch.setenv("TOKEN", value)
    assert Secrets("TOKEN").redact(f"[{shown}]") == "[{{TOKEN}}]"
