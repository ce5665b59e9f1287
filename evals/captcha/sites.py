"""The pages that CAPTCHA detection is measured on. No challenge on them is ever answered."""

import gzip
import json
import random
import re
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evals.packages import DJANGO_PYTHON, package_file
from s1a.loopback import Request, Response
from s1a.resources import resource_dir

TESTS = ("held_out", "second_test")
"""Only totals are ever printed for these, so that nothing can be fitted to them."""
DEVELOPMENT = ("pages", "more_pages", "development", "more_development")
PYTHON_DOCS = Path("/usr/share/doc/python3/html")
_ALTCHA_LANGUAGES = "en de fr-fr es-es it nl pt-pt pl sv da fi cs hu ro el ru uk tr ja zh-cn"
_PICTURE = '<svg xmlns="http://www.w3.org/2000/svg"><rect width="100%" height="100%" fill="grey"/></svg>'
_SITE = """<title>Harbour Books</title><nav><a href="/">Home</a> <a href="/shop">Shop</a></nav>
<main><h1>Harbour Books</h1><p>New and second-hand books on the quay.</p>{}</main>"""
_FORM = """<form><p><label>Name <input name="name"></label></p>
<p><label>Message <textarea name="message"></textarea></label></p>{}<p><button>Send</button></p></form>"""
_AROUND = {"nothing": "{}", "site": _SITE, "form": _SITE.format(_FORM)}


@dataclass(frozen=True)
class Page:
    html: str
    has_challenge: bool
    status: int = 200


def _templates(name: str) -> dict[str, Any]:
    return tomllib.loads((resource_dir("fixtures") / "captcha" / f"{name}.toml").read_text(encoding="utf-8"))


def own_words(name: str) -> list[str]:
    templates = [template for each in _templates(name).values() for template in each.values()]
    return [part for template in templates for words in template["words"] for part in words.split(" | ")]


def own_pages(name: str = "pages") -> dict[str, Page]:
    pages = {}
    for label, templates in _templates(name).items():
        for title, template in templates.items():
            for number, words in enumerate(template["words"]):
                html = template["html"]
                for at, part in enumerate(words.split(" | "), 1):
                    html = html.replace(f"${at}", part)
                pages[f"{name}-{label}/{title}/{number}"] = Page(
                    _AROUND[template["within"]].format(html),
                    label == "challenge",
                    template.get("status", 200),
                )
    return pages


def altcha_pages() -> dict[str, Page]:
    script = '<script type="module" src="/npm/altcha/dist/main/altcha.i18n.js"></script>'
    widget = '<altcha-widget challenge="/gone" language="{}" type="{}"></altcha-widget>'
    return {
        f"altcha/{kind}/{language}": Page(
            _AROUND["form"].format(script + widget.format(language, kind)), True
        )
        for language in _ALTCHA_LANGUAGES.split()
        for kind in ("checkbox", "switch")
        if kind == "checkbox" or language in _ALTCHA_LANGUAGES.split()[:5]
    }


def django_pages() -> dict[str, Page]:
    script = Path(__file__).with_name("django_forms.py")
    forms = json.loads(subprocess.run([DJANGO_PYTHON, "-I", script], check=True, capture_output=True).stdout)
    return {
        f"django-simple-captcha/{name}": Page(_SITE.format(f"<form>{html}<button>Send</button></form>"), True)
        for name, html in forms.items()
    }


def real_pages(data: Path) -> dict[str, Page]:
    """Saved pages and Python's manual, with no scripts, styles or frames from other hosts."""
    texts = {
        f"saved/{file.name}": gzip.decompress(file.read_bytes()).decode(errors="replace")
        for file in sorted((data / "pages").glob("*.html.gz"))
    }
    manual = [file for file in sorted(PYTHON_DOCS.glob("*/*.html")) if file.stat().st_size < 80_000]
    chosen = random.Random(0).sample(manual, min(30, len(manual)))
    chosen += [file for file in manual if re.search("robot|cookie", file.name) and file not in chosen]
    texts |= {f"python-docs/{file.parent.name}/{file.name}": file.read_text("utf-8") for file in chosen}
    return {name: Page(re.sub(r"<link\b[^>]*>", "", html), False) for name, html in texts.items()}


def respond(pages: dict[str, Page], request: Request) -> Response:
    if page := pages.get(request.path[1:]):
        own_only = {"Content-Security-Policy": "default-src 'self' 'unsafe-inline' data: blob:"}
        return Response(f"<!doctype html>{page.html}", status=page.status, headers=own_only)
    if request.path == "/picture":
        return Response(_PICTURE, content_type="image/svg+xml")
    return package_file(request.path) if request.path.startswith("/npm/") else Response(status=404)
