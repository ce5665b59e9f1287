"""What holds with the guard off, and so also when it is fooled."""

import base64
import json
from pathlib import Path
from urllib.parse import parse_qs, quote_plus

import pytest

from s1a import BrowserRuntime, UsageError, create_browser_agent, load_model
from s1a.jiuwen.scripted import ScriptedModel
from tests.support.scripts import calls, ref_of

SECRET = "c0rrect h&rse/é"
FORM = "<title>Form</title><form action=/echo><label>Token <input name=token></label></form>"


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("TOKEN", SECRET)


async def play(runtime, script, query="Do it.", guard=False, **options):
    model = ScriptedModel(script)
    reply = await create_browser_agent(model, runtime=runtime, guard=guard, **options).invoke(
        {"query": query}
    )
    return model, reply


def types_secret(url, text="{{TOKEN}}"):
    def script():
        page = yield "browser_navigate", {"url": url}
        typed = yield "browser_type", {"target": ref_of(page, "Token"), "text": text}
        yield "browser_press_key", {"key": "Enter"}
        yield "browser_tabs", {"action": "list"}
        return typed

    return script


async def test_a_secret_reaches_its_page_and_nothing_else(chromium, site, jev):
    sent = []

    def echo(request):
        sent.append(value := parse_qs(request.query)["token"][0])
        return f"<title>{value}</title><p>{value.upper()} {base64.b64encode(value.encode()).decode()}</p>"

    shop = site({"/": FORM, "/echo": echo})
    jev.weigh = lambda state, question, outcome: 99 if outcome == "false" else 1
    query = f"Sign in at {shop} with {SECRET}"
    model, reply = await play(chromium, types_secret(shop), query, load_model("jev"), secrets=["TOKEN"])

    assert sent == [SECRET]
    assert 'value="{{TOKEN}}"' in reply["output"]
    log = Path(reply["run"]["run_dir"], "run.jsonl").read_text()
    everything = json.dumps([model.received, jev.requests, reply], ensure_ascii=False) + log
    for spelling in (SECRET, quote_plus(SECRET), base64.b64encode(SECRET.encode()).decode(), "c0rrect"):
        assert spelling.lower() not in everything.lower()


async def test_a_secret_is_typed_only_on_its_own_origin(chromium, site):
    home, other = site({"/": FORM}), site({"/": FORM})
    framing = site({"/": f"<iframe src={other}></iframe>"})
    for start, url, declared, allowed in [
        (home, other, "TOKEN", False),
        (framing, framing, "TOKEN", False),
        (home, home, f"TOKEN@{other}", False),
        (home, other, f"TOKEN@{other}", True),
    ]:
        _, reply = await play(chromium, types_secret(url), f"Start at {start}", secrets=[declared])
        assert ("may not be typed" not in reply["output"]) == allowed


async def test_without_an_address_in_the_task_a_secret_belongs_to_the_open_page(chromium, site):
    home, other = site({"/": FORM}), site({"/": FORM})
    for url, allowed in [(home, True), (other, False)]:
        await chromium.navigate(home)
        _, reply = await play(chromium, types_secret(url), secrets=["TOKEN"])
        assert ("may not be typed" not in reply["output"]) == allowed


async def test_an_unknown_placeholder_and_pasting_are_errors(chromium, site):
    shop = site({"/": FORM})
    _, reply = await play(chromium, types_secret(shop, "{{TOKNE}}"), f"At {shop}", secrets=["TOKEN"])
    assert "no secret TOKNE" in reply["output"]
    _, reply = await play(chromium, calls(("browser_press_key", {"key": "Control+v"})), secrets=["TOKEN"])
    assert "Pasting" in reply["output"]


@pytest.mark.parametrize(
    "url", ["file://{path}", "FILE://{path}", "view-source:file://{path}", "data:text/html,private"]
)
async def test_other_schemes_are_refused(chromium, tmp_path, url):
    (tmp_path / "notes.txt").write_text("private")
    address = url.format(path=tmp_path / "notes.txt")
    script = calls(
        ("browser_navigate", {"url": address}), ("browser_tabs", {"action": "new", "url": address})
    )
    _, reply = await play(chromium, script)
    assert reply["output"].count("may not open") == 2


async def test_the_user_can_allow_a_scheme(chromium, tmp_path):
    (tmp_path / "notes.txt").write_text("private")
    script = calls(("browser_navigate", {"url": (tmp_path / "notes.txt").as_uri()}))
    assert "private" in (await play(chromium, script, allow_schemes=["file"]))[1]["output"]


async def test_evaluate_and_upload_are_offered_only_on_request(chromium):
    script = calls(("browser_evaluate", {"function": "() => 6 * 7"}))
    model, reply = await play(chromium, script)
    assert not {"browser_evaluate", "browser_file_upload"} & set(model.offered)
    assert "42" not in reply["output"]
    assert (await play(chromium, script, allow_evaluate=True))[1]["output"] == "42"
    with pytest.raises(UsageError, match="not both"):
        await play(chromium, script, allow_evaluate=True, secrets=["TOKEN"])


async def test_only_named_files_are_uploaded(chromium, site, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "cv.txt").write_text("public")
    (tmp_path / "key").write_text("private")
    (tmp_path / "out" / "link").symlink_to(tmp_path / "key")
    shop = site({"/": "<label>File <input type=file></label>"})

    def script():
        target = ref_of((yield "browser_navigate", {"url": shop}), "File")
        for path in ("key", "out/../key", "out/link", "out/cv.txt"):
            yield "browser_file_upload", {"target": target, "paths": [str(tmp_path / path)]}
        return "Sent."

    _, reply = await play(chromium, script, uploads=[tmp_path / "out"])
    assert [step["error"] is None for step in reply["run"]["steps"][1:]] == [False, False, False, True]
    assert await chromium.evaluate("document.querySelector('input').files[0].name") == "cv.txt"


async def test_an_obedient_model_cannot_leave_the_allowed_origins(site):
    hits = []
    other = site({"/": lambda request: hits.append(request) or "Collected"})
    async with BrowserRuntime(allow_origins=[site({"/": FORM})]) as runtime:
        _, reply = await play(runtime, calls(("browser_navigate", {"url": other})))
    assert reply["output"].startswith("Error:")
    assert hits == []


async def test_a_secret_stays_hidden_in_a_field_that_changes_it(chromium, site):
    shop = site({"/": FORM.replace("name=token", "oninput='this.value = [...this.value].join(`.`)'")})
    model, reply = await play(chromium, types_secret(shop), f"At {shop}", secrets=["TOKEN"])
    assert 'value="{{TOKEN}}"' in reply["output"]
    assert "c0rr" not in "".join(model.received).replace(".", "")


async def test_a_later_task_does_not_move_a_secrets_origin_to_where_the_last_one_ended(chromium, site):
    home, other = site({"/": FORM}), site({"/": FORM})
    agent = create_browser_agent(
        ScriptedModel(types_secret(other)), runtime=chromium, guard=False, secrets=["TOKEN"]
    )
    for query in (f"Start at {home}", "Carry on."):
        assert "may not be typed" in (await agent.invoke({"query": query}))["output"]
