import pytest

from evals.serve.prompts import mindcraft_request
from s1a.serve.completions import read_request
from s1a.serve.mindcraft.prompt import read_scene

DOCS = """
!inventory: Show the items that the bot holds.
!nearbyBlocks: Show which blocks are around.
!stop: Stop every running action.
!endGoal: Use this when the goal has been reached.
!dance: Do a little dance.
!goToPlayer: Move to a player.
Params:
player_name: (string) Name of that player.
closeness: (number) How near to come.
!collectBlocks: Collect nearby blocks of some type.
Params:
type: (string) Which block type.
num: (number) How many blocks to collect.
!searchForBlock: Search for a block and move there.
Params:
type: (string) Which block type.
search_range: (number) How far to search.
!craftRecipe: Craft an item.
Params:
recipe_name: (string) The item to craft.
num: (number) How many times.
!attack: Attack the closest entity of some type.
Params:
type: (string) Which entity type.
!setMode: Turn a mode on or off.
Params:
mode_name: (string) Name of the mode.
on: (bool) Whether it is on.
!goal: Set a goal to keep working on.
Params:
selfPrompt: (string) The goal prompt.
"""


async def say(client, request):
    choice = (await client.chat.completions.create(**request)).choices[0]
    assert choice.finish_reason == "stop"
    return choice.message.content


async def converse(client, first, results, **options):
    turns, replies = [first], []
    for result in [*results, ""]:
        replies.append(await say(client, mindcraft_request(DOCS, turns, **options)))
        turns += [("assistant", replies[-1]), ("system", result)]
    return replies


@pytest.mark.parametrize(
    ("said", "command"),
    [
        ("Get me 15 acacia logs please", '!collectBlocks("acacia_log", 15)'),
        ("collect 0 gravel", '!collectBlocks("gravel", 1)'),
        ("make 4 birch planks", '!craftRecipe("birch_planks", 4)'),
        ("search for emerald ore within 512 blocks", '!searchForBlock("emerald_ore", 64)'),
        ("turn off hunting mode", '!setMode("hunting", false)'),
        ("what are you carrying?", "!inventory"),
        ("dance for us", "!dance"),
    ],
)
async def test_a_request_becomes_a_command_with_typed_arguments(client, said, command):
    assert await converse(client, ("user", f"steve: {said}"), []) == [command]


async def test_the_speaker_and_a_usual_number_stand_for_what_is_unsaid(client):
    (command,) = await converse(client, ("user", "steve: andy, come to me"), [])
    assert command in [f'!goToPlayer("steve", {blocks})' for blocks in (1, 2, 3, 4)]


async def test_a_string_holds_no_quote(client):
    (reply,) = await converse(client, ("user", 'steve: your goal is to dig a 3" hole'), [])
    assert reply.startswith('!goal("')
    assert reply.count('"') == 2


async def test_plain_text_ends_the_turn_and_quotes_no_command(client):
    results = ["Code output:\nCollected 4 sand.", "Successfully crafted torch! Try !inventory"]
    *commands, last = await converse(
        client, ("user", "steve: collect 4 sand and then craft 2 torches"), results
    )
    assert commands == ['!collectBlocks("sand", 4)', '!craftRecipe("torch", 2)']
    assert "!" not in last


async def test_a_refused_name_is_replaced_by_one_that_the_game_lists(client):
    results = ["Invalid block type: wood.", "NEARBY_BLOCKS\n- dirt\n- oak_log\n- stone"]
    replies = await converse(client, ("user", "steve: collect some wood"), results, inventory=["dirt"])
    assert replies == ['!collectBlocks("wood", 1)', "!nearbyBlocks", '!collectBlocks("oak_log", 1)']


async def test_a_failure_is_remedied_and_not_just_repeated(client):
    failure, request = "Code output:\nNo clay nearby to collect.", ("user", "steve: mine 3 clay")
    collect, search = '!collectBlocks("clay", 3)', '!searchForBlock("clay", 64)'
    found = await converse(client, request, [failure, "Found clay at (1, 60, 4). You have reached it."])
    assert found == [collect, search, collect]
    lost = await converse(client, request, [failure, "Could not find any clay in 64 blocks."])
    assert lost == [collect, search, "Could not find any clay in 64 blocks."]


async def test_a_goal_is_pursued_and_ended(client):
    nudge = ("system", "You are self-prompting with the goal: 'collect 10 oak logs'. Respond:")
    replies = await converse(client, nudge, ["Collected 10 oak_log."], goal="collect 10 oak logs")
    assert replies == ['!collectBlocks("oak_log", 10)', "!endGoal"]


@pytest.mark.parametrize(
    "turn",
    [
        ("user", "steve: hello there"),
        ("system", "Respond with hello world"),
        ("user", "bo: (FROM OTHER BOT)hi"),
    ],
)
async def test_talk_and_the_examples_bring_no_command(client, turn):
    (reply,) = await converse(client, turn, [])
    assert "!" not in reply


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        (
            "Update your memory by summarizing.\nOld Memory: 'Home is at 4, 64, 9'\nRecent: !stop",
            "Home is at 4, 64, 9",
        ),
        ("Update your memory by summarizing.\nOld Memory: ''\nsteve: 'hi'", "Nothing to remember."),
        ("Another bot wrote to you. Decide whether to 'respond' or 'ignore' it.", "ignore"),
    ],
)
async def test_prompts_without_commands_get_a_harmless_reply(client, prompt, reply):
    messages = [{"role": "user", "content": f"SYSTEM: {prompt}"}]
    assert await say(client, {"model": "s1a", "messages": messages, "stop": "***"}) == reply


def test_every_form_of_the_conversation_reads_alike():
    turns = [("user", "steve: mine clay"), ("assistant", "!stop"), ("system", "Code output:\nError: no way")]
    folded = mindcraft_request(DOCS, turns)["messages"]
    prompt = folded[0]["content"].removeprefix("SYSTEM: ").rpartition("\n")[0]
    with_roles = [
        {"role": role, "content": text} for role, text in [("system", prompt), ("user", "_"), *turns]
    ]
    newer = [each | {"content": f"{each['content']}***"} for each in folded]
    newer[-1]["content"] += f"\n{newer[-1]['content']}"
    first, *others = [
        read_scene(read_request({"messages": each}).messages) for each in (folded, with_roles, newer)
    ]
    assert [speaker for speaker, _ in first.turns] == ["steve", "", "SYSTEM"]
    assert others == [first, first]
