import json
import tomllib

import pytest

from s1a import UsageError, load_model
from s1a.decisions.policies import Policies

TICKET = """\
format = 1
type = "choice"
instructions = "Which café team should handle this?"
[criteria]
billing = "Payments and refunds"
tech = "Bugs and crashes"
[thresholds.default]
sure = 0.4
[thresholds.jev]
sure = 0.8
"""


def write(root, name, text, encoding="utf-8"):
    (root / name).mkdir()
    (root / name / "policy.toml").write_bytes(text.encode(encoding))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
async def test_a_users_policy_is_asked_like_a_bundled_one(tmp_path, encoding):
    write(tmp_path, "ticket", TICKET.replace("\n", "\r\n"), encoding)
    model = load_model("local", policies=tmp_path)
    policy = model.policies.get("ticket")
    assert "café" in policy.question().instructions
    assert (await model.decide("Refund me.", {"q": policy.question()}))["q"].choice == "billing"
    assert (policy.threshold("sure", "jev"), policy.threshold("sure", "local")) == (0.8, 0.4)


def test_an_override_changes_its_keys_and_keeps_the_bundled_weights(tmp_path):
    write(tmp_path, "goal-met", "[thresholds.local]\ndone = 0.99\n")
    bundled, changed = Policies().get("goal-met"), Policies(tmp_path).get("goal-met")
    assert changed.threshold("done", "local") == 0.99
    assert changed.threshold("done", "jev") == bundled.threshold("done", "jev")
    assert changed.file(changed.spec.local.weights) == bundled.file(bundled.spec.local.weights)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("type = choice", "line 1"),
        (
            TICKET.replace("instructions", "instruction"),
            "line 3 has the unknown key `instruction`; use instructions",
        ),
        (TICKET.replace("0.8", '"high"'), "line 10 has a wrong `thresholds.jev.sure`"),
        (TICKET.replace("format = 1", "format = 2"), "upgrade"),
    ],
)
def test_a_mistake_is_named_at_the_start(tmp_path, text, cause):
    write(tmp_path, "ticket", text)
    with pytest.raises(UsageError, match=cause) as caught:
        load_model("local", policies=tmp_path)
    assert "policy.toml" in str(caught.value)


TABLE = """Our ticket policy

Key;Value
Type;Choice
instructions;Which café team should handle this?
criteria.billing;Payments and refunds
criteria.tech;Bugs and crashes
thresholds.default.sure;0.4
thresholds.jev.sure;0.8
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Policy.TOML.txt", f"```toml\n{TICKET}```"),
        ("policy", TICKET.replace('"choice"', "“Choice”").replace("[thresholds.jev]", "[Thresholds.Jev]")),
        ("policy.json", json.dumps(tomllib.loads(TICKET), indent=2)),
        ("policy.csv", TABLE),
    ],
)
def test_a_policy_file_is_read_as_people_save_it(tmp_path, name, text):
    write(tmp_path, "clean", TICKET)
    (tmp_path / "saved").mkdir()
    (tmp_path / "saved" / name).write_text(text, encoding="utf-8")
    policies = Policies(tmp_path)
    assert policies.get("saved").spec == policies.get("clean").spec


def test_yes_and_no_may_be_spelt_in_any_way(tmp_path):
    write(tmp_path, "goal-met", 'on_failure = False\n[criteria]\nYes = "It is there."')
    policy = Policies(tmp_path).get("goal-met")
    assert (policy.spec.on_failure, policy.question().criteria["true"]) == ("no", "It is there.")


def test_a_folder_without_policies_is_refused(tmp_path):
    with pytest.raises(UsageError, match="holds no policy"):
        Policies(tmp_path)


def test_every_bundled_policy_has_a_card_and_its_weights():
    policies = Policies()
    for policy in map(policies.get, policies.names()):
        assert policy.file("README.md").stat().st_size > 0
        if policy.spec.local:
            assert policy.file(policy.spec.local.weights).stat().st_size > 0
