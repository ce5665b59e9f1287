import socket
from types import SimpleNamespace

import pytest

from s1a.envs.task_rows import read_tasks
from s1a.errors import UsageError
from s1a.loopback import Response
from s1a.measure.matrix.browse_tasks import BrowseTask
from tests.support.shop import SHOP


def test_a_list_is_played_with_its_values_and_no_cookie_of_an_earlier_task(matrix, site, tmp_path):
    sent, cookies = [], []

    def home(request):
        cookies.append(request.headers.get("cookie"))
        return Response(SHOP["/"], headers={"Set-Cookie": "seen=1"})

    shop = site(SHOP | {"/": home, "/thanks": lambda request: sent.append(request.query) or SHOP["/thanks"]})
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        rows = [
            "URL;Goal;Expected;Values",
            f'{shop};Send the contact form;We have your message;"email=me@example.com; message=Hello"',
            f"http://127.0.0.1:{closed.getsockname()[1]};Open the pricing page;;",
            f"{shop};Open the pricing page;;",
        ]
        (tasks := tmp_path / "checks.csv").write_text("\r\n".join(rows), encoding="utf-16")
        played = matrix("--tasks", tasks, "--model", "local")
    episodes = played.in_order()
    assert [(each["status"], each["score"]) for each in episodes] == [("done", 1), ("error", 0), ("done", 1)]
    assert sent == ["email=me%40example.com&message=Hello"]
    assert cookies == [None, None]
    (cell,) = played.cells()
    assert (cell["env"], cell["episodes"], cell["errors"]) == ("checks.csv", 3, 1)
    assert cell["decisions"] >= sum(each["steps"] for each in episodes) > 0


@pytest.mark.parametrize(
    ("expected", "status", "is_met"),
    [
        ("$19", "done", True),
        ("STARTER  is", "done", True),
        ("/plans", "done", True),
        ("", "done", True),
        ("9", "done", False),
        ("4", "done", False),
        ("shop", "done", False),
        ("$19", "blocked", False),
        ("", "blocked", False),
    ],
)
def test_what_is_expected_is_sought_as_whole_words(expected, status, is_met):
    ending = {
        "answer": "Starter is $19, or 4.50 a week.",
        "title": "Pricing",
        "url": "http://shop.test/plans",
    }
    assert BrowseTask("", "", expected, {}).is_met_by(SimpleNamespace(status=status, **ending)) is is_met


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ('{"goal": "Look"}', "no `url`"),
        ('{"url": "shop.test", "goal": " "}', "no `goal`"),
        ('{"url": "file:///etc/hosts", "goal": "Look"}', "may not open file:"),
        ('{"url": "shop.test", "goal": "Look", "values": "email"}', "`values` cannot be read"),
        ('{"url": "shop.test", "goal": "Look", "expected": ["a"]}', "`expected` is not text"),
    ],
)
def test_a_wrong_row_is_named(tmp_path, row, said):
    (path := tmp_path / "tasks.jsonl").write_text(f'{{"url": "shop.test", "goal": "Look"}}\n{row}\n')
    with pytest.raises(UsageError, match=f"line 2: .*{said}"):
        read_tasks(path, BrowseTask.from_row)
