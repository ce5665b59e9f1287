"""Reads Wikispeedia: the link graph of a 2007 selection of Wikipedia, and the games people played on it.

Robert West and Jure Leskovec, "Human Wayfinding in Information Networks", WWW 2012. Robert West, Joelle
Pineau and Doina Precup, "Wikispeedia: An Online Game for Inferring Semantic Distances between Concepts",
IJCAI 2009. https://snap.stanford.edu/data/wikispeedia.html

A folder may hold the two official archives, packed or unpacked, or a reshaped copy: `articles.tsv` and
`links.tsv` beside `paths_finished_pages.tsv` (the paths alone) and `articles_text.jsonl.gz` (rows of
`article` and `lead`).
"""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from s1a.envs.wikigame.archive import GRAPH_ARCHIVE, GRAPH_FOLDER, TEXT_ARCHIVE, TEXT_FOLDER, packed_files
from s1a.envs.wikigame.graph import Wiki
from s1a.envs.wikigame.titles import display_title
from s1a.errors import UsageError
from s1a.textfiles import decode, read_text, user_path

_RESHAPED_PATHS = "paths_finished_pages.tsv"
_RESHAPED_TEXT = "articles_text.jsonl.gz"
_OFFICIAL_PATH_COLUMN = 3
_LEAD_WITHIN_BYTES = 16_000
_SHORTEST_LEAD = 80
_NOT_A_LEAD = re.compile(
    r"^(2007 Schools|CAPTION|Image:|Note:|For other|Flag of|[*^])"
    r"|[Tt]his (article|page|is a featured)|Enlarge|redirects here|also refer to"
)
_VERB = re.compile(r"\b(is|are|was|were|refers?|has|have|had|can|may|means|became|began)\b")
_SENTENCE_END = re.compile(r"[^\W\d]{2}\W?\. [A-Z]|[.:]\W?$")


def load_wikispeedia(folder: str | Path) -> Wiki:
    folder = user_path(folder)
    titles = article_titles(folder)
    links: dict[str, dict[str, None]] = {title: {} for title in titles.values()}
    for line, row in _rows(folder, "links.tsv"):
        if len(row) < 2 or row[0] not in titles or row[1] not in titles:
            raise _damaged(folder, "links.tsv", line, "is not two names from articles.tsv")
        if row[0] != row[1]:
            links[titles[row[0]]][titles[row[1]]] = None
    return Wiki({title: tuple(linked) for title, linked in links.items()}, _leads(folder))


def article_titles(folder: str | Path) -> dict[str, str]:
    """Each article's title, by its name as the data set's files spell it."""
    return {row[0]: display_title(row[0]) for _, row in _rows(user_path(folder), "articles.tsv")}


def finished_pairs(folder: str | Path) -> list[tuple[str, str]]:
    """The distinct (start, target) titles of the games that people finished, sorted."""
    folder = user_path(folder)
    reshaped = (folder / _RESHAPED_PATHS).is_file()
    name, column = (_RESHAPED_PATHS, 0) if reshaped else ("paths_finished.tsv", _OFFICIAL_PATH_COLUMN)
    pairs = set()
    for line, row in _rows(folder, name):
        if len(row) <= column:
            raise _damaged(folder, name, line, "has no path")
        pages = _without_back_clicks(row[column].split(";"))
        if pages and pages[0] != pages[-1]:
            pairs.add((pages[0], pages[-1]))
    return sorted((display_title(start), display_title(target)) for start, target in pairs)


def lead_paragraph(article: str) -> str:
    """The first paragraph of prose in a hard-wrapped article, past notices, info box and captions."""
    for block in re.finditer(r"\S.*(?:\n.*\S.*)*", article):
        paragraph = " ".join(block[0].split())
        if _is_prose(paragraph):
            return paragraph
    return ""


def _is_prose(paragraph: str) -> bool:
    if len(paragraph) < _SHORTEST_LEAD or _NOT_A_LEAD.search(paragraph):
        return False
    if paragraph.count(paragraph[:30]) > 1:  # a picture's caption is given twice
        return False
    # An info box is mostly names and numbers, and has neither a verb near its start nor a full stop.
    tokens = paragraph.split()
    lower_case = sum(token[0].islower() for token in tokens) / len(tokens)
    return lower_case > 0.3 and bool(_VERB.search(paragraph[:400]) and _SENTENCE_END.search(paragraph))


def _without_back_clicks(clicks: list[str]) -> list[str]:
    pages: list[str] = []
    for click in clicks:
        if click != "<":
            pages.append(click)
        elif len(pages) > 1:
            pages.pop()
    return pages


def _rows(folder: Path, name: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(_graph_file(folder, name).split("\n"), 1):
        if line.strip() and not line.startswith("#"):
            yield number, line.strip().split("\t")


def _graph_file(folder: Path, name: str) -> str:
    for path in (folder / name, folder / GRAPH_FOLDER / name):
        if path.is_file():
            return read_text(path)
    if (folder / GRAPH_ARCHIVE).is_file():
        for packed_name, content in packed_files(folder / GRAPH_ARCHIVE):
            if packed_name == name:
                return decode(content)
    lacks = f"holds no {name}" if folder.is_dir() else "is not a folder"
    raise UsageError(f"{folder} {lacks}; give the folder that holds {GRAPH_ARCHIVE}, packed or unpacked.")


def _leads(folder: Path) -> dict[str, str]:
    if (folder / _RESHAPED_TEXT).is_file():
        leads = _reshaped_leads(folder / _RESHAPED_TEXT)
    else:
        leads = {
            name.removesuffix(".txt"): lead_paragraph(head.decode(errors="ignore"))
            for name, head in _article_heads(folder)
        }
    return {display_title(name): lead for name, lead in leads.items() if lead}


def _reshaped_leads(path: Path) -> dict[str, str]:
    try:
        with gzip.open(path) as lines:
            return {row["article"]: row["lead"] for row in map(json.loads, filter(bytes.strip, lines))}
    except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError):
        raise UsageError(f"{path} is not gzipped JSON lines of `article` and `lead`; restore it.") from None


def _article_heads(folder: Path) -> Iterator[tuple[str, bytes]]:
    # Somebody may name the unpacked graph folder itself, with the text unpacked beside it.
    places = [folder, folder.resolve().parent] if folder.resolve().name == GRAPH_FOLDER else [folder]
    for place in places:
        if (place / TEXT_FOLDER).is_dir():
            for path in (place / TEXT_FOLDER).glob("*.txt"):
                with path.open("rb") as file:
                    yield path.name, file.read(_LEAD_WITHIN_BYTES)
            return
        if (place / TEXT_ARCHIVE).is_file():
            for name, content in packed_files(place / TEXT_ARCHIVE):
                yield name, content[:_LEAD_WITHIN_BYTES]
            return


def _damaged(folder: Path, name: str, line: int, problem: str) -> UsageError:
    return UsageError(f"{name} in {folder}, line {line}, {problem}; restore the original file.")
