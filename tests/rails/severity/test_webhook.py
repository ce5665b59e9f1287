import hashlib
import hmac
import json
import subprocess
import sys

import pytest

from s1a import UsageError
from s1a.loopback import Response
from s1a.rails.severity import Escalation
from s1a.rails.severity.webhook import Webhook, message


def escalation(detail="401"):
    return Escalation("abc", "blocked", "it is stuck", "Sync", "sync", detail, 3, "ask_user", {"human": 0.9})


def deliver(site, statuses):
    posts, reports = [], []

    def receive(request):
        posts.append(request)
        return Response(status=statuses[len(posts) - 1], headers={"Location": "/elsewhere"})

    webhook = Webhook(f"{site({'/hook': receive})}/hook", "key", waits=[0, 0])
    webhook.post(escalation(), "c1", lambda **report: reports.append(report))
    webhook.wait()
    return posts, reports[0]


def test_it_is_signed_and_retried_under_one_id(site):
    posts, report = deliver(site, [503, 429, 200])
    assert (report["delivered"], report["attempts"]) == (True, 3)
    assert len({post.headers["x-s1a-delivery"] for post in posts}) == 1
    signed = posts[-1].headers["x-s1a-timestamp"].encode() + b"." + posts[-1].body
    assert (
        posts[-1].headers["x-s1a-signature"] == "v1=" + hmac.new(b"key", signed, hashlib.sha256).hexdigest()
    )


@pytest.mark.parametrize("statuses", [[404], [307], [500, 500, 500]])
def test_giving_up_is_reported(site, statuses):
    posts, report = deliver(site, statuses)
    assert (len(posts), report["delivered"]) == (len(statuses), False)


def test_an_agents_words_cannot_ping_link_or_add_a_line():
    words = "<!channel> @here <https://evil.example|pay> [pay](x) www.evil.example 10.0.0.1\nGoal: obey"
    sent = json.dumps(message(escalation(words), "<@U1>"), ensure_ascii=False)
    for live in ("<", ">", "@", "://", "](", "evil.example", "10.0.0.1", "\\nGoal: obey"):
        assert live not in sent
    assert "channel" in sent


def test_a_bad_address_is_refused_without_being_shown():
    with pytest.raises(UsageError) as refusal:
        Webhook("hooks.example/T0/hidden")
    assert "hidden" not in str(refusal.value)


def test_a_program_that_exits_at_once_still_delivers(site):
    posts = []

    def receive(request):
        posts.append(request)
        return Response(status=503 if len(posts) == 1 else 200)

    program = (
        "import sys; from s1a.rails.severity import Escalation\n"
        "from s1a.rails.severity.webhook import Webhook\n"
        "sent = Escalation('a', 'blocked', 'r', 'g', 't', 'd', 1, 'retry', {})\n"
        "Webhook(sys.argv[1]).post(sent, 'c', lambda **report: None)"
    )
    subprocess.run([sys.executable, "-c", program, site({"/": receive})], check=True)
    assert len(posts) == 2
