import pytest

from s1a.envs.wikigame.archive import GRAPH_ARCHIVE, TEXT_ARCHIVE, fetch_wikispeedia
from s1a.envs.wikigame.wikispeedia import load_wikispeedia
from s1a.errors import SetupError
from s1a.loopback import Response, serve
from s1a.settings import load_settings
from tests.support.wikispeedia import ARTICLE, LEAD, archives, pack


@pytest.fixture
def host(site):
    return lambda files: site({f"/{name}": Response(content) for name, content in files.items()})


def test_the_archives_are_downloaded_once(host):
    folder = fetch_wikispeedia(host(archives()))
    assert load_wikispeedia(folder).leads == {"Åland": LEAD}
    assert fetch_wikispeedia(host({})) == folder


def test_a_cache_that_lost_a_file_is_filled_again(host):
    url = host(archives())
    next(fetch_wikispeedia(url).rglob("links.tsv")).unlink()
    assert load_wikispeedia(fetch_wikispeedia(url)).links["Baltic Sea"] == ("Åland",)


def test_being_offline_gets_one_line():
    with serve(lambda request: Response()) as closed:
        pass
    with pytest.raises(SetupError, match=r"^Could not download .*ConnectError.* --data\.$"):
        fetch_wikispeedia(closed)


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({GRAPH_ARCHIVE: archives()[GRAPH_ARCHIVE]}, "status 404"),
        (archives() | {TEXT_ARCHIVE: b"<html>Sign in to this network</html>"}, "damaged"),
        (archives() | {GRAPH_ARCHIVE: pack({"other.tsv": "x"})}, "not Wikispeedia's"),
        (archives() | {TEXT_ARCHIVE: b"x" * 60_000}, "over 50,000 bytes"),
        (archives(articles={"Long.txt": " " * 60_000}), "over 50,000 bytes"),
    ],
)
def test_a_failed_download_names_its_cause_and_leaves_nothing(host, files, said):
    with pytest.raises(SetupError, match=said):
        fetch_wikispeedia(host(files), max_bytes=50_000)
    assert not list(load_settings().cache.iterdir())


def test_no_file_is_written_outside_the_data_folder(host, tmp_path, monkeypatch):
    monkeypatch.setenv("S1A_CACHE", str(tmp_path / "cache"))
    text = pack({"../../../up.txt": ARTICLE, str(tmp_path / "absolute.txt"): ARTICLE})
    folder = fetch_wikispeedia(host(archives() | {TEXT_ARCHIVE: text}))
    assert {path.parent.parent for path in tmp_path.rglob("*.txt")} == {folder}


def test_a_cache_that_cannot_be_written_names_the_setting(host, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("S1A_CACHE", str(tmp_path / "file"))
    with pytest.raises(SetupError, match="S1A_CACHE"):
        fetch_wikispeedia(host(archives()))
