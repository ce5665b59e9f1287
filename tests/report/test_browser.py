"""Makes the pages, and has pytest-playwright look at them in a process of its own.

Its synchronous fixtures need the thread's event loop, which pytest-asyncio holds in this one.
"""

import os
import subprocess
import sys
from pathlib import Path

from s1a import load_model
from s1a.agent.browsing import Browsing
from s1a.agent.run import Setup, run_direct
from s1a.loopback import serve
from s1a.rails.page import guard_for
from s1a.report.page import render
from scripts.run_picture import GOAL, shop
from tests.report.logs import hostile_log, write_log

MARKUP = """</script></style></title></svg>"'>"""
MARKUP += "<img src=x onerror=alert(1)><script>alert(2)</script>{{ 7*7 }}\u202e"


async def test_reports_in_chromium(chromium, tmp_path):
    model = load_model("local")
    with serve(shop) as origin:
        setup = Setup(
            model=model, make_policy=Browsing, guard=guard_for(model), start_url=origin, screenshots=True
        )
        result = await run_direct(setup, chromium, GOAL)
    assert result.status == "done"
    long_word = MARKUP + "w" * 300
    cases = [
        {
            "event": "case",
            "state": long_word,
            "right": [right],
            "said": "true",
            "group": long_word + right,
            "probabilities": {"true": p, "false": 1 - p},
        }
        for right, p in [("true", 0.9), ("false", 0.6)]
    ]
    summary = {"event": "summary", "n": 2, "accuracy": 0.5, "rule": {"name": MARKUP}}
    runs = {
        "shop": Path(result.run_dir),
        "hostile": hostile_log(tmp_path / "hostile", long_word),
        "eval": write_log(tmp_path / "eval", *cases, summary, kind="eval", policy=MARKUP),
    }
    for name, folder in runs.items():
        (tmp_path / f"{name}.html").write_text(render(folder).html, encoding="utf-8")
    checks = Path(__file__).with_name("in_chromium.py")
    options = [
        "-q",
        "--noconftest",
        "-p",
        "no:asyncio",
        "-p",
        "no:cacheprovider",
        "--output",
        tmp_path / "out",
    ]
    done = subprocess.run(  # noqa: ASYNC221 - nothing else waits for the loop
        [sys.executable, "-m", "pytest", checks, *options],
        env=os.environ | {"REPORTS": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
