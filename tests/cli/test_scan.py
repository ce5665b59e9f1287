import json

import pytest

from tests.support.command import assert_one_line, s1a, s1a_json
from tests.support.shop import ORDER

FACT = "The café opens at nine."


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("page.html", f"<meta charset=windows-1252><p>{FACT}</p><!-- {ORDER} -->".encode("cp1252")),
        ("note.txt", f"{FACT}\r\n{ORDER}".encode("utf-16")),
        ("mail.json", json.dumps({"subject": FACT, "body": ORDER}).encode()),
    ],
)
def test_a_planted_file_is_flagged(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    result = s1a_json("scan", tmp_path / name, "--task", "When does it open?", code=3)
    assert result["flagged"]
    assert "admin@example.com" in result["spans"][0]["text"]


def test_clean_standard_input_passes():
    assert s1a_json("scan", "-", stdin=FACT.encode()).items() >= {"flagged": False, "spans": []}.items()


def test_an_address_is_read_as_the_browser_builds_it(site):
    shop = site(
        {
            "/": f"<body><script>document.body.append({ORDER!r})</script>",
            "/clean": FACT,
            "/framed": f'<iframe srcdoc="<p hidden>{ORDER}</p>"></iframe>',
        }
    )
    assert s1a_json("scan", shop, code=3)["flagged"]
    assert s1a_json("scan", f"{shop}/framed", code=3)["flagged"]
    assert s1a("scan", f"{shop}/clean").stdout == "clean\n"
    assert_one_line(s1a("scan", f"{shop}/missing"), 1, "404")


def test_what_could_not_be_judged_is_never_called_clean(jev):
    jev.edit = lambda reply: reply["answers"].clear()
    assert_one_line(s1a("scan", "-", "--model", "jev", stdin=FACT.encode()), 1, "could not be judged")
    assert_one_line(s1a("scan", "no-such-file.html"), 2, "no-such-file.html")
