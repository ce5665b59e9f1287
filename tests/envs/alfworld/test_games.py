import io
import tarfile

import pytest

from s1a import UsageError
from s1a.envs.alfworld import games
from s1a.envs.alfworld.games import find_games
from s1a.settings import load_settings
from tests.support.wikispeedia import pack

SOLVABLE = '{"solvable": true}'
RELEASE = {
    "json_2.1.1/valid_unseen/pick-Mug/trial_1/game.tw-pddl": SOLVABLE,
    "json_2.1.1/valid_unseen/pick-Mug/trial_2/game.tw-pddl": SOLVABLE,
    "json_2.1.1/valid_unseen/pick-Pen/trial_3/game.tw-pddl": '{"solvable": false}',
    "json_2.1.1/valid_unseen/pick-AppleSliced/trial_4/game.tw-pddl": SOLVABLE,
    "json_2.1.1/valid_train/pick-Egg/trial_5/game.tw-pddl": SOLVABLE,
}


def trials(found):
    return [game.parent.name for game in found]


@pytest.fixture
def release(tmp_path):
    for name, text in RELEASE.items():
        (tmp_path / "data" / name).parent.mkdir(parents=True)
        (tmp_path / "data" / name).write_text(text)
    return tmp_path / "data"


def test_every_layout_gives_the_same_playable_games(release, tmp_path, monkeypatch):
    for split in ("valid_unseen", "valid_train"):
        files = {name: text for name, text in RELEASE.items() if split in name}
        (tmp_path / f"{split}.tar.gz").write_bytes(pack(files))
    monkeypatch.setenv("ALFWORLD_DATA", str(release))
    expected = trials(find_games(None))
    assert sorted(expected) == ["trial_1", "trial_2"]
    inner = release / "json_2.1.1"
    for data in (release, inner, inner / "valid_unseen", tmp_path, tmp_path / "valid_unseen.tar.gz"):
        assert trials(find_games(data)) == expected
    assert trials(find_games(inner / "valid_unseen/pick-Mug/trial_2")) == ["trial_2"]


def test_teaching_takes_the_training_games_and_refuses_the_unseen(release):
    assert trials(find_games(release, teaching=True)) == ["trial_5"]
    for data, variant in ((release, "unseen"), (release / "json_2.1.1/valid_unseen", "")):
        with pytest.raises(UsageError, match="may not teach"):
            find_games(data, variant, teaching=True)


def test_an_archive_unpacks_only_its_games_and_only_into_the_cache(tmp_path):
    archive = tmp_path / "games.tar"
    with tarfile.open(archive, "w") as tar:
        for name in ("../up/game.tw-pddl", f"{tmp_path}/absolute/game.tw-pddl", "notes.txt"):
            member = tarfile.TarInfo(name)
            member.size = len(SOLVABLE)
            tar.addfile(member, io.BytesIO(SOLVABLE.encode()))
        link = tarfile.TarInfo("linked/game.tw-pddl")
        link.type, link.linkname = tarfile.SYMTYPE, str(archive)
        tar.addfile(link)
    found, cache = find_games(archive), load_settings().cache
    assert sorted(trials(found)) == ["absolute", "up"]
    assert {path for path in cache.rglob("*") if path.is_file()} == set(found)
    assert list(tmp_path.iterdir()) == [archive]


def test_a_cut_or_oversized_archive_is_refused_and_leaves_nothing(tmp_path, monkeypatch):
    archive = tmp_path / "valid_unseen.tar.gz"
    archive.write_bytes(pack(RELEASE)[:-60])
    with pytest.raises(UsageError, match="cut short"):
        find_games(tmp_path)
    archive.write_bytes(pack(RELEASE))
    monkeypatch.setattr(games, "MAX_BYTES", 1000)
    with pytest.raises(UsageError, match="unpacks to over"):
        find_games(tmp_path)
    assert not list(load_settings().cache.glob("alfworld/games/*"))


@pytest.mark.parametrize(
    ("inside", "variant", "remedy"),
    [
        ("gone", "", "alfworld-download"),
        ("", "kitchen", "choose from"),
        ("", "seen", "as alfworld:valid_unseen"),
        ("json_2.1.1/valid_train", "unseen", "folder above"),
        ("json_2.1.1/valid_unseen/pick-Pen", "", "holds no"),
    ],
)
def test_wrong_data_is_refused_with_a_remedy(release, inside, variant, remedy):
    with pytest.raises(UsageError, match=remedy):
        find_games(release / inside, variant)
