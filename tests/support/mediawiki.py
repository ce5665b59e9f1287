"""A site with MediaWiki's markup and API, as far as the game reads them."""

from urllib.parse import parse_qs, unquote

from s1a.loopback import Response
from tests.support.jev_server import json_response

ARTICLES = {
    "Coffee": "A drink. See [[Saturn ring]], [[Kategorie:Saturn]], [[Special:Saturn]] and [[Cosmos]].",
    "Saturn ring": "A dead end about the rings of Saturn, which has no links at all.",
    "Outer space: an overview": "Outer space holds [[Sixth planet|a giant]], and no [[Coffee]].",
    "Saturn": "Saturn is the sixth planet from the Sun, and is known for its rings.",
}
REDIRECTS = {"Cosmos": "Outer space: an overview", "Sixth planet": "Saturn"}


def mediawiki(*, api):
    def respond(request):
        if request.path == "/w/api.php" and api:
            return json_response(
                {"query": query({key: values[0] for key, values in parse_qs(request.query).items()})}
            )
        asked = (
            unquote(request.path.removeprefix("/wiki/")).replace("_", " ")
            if request.path != "/"
            else "Coffee"
        )
        title = REDIRECTS.get(asked, asked)
        text = ARTICLES.get(title, "There is no text in this page.")
        for link in text.split("[[")[1:]:
            name, _, label = link.split("]]")[0].partition("|")
            text = text.replace(
                f"[[{link.split(']]')[0]}]]", f'<a href="/wiki/{name.replace(" ", "_")}">{label or name}</a>'
            )
        html = f"""<title>{title} - Wiki</title><link rel=EditURI href="/w/api.php?action=rsd">
            <nav><a href="/wiki/Saturn">Featured: Saturn</a></nav>
            <main><h1 id=firstHeading>{title}</h1><a href="/w/index.php?title=Saturn&action=edit">Edit</a>
            <div id=mw-content-text><p>{text}</p></div></main>"""
        return Response(html, 200 if title in ARTICLES else 404)

    return respond


def query(asked):
    if "meta" in asked:
        return {"general": {"articlepath": "/wiki/$1"}, "namespaces": {"14": {"name": "Kategorie"}}}
    if "list" in asked:
        return {"allpages": [{"title": title} for title in ARTICLES if title.startswith(asked["apprefix"])]}
    title = REDIRECTS.get(asked["titles"], asked["titles"])
    return {
        "pages": [
            {"title": title, "redirects": [{"title": name} for name in REDIRECTS if REDIRECTS[name] == title]}
        ]
    }
