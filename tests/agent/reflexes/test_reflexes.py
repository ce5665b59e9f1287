import json

import pytest

from s1a import UsageError, load_model
from s1a.branches import AnswerCache, LogWatch, TicketRouter
from s1a.loopback import Response
from s1a.measure.evaluators import prepare
from s1a.measure.training import train_policy
from s1a.rails.branches.log_anomaly import log_state

QUEUES = {
    "billing": "Invoices, payments and refunds",
    "tech": "Bugs and crashes",
    "post": ["Where is my parcel?"],
}


@pytest.fixture(scope="module")
def local():
    return load_model("local")


@pytest.fixture
def failing(jev):
    jev.script = [Response(status=401)] * 10
    return load_model("jev")


async def test_a_ticket_goes_to_its_queue_or_else_to_a_person(local, failing):
    router = TicketRouter(QUEUES, local)
    assert await router.route("Please refund my last payment") == "billing"
    assert await router.route("My parcel has not arrived") == "post"
    assert await router.route("Who painted the ceiling of that chapel?") is None
    assert await router.route(" ") is None
    for other in (TicketRouter(QUEUES, failing), TicketRouter(QUEUES, local, shadow=True)):
        assert await other.route("Please refund my last payment") is None
        assert other.run_dir.is_dir()


@pytest.mark.parametrize("queues", [None, [], "billing", [""], 3])
def test_queues_without_names_are_refused(local, queues):
    with pytest.raises(UsageError, match="give their names"):
        TicketRouter(queues, local)


@pytest.fixture
def taught(tmp_path):
    (tmp_path / "ticket").mkdir()
    (tmp_path / "ticket/policy.toml").write_text('[criteria]\nq1 = ""\nq2 = ""\n')
    things = ["order", "laptop", "account", "licence", "parcel", "report", "plan", "phone", "desk", "card"]
    forms = {
        "q1": ["Refund my {}", "I paid twice for my {}"],
        "q2": ["My {} crashes", "My {} shows an error"],
    }
    lines = [f"{form.format(it)},{queue}" for queue in forms for form in forms[queue] for it in things]
    (tmp_path / "rows.csv").write_text("\n".join(["text,label", *lines]))
    train_policy("ticket", tmp_path / "rows.csv", tmp_path)
    return load_model("local", policies=tmp_path)


async def test_training_teaches_queues_whose_names_say_nothing(taught, local):
    assert await TicketRouter(["q1", "q2"], local).route("Refund my ticket") is None
    assert await TicketRouter(model=taught).route("Refund my ticket") == "q1"


async def test_the_cache_serves_a_rewording_but_no_look_alike(local):
    cache = AnswerCache(local)
    cache.put("How do I export my notes?", "export")
    cache.put("How do I convert litres to gallons?", "divide")
    assert await cache.get("How can I export my notes?") == "export"
    assert await cache.get("How do I import my notes?") is None
    assert await cache.get("How do I convert gallons to litres?") is None
    assert await cache.get("How do I export my notes?", scope="another user") is None


async def test_the_cache_serves_only_the_same_text_when_the_model_fails(local, failing):
    for cache in (AnswerCache(failing), AnswerCache(local, shadow=True)):
        cache.put("How do I export my notes?", "export")
        assert await cache.get("How can I export my notes?") is None
        assert await cache.get("how do I  export my notes") == "export"


async def test_the_cache_forgets_the_oldest_and_the_expired(local):
    small, brief = AnswerCache(local, size=1), AnswerCache(local, ttl=1e-9)
    for cache in (small, brief):
        cache.put("Where is the station?", 1)
        cache.put("Who wrote this song?", 2)
    assert [await small.get("Where is the station?"), await small.get("Who wrote this song?")] == [None, 2]
    assert await brief.get("Who wrote this song?") is None


async def test_the_watch_reads_the_message_and_the_rule_only_the_level(local, failing):
    understated = "2025-01-05 10:00:00 INFO [db] write failed: the disk is corrupt"
    overstated = "2025-01-05 10:00:01 ERROR [web] GET /favicon.ico HTTP/1.1 404"
    watch, fallen = LogWatch(local), LogWatch(failing)
    assert [bool(await watch.see(line)) for line in (understated, overstated)] == [True, False]
    assert [bool(await fallen.see(line)) for line in (understated, overstated)] == [False, True]


async def test_duplicates_are_dropped_unasked_and_counted_when_the_fault_returns(jev, monkeypatch):
    jev.weigh = lambda state, question, outcome: float(outcome == "true")
    watch = LogWatch(load_model("jev"), window=60)
    lines = [f"10:00:0{n} ERROR lost node 10.0.0.{n} password=hunter2{n}" for n in range(4)]
    assert [bool(await watch.see(line)) for line in lines[:3]] == [True, False, False]
    assert (len(jev.requests), watch.duplicates) == (1, 2)
    assert "hunter2" not in json.dumps(jev.requests)
    monkeypatch.setattr("s1a.agent.reflexes.logs.monotonic", lambda: float("inf"))
    assert (await watch.see(lines[3].encode())).repeats == 2


@pytest.mark.parametrize(
    "lines",
    [
        ('"GET /a HTTP/1.1" 200 17', '"GET /a HTTP/1.1" 500 17'),
        ("done, 0 failed", "done, 7 failed"),
        ("disk at 41%", "disk at 99%"),
    ],
)
async def test_a_number_that_changes_the_meaning_makes_no_duplicate(lines):
    watch = LogWatch(load_model("rule"))
    assert all([await watch.see(line, level="error") for line in lines])


@pytest.mark.parametrize(
    ("line", "level"),
    [
        ("2025-01-05 10:00:00,123 WARN [main] org.shop.Db: it broke", "warning"),
        ("Jan  5 10:00:00 web1 app[12]: it broke", "none"),
        ('{"severity": "CRITICAL", "msg": "it broke"}', "fatal"),
        ("\x1b[31mERROR\x1b[0m: it broke\r\n", "error"),
    ],
)
def test_common_log_formats_are_read(line, level):
    state = log_state(line)
    assert (state["level"], state["message"]) == (level, "it broke")


@pytest.mark.parametrize(
    "policy", ["intent", "ticket", "interrupt", "stream-gate", "cache-valid", "log-anomaly"]
)
async def test_each_head_beats_its_rule_on_the_bundled_set(local, policy):
    figures = await prepare(local.policies.get(policy), None).of(local)
    assert figures["n"] >= 100
    assert figures["accuracy"] > figures["rule"]["accuracy"] + 0.05
