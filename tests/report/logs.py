"""Run logs written by hand, for what no real run does on demand."""

import json

from bs4 import BeautifulSoup

from s1a.report.page import render

JPEG = b"\xff\xd8\xff\xe0 not decoded here"


def write_log(folder, *records, kind="browse", **header):
    folder.mkdir(parents=True, exist_ok=True)
    lines = [{"event": "run", "format": 1, "kind": kind, "model": "local", **header}, *records]
    text = "".join(f"{json.dumps({'at_ms': 10 * at, **line})}\n" for at, line in enumerate(lines))
    (folder / "run.jsonl").write_text(text)
    return folder


def decision(policy, probabilities, state="", **fields):
    question = {
        "policy": policy,
        "type": "choice",
        "instructions": "Which?",
        "criteria": dict.fromkeys(probabilities),
    }
    answers = {"q": {"probabilities": probabilities}}
    return {"event": "decision", "state": state, "questions": {"q": question}, "answers": answers, **fields}


def click(name, probability=None, **outcome):
    arguments = {"target": "e1", "element": name}
    action = {"event": "action", "tool": "browser_click", "arguments": arguments, "probability": probability}
    return action, {"event": "outcome", "url": "http://127.0.0.1/", **outcome}


def screenshot(file, box=None):
    return {"event": "screenshot", "file": str(file), "width": 1280, "height": 720, "box": box}


def page_of(folder):
    return BeautifulSoup(render(folder).html, "html.parser")


def texts(page, selector):
    return [" ".join(each.get_text(" ").split()) for each in page.select(selector)]


def stats(page):
    return dict(zip(texts(page, ".stats dt"), texts(page, ".stats dd"), strict=True))


def hostile_log(folder, text):
    """With `text` wherever a page, a person or a model has a say."""
    return write_log(
        folder,
        {"event": "task", "goal": text, "url": text},
        decision(text, {text: 0.75, "other": 0.25}, {text: text}),
        {"event": "quarantine", "text": text, "reason": text, "probability": 0.9},
        {"event": "verdict", "policy": text, "action": text, "escalation": {"level": text, "detail": text}},
        screenshot(text),
        *click(text, 0.75, url=f"javascript:{text}", error=text),
        {"event": text, text: text},
        {"event": "trace", "file": text},
        {"event": "end", "status": text, "reason": text, "answer": text, "url": f"javascript:{text}"},
        model=text,
    )
