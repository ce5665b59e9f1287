"""`s1a completion`, and the values that Tab offers."""

import os
from enum import StrEnum
from typing import Annotated

import typer


class Shell(StrEnum):
    BASH = "bash"
    ZSH = "zsh"
    FISH = "fish"


def completion(shell: Annotated[Shell, typer.Argument(case_sensitive=False, help="Which one.")]) -> None:
    """Print the script with which a shell completes commands, options and policies.

    \b
    Examples:
      eval "$(s1a completion bash)"
      s1a completion fish > ~/.config/fish/completions/s1a.fish
    """
    from typer.completion import get_completion_script  # type: ignore[attr-defined]

    print(get_completion_script(prog_name="s1a", complete_var="_S1A_COMPLETE", shell=shell))


def policy_names() -> list[str]:
    from s1a.resources import resource_dir
    from s1a.textfiles import user_path

    roots = [resource_dir("policies"), *map(user_path, filter(None, [os.environ.get("S1A_POLICIES")]))]
    names = {path.parent.name for root in roots for path in root.glob("*/policy*")}
    # Zsh evaluates what it is offered.
    return sorted(name for name in names if all(char.isalnum() or char in "._-" for char in name))


def model_names() -> list[str]:
    return ["local", "jev", "chat", "rule", "random"]
