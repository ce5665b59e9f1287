import zipfile

from scripts.check_wheel import content_problems

BUILD = '[tool.hatch.build.targets.wheel.force-include]\npolicies = "s1a/_data/policies"'


def test_the_wheel_check_names_what_is_missing_and_what_is_stray(tmp_path):
    (tmp_path / "pyproject.toml").write_text(BUILD)
    for name in ("s1a/a.py", "s1a/a.py.orig", "policies/head.npz"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    with zipfile.ZipFile(tmp_path / "s1a.whl", "w") as wheel:
        for name in ("s1a/a.py", "s1a/a.py.orig", "tests/b.py", "s1a-1.dist-info/RECORD"):
            wheel.writestr(name, "")
    assert content_problems(tmp_path / "s1a.whl", tmp_path) == [
        "The wheel lacks s1a/_data/policies/head.npz.",
        "The wheel holds s1a/a.py.orig, which should not ship.",
        "The wheel holds tests/b.py, which should not ship.",
    ]
