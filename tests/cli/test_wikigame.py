import pytest

from s1a.envs.wikigame.local_site import bundled_wiki
from s1a.loopback import serve
from tests.support.command import assert_one_line, s1a, s1a_json
from tests.support.mediawiki import mediawiki


def paths(result):
    return [game["path"] for game in result["results"]]


def test_the_demo_shows_each_pick_with_its_probability_and_time(tmp_path):
    done = s1a("demo", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    lines = done.stdout.splitlines()
    assert lines[-1].startswith("Won in")
    assert all(" p=" in line and line.endswith(" ms") for line in lines[1:-2])
    assert "Model: local" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_the_browser_and_a_deep_agent_take_the_paths_of_the_graph():
    on_graph = s1a_json("wikigame", "--no-browser")
    assert (on_graph["games"], on_graph["win_rate"]) == (8, 1)
    assert paths(s1a_json("wikigame", "--limit", 2)) == paths(on_graph)[:2]
    assert paths(s1a_json("wikigame", "--harness", "jiuwen", "--limit", 2)) == paths(on_graph)[:2]


def test_wikispeedia_in_the_browser_takes_the_paths_of_the_graph(public_data):
    series = ("wikigame", "--data", public_data("wikispeedia"), "--limit", 2)
    assert paths(s1a_json(*series)) == paths(s1a_json(*series, "--no-browser"))


def test_going_back_and_losing_are_the_same_in_the_browser(tmp_path):
    games = tmp_path / "games.csv"
    games.write_text("Start;Target\n" + "game;saturn\nnoughts and crosses;sun\nchess;whale\n")
    series = ("wikigame", "--games", games, "--model", "random:3", "--max-clicks", 20)
    on_graph = s1a_json(*series, "--no-browser")
    assert paths(s1a_json(*series)) == paths(on_graph)
    assert any(path[at] == path[at + 2] for path in paths(on_graph) for at in range(len(path) - 2))
    assert paths(on_graph)[1] == ["Noughts and crosses"]


def test_titles_are_taken_as_people_type_them():
    (game,) = s1a_json("wikigame", " usa", "ancient_EGYPT", "--no-browser")["results"]
    assert (game["start"], game["target"], game["won"]) == ("United States", "Ancient Egypt", True)


@pytest.mark.parametrize("api", [True, False])
def test_a_mediawiki_is_played_by_its_articles_links_alone(api):
    with serve(mediawiki(api=api)) as wiki:
        (path,) = paths(s1a_json("wikigame", "coffee", f"{wiki}/wiki/Saturn", "--site", wiki))
        assert_one_line(s1a("wikigame", "coffee", "Satrun", "--site", wiki), 2, "Saturn" if api else "Satrun")
    assert path[:3] == ["Coffee", "Saturn ring", "Coffee"]
    assert path[-2:] == ["Outer space: an overview", "Saturn"]
    assert "Special:Saturn" not in path
    assert ("Kategorie:Saturn" not in path) or not api


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["Cofee", "Sun"], "Coffee"),
        (["Coffee"], "no target"),
        (["--data", "no-such-folder"], "no-such-folder"),
        (["--games", "no-such-file"], "no-such-file"),
        (["a", "b", "--site", "localhost", "--no-browser"], "--no-browser"),
        (["--limit", "0"], "--limit"),
    ],
)
def test_wrong_usage_is_one_line(arguments, phrase):
    assert_one_line(s1a("wikigame", *arguments), 2, phrase)


def test_every_link_of_the_bundled_wiki_leads_to_an_article():
    links = bundled_wiki()[0].wiki.links
    assert {link for each in links.values() for link in each} <= set(links)
