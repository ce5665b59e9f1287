import zipfile
from pathlib import Path

from s1a.agent.run_log import read_log
from tests.support.command import assert_one_line, s1a, s1a_json
from tests.support.shop import SHOP


def test_the_last_run_is_replayed_within_its_origins_and_no_model_is_asked(site, jev):
    assert_one_line(s1a("replay", "last"), 2, "s1a browse")
    strays = []
    other = site({"/": lambda request: strays.append(request) or ""})
    shop = site(SHOP | {"/thanks": SHOP["/thanks"] + f"<img src={other}/>"})
    values = ["--var", "email=me@example.com", "--var", "message=Hello"]
    first = s1a_json("browse", shop, "Send the contact form", *values, "--allow-origin", shop)
    options = ["--var", "email=bo@example.org", "--model", "jev", "--screenshots", "--trace"]
    result = s1a_json("replay", "last", *options)
    assert result.keys() >= first.keys() | {"model_calls", "repaired"}
    assert result["url"] == f"{shop}/thanks?email=bo%40example.org&message=Hello"
    assert (result["replay_of"], result["model_calls"], jev.requests, strays) == (first["run_dir"], 0, [], [])
    run_dir = Path(result["run_dir"])
    *pictures, trace = (run_dir / record["file"] for record in read_log(run_dir) if "file" in record)
    assert (len(pictures), zipfile.is_zipfile(trace)) == (len(result["steps"]) + 2, True)
