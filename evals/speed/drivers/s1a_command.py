"""The real `s1a browse`, held after its first step so that its memory can be read."""

import json
import sys
from datetime import datetime

from s1a.cli import browse, main


def _report(step: object) -> None:
    """The run log has the moment at which the action was chosen, which is before it was done."""
    from s1a.agent.run_log import read_log
    from s1a.settings import load_settings

    (run_dir,) = (load_settings().home / "runs").iterdir()
    records = read_log(run_dir)
    _opening, chosen = (record for record in records if record["event"] == "action")
    ended_at = datetime.fromisoformat(records[0]["started"]).timestamp() + chosen["at_ms"] / 1000
    print(json.dumps({"ended_at": ended_at, "launched_at": None}), flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    browse.tell_step = _report
    sys.argv = ["s1a", "browse", json.loads(input())["url"], sys.argv[1], "--max-steps", "1"]
    main()
