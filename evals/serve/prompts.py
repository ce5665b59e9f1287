"""Requests in the formats of EmbodiedBench and MINDcraft, in our own words."""

from collections.abc import Sequence
from typing import Any

WORKED = "Last action executed successfully."
INVALID = "Last action is invalid."
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def household_actions(carried: Sequence[str], places: Sequence[str]) -> list[str]:
    names = [*places, *carried]
    verbs = {
        ("open", "close"): ("Fridge", "Microwave", "Cabinet", "Drawer", "Safe"),
        ("turn on", "turn off"): ("Microwave", "Faucet", "DeskLamp", "FloorLamp"),
        ("slice",): ("Apple", "Bread", "Lettuce", "Potato", "Tomato"),
    }
    return [
        *(f"find a {name}" for name in names),
        *(f"pick up the {name}" for name in carried if "_" not in name),
        "put down the object in hand",
        "drop the object in hand",
        *(
            f"{verb} the {name}"
            for pair, kinds in verbs.items()
            for name in names
            if name.partition("_")[0] in kinds
            for verb in pair
        ),
    ]


def embodied_prompt(actions: Sequence[str], instruction: str, history: Sequence[tuple[str, str]] = ()) -> str:
    listing = ", \n".join(f"action id {number}: {action}" for number, action in enumerate(actions))
    steps = "".join(
        f"\nStep {at}, action id {actions.index(action)}, {action}, env feedback: {feedback}"
        for at, (action, feedback) in enumerate(history)
    )
    return (
        "## You are a robot in a home. Finish the task with the listed actions.\n\n"
        f"## The available action id (0 ~ {len(actions) - 1}) and action names are: \n{listing}.\n\n"
        "## Example 0:\nHuman instruction: Put a warm egg on the shelf.\n"
        'Output: {"executable_plan": [{"action_id": 0, "action_name": "find a Egg"}]}\n\n'
        "## Guidelines\n1. Find an object before you use it.\n\n"
        f"## Now the human instruction is: {instruction.rstrip('.')}."
        + (f"\n\n The action history:{steps}\n\n" if history else " ")
        + "You are supposed to output in json."
    )


def embodied_request(prompt: str, *, language_only: bool = False) -> dict[str, Any]:
    fields = ["visual_state_description", "reasoning_and_reflection", "language_plan", "executable_plan"]
    schema = {"type": "object", "properties": {name: {} for name in fields[language_only:]}}
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PIXEL}"}}
    return {
        "model": "gpt-4o",
        "messages": [{"role": "user", "content": [image, {"type": "text", "text": prompt}][language_only:]}],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "embodied_planning", "schema": schema},
        },
        "temperature": 0,
        "max_tokens": 2048,
    }


def mindcraft_request(
    docs: str, turns: Sequence[tuple[str, str]], *, goal: str = "", inventory: Sequence[str] = ()
) -> dict[str, Any]:
    """Each turn is a role and its text. As the game does, this folds the system's turns into the user's."""
    prompt = (
        "You are a Minecraft bot named andy, who acts by commands.\n"
        + (f'YOUR CURRENT ASSIGNED GOAL: "{goal}"\n' if goal else "")
        + "Summarized memory:''\nSTATS\n- Health: 20 / 20\n- Hunger: 20 / 20\nINVENTORY"
        + ("".join(f"\n- {item}: 3" for item in inventory) or ": Nothing")
        + f'\n\n*COMMAND DOCS\nUse !commandName or !commandName("arg1", 1.2, ...).\n{docs.strip()}\n*\n\n'
        'Examples of how to respond:\nUser input: zed: kill that spider\nYour output: !attack("spider")\n'
        "System output: Successfully killed spider.\n\nConversation Begin:"
    )
    messages: list[dict[str, str]] = []
    for role, text in [("system", prompt), *turns]:
        said = f"SYSTEM: {text}" if role == "system" else text
        if role != "assistant" and messages and messages[-1]["role"] == "user":
            messages[-1]["content"] += f"\n{said}"
        else:
            messages.append({"role": "assistant" if role == "assistant" else "user", "content": said})
    return {"model": "s1a", "messages": messages, "stop": "***"}
