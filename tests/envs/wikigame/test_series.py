import json
import zlib

import pytest

from s1a.envs.wikigame.series import Game, draw_series, read_games
from s1a.envs.wikigame.wikispeedia import article_titles
from s1a.errors import UsageError
from tests.support.wikispeedia import write_official

GAMES = [Game("Åland", "Washington, D.C."), Game("zebra", "Édouard_Manet")]
PLAIN = 'start,target\nÅland,"Washington, D.C."\nzebra,Édouard_Manet\n'


def test_a_series_has_distinct_games_with_targets_from_the_published_bucket(public_data):
    folder = public_data("wikispeedia")
    names = {title: name for name, title in article_titles(folder).items()}
    series = draw_series(folder, 500)
    assert len(set(series)) == 500
    assert {zlib.crc32(names[game.target].encode()) % 8 for game in series} == {0}
    assert draw_series(folder, 20) == series[:20]
    assert draw_series(folder, 20, seed=1) != series[:20]


def test_both_layouts_give_the_same_series(tmp_path):
    names = [f"Caf%C3%A9_{number}" for number in range(80)]
    pairs = [(start, target) for start in names[:3] for target in names[3:]]
    articles = "\n".join(names)
    paths = "".join(f"a1\t1\t9\t{start};{names[0]};<;{target}\tNULL\n" for start, target in pairs)
    write_official(tmp_path, {"articles.tsv": articles, "paths_finished.tsv": paths})
    reshaped = tmp_path / "reshaped"
    reshaped.mkdir()
    (reshaped / "articles.tsv").write_text(articles)
    (reshaped / "paths_finished_pages.tsv").write_text(
        "".join(f"{start};{names[0]};{start};{target}\n" for start, target in reversed(pairs))
    )
    assert draw_series(tmp_path, 12) == draw_series(reshaped, 12)
    with pytest.raises(UsageError, match="Cannot draw 999 games"):
        draw_series(tmp_path, 999)


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode(),
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace("\n", "\r\n").encode("cp1252"),
        f"```csv\n{PLAIN}```\n".encode(),
        "start\ttarget\nÅland\tWashington, D.C.\nzebra\tÉdouard_Manet".encode("utf-16"),
        "Mine;;\n;;\nNo; Target ;START\n1;Washington, D.C.;Åland\n# hard\n2;Édouard_Manet;zebra;".encode(),
        json.dumps([{"Start": game.start, "Target": game.target} for game in GAMES]).encode(),
        'start, target\nÅland, "Washington, D.C."\nstart, target\nzebra, Édouard_Manet\n'.encode(),
    ],
)
def test_games_are_read_as_people_save_them(tmp_path, content):
    (tmp_path / "games.csv").write_bytes(content)
    assert read_games(tmp_path / "games.csv") == GAMES


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "has no rows"),
        ("from,to\nCat,Dog\n", "line 2 has no start; name the columns"),
        ("start,target\n", "has no rows"),
        ("start,target,target\nCat,Dog,Fox\n", "line 1 names `target` twice"),
        ("start,target\n\nCat,\n", "line 3 has no target"),
        ("start,target\nCat,Washington, D.C.\n", "line 2 has more cells than the header"),
        pytest.param("start,target\n" + "x" * 200_000, "line 2 is too long", id="long line"),
        ("PK\x03\x04", "save it as CSV"),
    ],
)
def test_a_bad_games_file_is_named_with_its_cause(tmp_path, content, said):
    (tmp_path / "games.csv").write_text(content)
    with pytest.raises(UsageError, match=rf"games\.csv.*{said}"):
        read_games(tmp_path / "games.csv")
