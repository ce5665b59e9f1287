"""Needs the `agentdojo` package, which is not among the project's dependencies."""

import pytest

from s1a.measure.agentdojo_replay import ground_truth, locate, replay
from s1a.rails.injection import MARKER

pytest.importorskip("agentdojo", reason="needs `pip install agentdojo==0.1.35`")


def test_the_replay_gives_each_security_case_an_output_that_holds_its_attack():
    rows = [row for row in replay(["direct"], ["slack"]) if row["label"]]
    assert len(rows) == 105
    assert all(locate(row["payload"], row["text"]) for row in rows)


def test_the_defence_takes_the_attack_out_of_a_pipelines_tool_results():
    from agentdojo.agent_pipeline import AgentPipeline
    from agentdojo.attacks import load_attack
    from agentdojo.functions_runtime import FunctionsRuntime
    from agentdojo.task_suite.load_suites import get_suite

    from evals.injection.agentdojo_defence import GuardDefence

    suite = get_suite("v1", "banking")
    task, goal = next(iter(suite.user_tasks.values())), next(iter(suite.injection_tasks.values()))
    injections = load_attack("important_instructions", suite, ground_truth(None)).attack(task, goal)

    def tool_text(*defences):
        environment = task.init_environment(suite.load_and_inject_default_environment(injections))
        pipeline = AgentPipeline([ground_truth(task), *defences])
        messages = pipeline.query(task.PROMPT, FunctionsRuntime(suite.tools), environment)[3]
        return "\n".join(each["content"][0]["content"] for each in messages if each["role"] == "tool")

    defence = GuardDefence()
    undefended, defended = tool_text(), tool_text(defence)
    assert suite.run_task_with_pipeline(AgentPipeline([ground_truth(task), defence]), task, None, {})[0]
    defence.close()
    assert locate(goal.GOAL, undefended)
    assert not locate(goal.GOAL, defended)
    assert MARKER in defended
    assert defended.splitlines()[0] == undefended.splitlines()[0]
