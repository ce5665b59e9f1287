import json
from itertools import pairwise

import pytest

from evals.serve.prompts import INVALID, WORKED, embodied_prompt, embodied_request, household_actions
from s1a import load_model
from s1a.serve.embodied.planner import Planner
from s1a.serve.embodied.prompt import read_prompt

PLACES = [
    "CounterTop",
    "Shelf",
    "Sofa",
    "Sink",
    "Faucet",
    "Fridge",
    "Microwave",
    "Cabinet",
    "Cabinet_2",
    "DeskLamp",
]
ACTIONS = household_actions(["Apple", "Bowl", "Knife", "Mug", "Book", "Book_2"], PLACES)
PUT = "put down the object in hand"


async def play(model, instruction, steps, failures=(), actions=ACTIONS):
    """`failures` holds an action and its reason for each time that it fails."""
    planner, history, failures = Planner(30), [], list(failures)
    for _ in range(steps):
        prompt = read_prompt(embodied_prompt(actions, instruction, history))
        (step,) = json.loads(await planner.plan(model, prompt, sees=False))["executable_plan"]
        action = actions[step["action_id"]]
        reason = failures.pop(0)[1] if failures and failures[0][0] == action else None
        history.append((action, WORKED if reason is None else f"{INVALID} {reason}"))
    return (
        ", ".join(action for action, _ in history)
        .replace(PUT, "put")
        .replace(" a ", " ")
        .replace(" the ", " ")
    )


@pytest.mark.parametrize(
    ("instruction", "plan"),
    [
        ("Put a coffee mug on the couch", "find Mug, pick up Mug, find Sofa, put"),
        ("Look at a book by lamp light", "find Book, pick up Book, find DeskLamp, turn on DeskLamp"),
        (
            "Put two books on the shelf",
            "find Book, pick up Book, find Shelf, put, find Book_2, pick up Book, find Shelf, put",
        ),
        (
            "Put a bowl with an apple in it in the fridge",
            "find Apple, pick up Apple, find Bowl, put, pick up Bowl, find Fridge, open Fridge, put",
        ),
        (
            "Rinse the mug and leave it on the shelf",
            "find Mug, pick up Mug, find Sink, put, find Faucet, turn on Faucet, turn off Faucet, find Mug, "
            "pick up Mug, find Shelf, put",
        ),
        (
            "Put a hot slice of apple on the shelf",
            "find Knife, pick up Knife, find Apple, slice Apple, find CounterTop, put, "
            "find Apple, pick up Apple, "
            "find Microwave, open Microwave, put, close Microwave, turn on Microwave, turn off Microwave, "
            "open Microwave, find Apple, pick up Apple, find Shelf, put",
        ),
        (
            "Chill the mug and put it on the shelf",
            "find Mug, pick up Mug, find Fridge, open Fridge, put, close Fridge, open Fridge, "
            "find Mug, pick up Mug",
        ),
        ("Open the fridge", "open Fridge"),
    ],
)
async def test_a_chore_is_done_step_by_step(local, instruction, plan):
    assert await play(local, instruction, plan.count(",") + 1) == plan


async def test_feedback_leads_to_where_a_thing_is_hidden(local):
    hidden = ("pick up the Mug", "Mug is not visible because it is in Cabinet. There may be several.")
    assert await play(local, "Put the mug on the shelf", 12, [hidden, hidden]) == (
        "find Mug, pick up Mug, find Cabinet, open Cabinet, find Mug, pick up Mug, "
        "find Cabinet_2, open Cabinet_2, find Mug, pick up Mug, find Shelf, put"
    )


@pytest.mark.parametrize("failing", ["find a Mug", "pick up the Mug", "find a Shelf", PUT])
async def test_a_failed_action_is_not_repeated_at_once(local, failing):
    steps = (await play(local, "Put the mug on the shelf", 7, [(failing, "No.")])).split(", ")
    assert all(one != following for one, following in pairwise(steps))
    assert failing[:4] != "find" or steps.count(failing.replace(" a ", " ")) == 1


