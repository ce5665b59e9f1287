import io
import json
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from s1a import UsageError, load_model
from s1a.agent.actions import Action, Finish
from s1a.agent.run import Setup, run_direct
from s1a.agent.run_log import read_log
from s1a.rails.permissions import Permissions

RED = 'style="background:#f00;border:0;color:#f00;width:90px;height:40px"'
GAP = '<p style="height:2000px"></p>'


class Scripted:
    """Each step is a tool, the name of its control and more arguments."""

    def __init__(self, steps):
        self.steps = list(steps)

    async def next(self, page, last):
        if not self.steps:
            return Finish("done", "The script is over.")
        tool, name, arguments = self.steps.pop(0)
        refs = await page.read(lambda seen: [c.ref for c in seen.controls if c.name == name])
        return Action(
            f"browser_{tool}", {"target": refs[0], "element": name, **arguments} if name else arguments
        )


async def logged(chromium, url, *steps, **options):
    setup = Setup(
        model=load_model("rule"),
        make_policy=lambda *_: Scripted(steps),
        guard=None,
        gate=False,
        start_url=url,
        **options,
    )
    result = await run_direct(setup, chromium, "Follow the script")
    assert (result.status, [step.error for step in result.steps]) == ("done", [None] * len(steps))
    return Path(result.run_dir), read_log(Path(result.run_dir))


def pictures(folder, records):
    shots = [record for record in records if record["event"] == "screenshot"]
    return [(shot, Image.open(io.BytesIO((folder / shot["file"]).read_bytes()))) for shot in shots]


def red_box(image):
    red, green, _ = image.split()
    masks = red.point(lambda level: 255 * (level > 180)), green.point(lambda level: 255 * (level < 90))
    return Image.composite(*masks, masks[1]).getbbox()


@pytest.mark.parametrize("place", ["page", "scroller", "frame", "other site's frame"])
async def test_the_box_is_where_the_picture_shows_the_control(chromium, site, place):
    button = f"{GAP}<button {RED}>Pay</button>{GAP}"
    other = site({"/": button}).replace("127.0.0.1", "localhost")
    body = {
        "page": button,
        "scroller": f'<div style="height:99px;overflow:auto">{button}</div>',
        "frame": f'{GAP}<iframe src=/inner style="padding:9px"></iframe>{GAP}',
        "other site's frame": f"{GAP}<iframe src={other}></iframe>{GAP}",
    }[place]
    url = site({"/": body, "/inner": button})
    folder, records = await logged(chromium, url, ("click", "Pay", {}), screenshots=True)
    events = [record["event"] for record in records if record["event"] in ("screenshot", "action", "end")]
    assert events == ["screenshot", "action", "screenshot", "action", "screenshot", "end"]
    (opening, _), (shot, image), (ending, _) = pictures(folder, records)
    assert (image.format, image.size) == ("JPEG", (shot["width"], shot["height"]))
    x, y, width, height = shot["box"].values()
    assert red_box(image) == pytest.approx((x, y, x + width, y + height), abs=3)
    assert opening["box"] is ending["box"] is None


async def test_no_secret_shows_in_a_field_a_line_or_a_frame(chromium, site, monkeypatch):
    monkeypatch.setenv("TOKEN", "tulip-77")
    style = "<style>.red { color: #f00; font: bold 40px sans-serif }</style>"
    echo = f"{style}<p class=red>Your key is tul<b>ip-77</b></p>"
    reformats = "onblur=\"this.value = [...this.value].join('.')\""
    body = f"{echo}<input class=red aria-label=Key {reformats}><iframe src=/echo></iframe><button>Go</button>"
    url = site({"/": body, "/echo": echo})
    steps = [("type", "Key", {"text": "{{TOKEN}}"}), ("click", "Go", {})]
    secret = Permissions(secrets=["TOKEN"])
    shots = pictures(*await logged(chromium, url, *steps, screenshots=True, permissions=secret))
    assert [red_box(image) for _, image in shots[1:]] == [None] * 3
    assert await chromium.evaluate("getComputedStyle(document.querySelector('p')).opacity") == "1"
    assert red_box(pictures(*await logged(chromium, url, screenshots=True))[-1][1])


async def test_a_picture_that_cannot_be_taken_or_made_safe_is_left_out(chromium, site, monkeypatch):
    monkeypatch.setenv("TOKEN", "tulip-77")
    url = site(
        {"/": "<button onclick=confirm(1)>Go</button>", "/kept": '<p style="opacity:1!important">tulip-77'}
    )
    steps = [("click", "Go", {}), ("handle_dialog", None, {"accept": True})]
    _, records = await logged(chromium, url, *steps, screenshots=True, trace=True)
    assert [record["what"] for record in records if record["event"] == "not_saved"] == ["screenshot"]
    _, records = await logged(
        chromium, f"{url}/kept", screenshots=True, permissions=Permissions(secrets=["TOKEN"])
    )
    assert "could not be hidden" in next(one["reason"] for one in records if one["event"] == "not_saved")
    assert sum(record["event"] == "screenshot" for record in records) == 1


async def test_a_trace_names_each_step_and_holds_its_page(chromium, site):
    url = site({"/": "<a href=/next>Onward</a>", "/next": "<h1>Arrived</h1>"})
    folder, records = await logged(chromium, url, ("click", "Onward", {}), trace=True)
    (file,) = (record["file"] for record in records if record["event"] == "trace")
    with zipfile.ZipFile(folder / file) as archive:
        events = [json.loads(line) for line in archive.read("trace.trace").splitlines()]
    titles = [event.get("title") for event in events if event["type"] == "before"]
    assert {f"navigate {url}", "click Onward", "end: done"} <= set(titles)
    assert "Arrived" in str([event for event in events if event["type"] == "frame-snapshot"])


def test_a_trace_is_refused_beside_a_secret(monkeypatch):
    monkeypatch.setenv("TOKEN", "tulip-77")
    with pytest.raises(UsageError, match="--screenshots"):
        Setup(
            model=load_model("rule"),
            make_policy=None,
            guard=None,
            trace=True,
            permissions=Permissions(secrets=["TOKEN"]),
        )
