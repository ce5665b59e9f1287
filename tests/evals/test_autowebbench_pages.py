import gzip
import json

import pytest

from evals.autowebbench.pages import PastAction, case_of, load_cases
from s1a.errors import UsageError

ROW = {
    "task": "Order ferns",
    "page": "<body[A]| < <a[B]| <span| Home> > <a| Off screen> > < <h2| Order> <p| See the <a[C]| terms> >"
    " < <input[D]| > <label| Plant> > < <label| Size> <select[E]| <option| Small> > >"
    " <input[F]| Your town; town> <input[G]| true> <input[H]| Submit> > >",
    "history": "click('X') #HTML Segment: <a[X]| <span| Shop> >\nscroll_page('down')\n"
    "type_string('Y', 'ferns, (green)', False) #HTML Segment: <input[Y]| Search>\n",
    "op": "type_string",
    "element": "D",
    "action": "type_string('D', 'fern', True)",
}


def test_controls_get_roles_names_and_types():
    controls = case_of(ROW).observation.controls
    assert [(one.ref, one.role, one.name, one.input_type) for one in controls[1:]] == [
        ("B", "link", "Home", ""),
        ("C", "link", "terms", ""),
        ("D", "textbox", "Plant", "text"),
        ("E", "combobox", "Size", "select-one"),
        ("F", "textbox", "Your town", "text"),
        ("G", "checkbox", "", "checkbox"),
        ("H", "button", "Submit", "submit"),
    ]


def test_blocks_are_in_reading_order_and_grouped_by_nesting():
    page = case_of(ROW).observation
    assert page.text.split("\n") == ["Home", "Off screen", "Order", "See the terms", "Plant", "Size"]
    assert [block.text for block in page.blocks if block.level == 2] == ["Order"]
    assert [ref for block in page.blocks for ref in block.refs] == list("ABCDEFGH")
    grouped = [[page.blocks[at].text or page.blocks[at].refs[0] for at in group] for group in page.groups]
    assert grouped[:3] == [["Home", "Off screen"], ["D", "Plant"], ["Size", "E"]]


def test_the_history_and_the_answer_are_parsed():
    case = case_of(ROW)
    assert (case.task, case.ref, case.operation, case.value) == ("Order ferns", "D", "type_string", "fern")
    assert case.history == (
        PastAction("click", "Shop"),
        PastAction("scroll_page", "", "down"),
        PastAction("type_string", "Search", "ferns, (green)"),
    )


def test_only_steps_with_an_element_are_loaded(tmp_path):
    rows = [ROW | {"history": "None"}, ROW | {"op": "finish", "element": None}]
    (tmp_path / "en-ind.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    assert [case.history for case in load_cases(tmp_path, ("en-ind",))] == [()]
    with pytest.raises(UsageError, match="holds no en-ood"):
        load_cases(tmp_path)


def test_every_public_step_offers_its_right_control(public_data):
    cases = load_cases(public_data("autowebbench"))
    assert len(cases) == 418
    for case in cases:
        refs = [control.ref for control in case.observation.controls]
        assert case.ref in refs
        assert refs == [ref for block in case.observation.blocks for ref in block.refs]
