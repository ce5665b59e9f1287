import pytest

from s1a import UsageError, load_model
from s1a.envs.catalog import Options
from s1a.envs.tickets import create, read_tickets
from s1a.measure.evaluators import prepare
from tests.support.episodes import series

EXPORT = (
    "Id;Subject;Description;Team\r\n"
    "1;Charged twice;Please refund the second payment;Billing\r\n"
    "2;Crash;The app closes with an error at start;Technical support\r\n"
    "3;Invoice;The amount on my bill is wrong;billing \r\n"
    "4;Not sorted yet;Hello;\r\n"
)


async def test_the_bundled_tickets_score_as_the_policy_does_in_eval():
    model = load_model("local")
    results, _ = await series("tickets", model)
    figures = await prepare(model.policies.get("ticket"), None).of(model)
    assert len(results) == figures["n"]
    assert sum(each.score for each in results) / len(results) == pytest.approx(figures["accuracy"], abs=1e-4)


@pytest.mark.parametrize("harness", ["direct", "jiuwen"])
async def test_an_export_is_routed_to_its_own_queues(tmp_path, harness, caplog):
    (tmp_path / "export.csv").write_text(EXPORT, encoding="utf-16")
    results, taken = await series("tickets", "local", harness=harness, data=tmp_path)
    assert [each.score for each in results] == [1, 1, 1]
    assert sorted(taken) == [["Billing"], ["Billing"], ["Technical support"]]


async def test_a_banks_queues_get_the_trained_head_unless_another_is_named(tmp_path):
    path = tmp_path / "test.csv"
    path.write_text("text,category\nMy new card is not here yet,card_arrival\nHow old must I be?,age_limit\n")
    assert [create(Options(name, path)).policy for name in ("", "ticket")] == ["bank-ticket", "ticket"]
    assert [each.score for each in (await series("tickets", "local", data=path))[0]] == [1, 1]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("text\nHello\n", "no column `label`"),
        ("note,label\nHello,sales\n", "no column `text`"),
        ("text,label\nHello,sales\nHi,sales\n", "1 queues"),
        ('{"text": "Hello", "options": ["a", "b"], "label": "c"}', "line 1 has the label 'c'"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(tmp_path, text, problem):
    (tmp_path / "tickets").write_text(text)
    with pytest.raises(UsageError, match=problem):
        read_tickets(tmp_path / "tickets")
