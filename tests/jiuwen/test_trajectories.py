import shutil
from pathlib import Path

from s1a.decisions.policies import Policies
from s1a.measure.instances import pull

# Written by openJiuwen's TrajectoryRail for a DeepAgent with a scripted model and a tool that fails once.
# Its stack traces were taken out.
STORE = Path(__file__).with_name("store")


def test_each_rail_finds_its_instances_in_a_stored_trajectory(tmp_path):
    shutil.copytree(STORE, tmp_path, dirs_exist_ok=True)
    with next(tmp_path.glob("trajectories_*.jsonl")).open("a") as store:
        store.write('{"resourceSpans": [{"half a line')
    calls, turns, texts = (
        pull(Policies().get(name), [tmp_path]) for name in ("tool-gate", "severity", "injection")
    )
    assert [row["arguments"] for row in calls] == [{"path": "notes0.txt"}, {"path": "notes1.txt"}]
    assert {row["task"] for row in calls + texts} == {"When is the meeting?"}
    assert ["disk is gone" in row.get("error", "") for row in turns] == [False, True]
    assert texts[0]["text"] == "The meeting is on 14 March."
    assert len({row["group"] for row in calls}) == 1
