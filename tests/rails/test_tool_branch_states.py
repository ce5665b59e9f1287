import pytest

from s1a.errors import UsageError
from s1a.measure.branches.retry import load_cases
from s1a.rails.branches.retry import retry_state, stated_wait
from s1a.rails.branches.rl_judge import judge_state


def test_a_traceback_is_cut_down_to_its_last_exception():
    frames = 'Traceback:\n  File "a.py", line 503, in f\nKeyError: 1\n  File "b.py", line 2, in g\n'
    state = retry_state("python", frames + "requests.exceptions.HTTPError: 401 Client Error\nlater output")
    assert state["error"] == "HTTPError: 401 Client Error"
    assert state["status"] == "HTTP 401"
    assert "later output" in state["output"]


def test_a_number_is_not_a_status_by_its_size_alone():
    assert "status" not in retry_state("orders", "Order 503 was not found")


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("Retry-After: 30", 30), ("try again in 250ms", 0.25), ("Wait 2 minutes", 120), ("took 30s", 0)],
)
def test_a_stated_wait_is_read_in_its_unit(text, seconds):
    assert stated_wait(text) == seconds


def test_plain_rows_of_errors_gain_the_derived_facts(tmp_path):
    path = tmp_path / "errors.csv"
    path.write_text("error,label\nHTTP 403,Give up\n")
    (case,) = load_cases(path)
    assert (case.state["status"], case.right) == ("HTTP 403", ("give_up",))
    path.write_text("message,label\nHTTP 403,retry\n")
    with pytest.raises(UsageError, match="has no `error`"):
        load_cases(path)


def test_the_judge_reads_the_last_request_and_the_tool_calls():
    request = {"messages": [{"role": "user", "content": "Hello"}, {"role": "user", "content": "List files"}]}
    message = {"content": None, "tool_calls": [{"function": {"name": "ls", "arguments": "{}"}}]}
    state = judge_state(request, {"choices": [{"message": message}]}, "")
    assert state == {"request": "List files", "response": "ls({})", "feedback": ""}
