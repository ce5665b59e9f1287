"""Makes docs/run.png, the report of a real run on a small local shop: `python scripts/run_picture.py`."""

import asyncio
import io
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import parse_qs

from jinja2 import Template
from PIL import Image
from playwright.async_api import async_playwright

from s1a.loopback import Request, Response, serve
from s1a.runtime._switches import switches
from s1a.runtime.chromium import find_chromium

GOAL = "Add a storm lantern with the Brass finish to the basket"
PICTURE = Path(__file__).parent.parent / "docs/run.png"

_PAGE = Template(Path(__file__).with_name("run_picture_shop.html").read_text("utf-8"), autoescape=True)
_LAMPS = {
    "/cabin-lamp": ("Cabin lamp", "#2f6f62"),
    "/storm-lantern": ("Storm lantern", "#b8402f"),
    "/anchor-light": ("Anchor light", "#2d4a7a"),
}
_TITLES = {"/": "Lamps and lanterns", "/basket": "Your basket", "/delivery": "Delivery"}


def shop(request: Request) -> Response:
    title = _LAMPS[request.path][0] if request.path in _LAMPS else _TITLES.get(request.path, "Not found")
    finish = parse_qs(request.body.decode()).get("finish", [""])[0]
    return Response(_PAGE.render(path=request.path, title=title, lamps=_LAMPS, finish=finish))


def s1a(*arguments: str) -> dict[str, str]:
    done = subprocess.run(
        [sys.executable, "-m", "s1a", *arguments, "--json"], check=True, stdout=subprocess.PIPE
    )
    return dict(json.loads(done.stdout))


async def photograph(report: Path) -> bytes:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=find_chromium(), args=switches(headed=False)
        )
        page = await browser.new_page(viewport={"width": 1360, "height": 790}, device_scale_factor=1.5)
        await page.goto(report.as_uri())
        await page.locator(".steps a", has_text="quarantine").click()
        return await page.screenshot()


def main() -> None:
    with tempfile.TemporaryDirectory() as home, serve(shop) as origin:
        os.environ["S1A_HOME"] = home
        s1a("browse", origin, GOAL, "--screenshots", "--model", "local")
        picture = asyncio.run(photograph(Path(s1a("report", "last")["report"])))
    image = Image.open(io.BytesIO(picture)).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2000).save(PICTURE, optimize=True)
    print(f"{PICTURE}: {PICTURE.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