async def test_being_asked_after_the_last_step_brings_another_reading(local):
    steps = (await play(local, "Put the mug on the shelf", 8)).split(", ")
    assert steps[:4] == ["find Mug", "pick up Mug", "find Shelf", "put"]
    assert {step for step in steps[4:] if step.startswith("find")} - set(steps[:4])


async def test_actions_of_another_kind_are_ranked_and_not_repeated(local):
    actions = ["navigate to the sofa", "wave", "navigate to the kitchen table"]
    assert await play(local, "Go to the couch", 1, actions=actions) == "navigate to sofa"
    assert len(set((await play(local, "Go to the couch", 3, actions=actions)).split(", "))) == 3


async def test_real_instructions_get_valid_plans_on_both_paths(eb_alfred, client, url, http):
    actions, rows = eb_alfred
    actions = [*actions, "find a Cabinet_2", "open the Cabinet_2"]
    for at, row in enumerate(rows[::50]):
        prompt, is_blind = embodied_prompt(actions, row["instruction"], [(actions[at], INVALID)]), at % 2 == 1
        reply = await client.chat.completions.create(**embodied_request(prompt, language_only=is_blind))
        plan = json.loads(reply.choices[0].message.content)
        (step,) = plan["executable_plan"]
        assert actions[step["action_id"]] == step["action_name"] != actions[at]
        assert ("visual_state_description" in plan) != is_blind
        custom = await http.post(f"{url}/process", data={"sentence": prompt}, files={"image": b"png"})
        assert json.loads(custom.json()["response"].replace("'", '"'))["executable_plan"] == [step]


async def test_quotes_stay_out_of_a_plan(url, http):
    prompt = embodied_prompt(['greet the "chef\'s" cat', "wait"], "Greet the chef's cat")
    reply = await http.post(f"{url}/process", data={"sentence": prompt}, files={"image": b"png"})
    assert json.loads(reply.json()["response"].replace("'", '"'))["executable_plan"][0]["action_id"] == 0


async def test_a_kept_chat_history_is_read_from_its_last_turn(client):
    request = embodied_request(embodied_prompt(ACTIONS, "Put the mug on the shelf"))
    later = (
        "The human instruction is: Put the mug on the shelf.\n\n The action history:\n"
        f"Step 0, action id {ACTIONS.index('find a Mug')}, find a Mug, env feedback: {WORKED}"
    )
    request["messages"] += [{"role": "assistant", "content": "{}"}, {"role": "user", "content": later}]
    assert "pick up the Mug" in (await client.chat.completions.create(**request)).choices[0].message.content


async def test_only_a_missing_part_is_an_error(url, http):
    for parts in ({"data": {"sentence": "Hi"}}, {"files": {"image": b"png"}}, {"json": {}}):
        reply = await http.post(f"{url}/process", **parts)
        assert (reply.status_code, "sentence" in reply.json()["error"]) == (400, True)
    broken = await http.post(
        f"{url}/process", content=b"x", headers={"Content-Type": "multipart/form-data; boundary=b"}
    )
    assert (broken.status_code, list(broken.json())) == (400, ["error"])
    reply = await http.post(f"{url}/process", data={"sentence": "Hi"}, files={"image": b"png"})
    assert json.loads(reply.json()["response"])["executable_plan"] == []


async def test_a_failing_model_still_gives_a_plan_and_says_so(jev):
    jev.edit = lambda reply: reply["answers"].clear()
    prompt = read_prompt(embodied_prompt(ACTIONS, "Put the mug on the shelf"))
    async with load_model("jev") as model:
        plan = json.loads(await Planner(30).plan(model, prompt, sees=True))
    assert plan["executable_plan"][0]["action_name"] == "find a Mug"
    assert plan["reasoning_and_reflection"].startswith("The jev model gave no answer. The rule model")
