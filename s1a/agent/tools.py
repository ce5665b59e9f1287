"""The `browser_*` tools. Names and arguments are those of openJiuwen's stock browser agent."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from s1a.errors import UsageError, one_line
from s1a.rails.permissions import Permissions

_SCHEMA_KEYS = {"type", "description", "enum", "items", "additionalProperties"}


class Tool(BaseModel):
    """A call's arguments. The docstring of each subclass is what a chat model is told."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


class _OnControl(Tool):
    target: str = Field(description="The control's ref in the snapshot, such as e4")
    element: str | None = Field(None, description="The control in words")


class Navigate(Tool):
    """Open an address."""

    url: str


class NavigateBack(Tool):
    """Go back to the previous page."""


class Snapshot(Tool):
    """Read the page, with a ref for each control. A long page comes in parts."""

    part: int = 1


class Find(Tool):
    """Search the whole page for text. Gives the matching lines with their refs."""

    text: str = Field(min_length=1)


class Click(_OnControl):
    """Click a control."""


class Type(_OnControl):
    """Replace the text of a field."""

    text: str
    submit: bool = Field(False, description="Press Enter afterwards")
    append: bool = Field(False, description="Keep what the field holds, and add to its end")
    replacing: str = Field("", description="Replace only the first occurrence of this text")


class SelectOption(_OnControl):
    """Choose in a list box or drop-down."""

    values: list[str] = Field(description="The labels of the options")


class PressKey(Tool):
    """Press a key, such as Enter, Escape or ArrowDown."""

    key: str


class Scroll(Tool):
    """Scroll, to load content that comes only then. Controls need no scrolling to be used."""

    direction: Literal["up", "down", "top", "bottom"] = "down"
    target: str | None = Field(None, description="A ref inside the pane to scroll")


class Tabs(Tool):
    """List, open, close or switch tabs."""

    action: Literal["list", "new", "close", "select"]
    index: int | None = None
    url: str | None = None


class HandleDialog(Tool):
    """Answer the confirm or prompt dialog that is waiting."""

    accept: bool
    prompt_text: str | None = Field(None, alias="promptText")


class FileUpload(_OnControl):
    """Give files to a file input. Only files that the user named are allowed."""

    paths: list[str] = Field(min_length=1)


class Evaluate(Tool):
    """Run a JavaScript function or expression in the page and return its value."""

    function: str


_TOOLS: dict[str, type[Tool]] = {
    "browser_navigate": Navigate,
    "browser_navigate_back": NavigateBack,
    "browser_snapshot": Snapshot,
    "browser_find": Find,
    "browser_click": Click,
    "browser_type": Type,
    "browser_select_option": SelectOption,
    "browser_press_key": PressKey,
    "browser_scroll": Scroll,
    "browser_tabs": Tabs,
    "browser_handle_dialog": HandleDialog,
    "browser_file_upload": FileUpload,
    "browser_evaluate": Evaluate,
}


def offered_tools(permissions: Permissions) -> dict[str, type[Tool]]:
    allowed = {FileUpload: bool(permissions.uploads), Evaluate: permissions.evaluate}
    return {name: tool for name, tool in _TOOLS.items() if allowed.get(tool, True)}


def described(tool: type[BaseModel]) -> tuple[str, dict[str, Any]]:
    """Its purpose and its arguments' schema. Not every chat model takes `anyOf`, so one type stands."""
    schema = tool.model_json_schema()
    fields = {
        name: {
            key: part for key, part in (field | field.get("anyOf", [{}])[0]).items() if key in _SCHEMA_KEYS
        }
        for name, field in schema["properties"].items()
    }
    arguments = {"type": "object", "properties": fields, "required": schema.get("required", [])}
    return " ".join(schema["description"].split()), arguments


def parse_call(name: str, arguments: Mapping[str, Any], permissions: Permissions) -> Tool:
    tools = offered_tools(permissions)
    if name not in tools:
        raise UsageError(f"There is no tool {one_line(name, 40)}; use one of {', '.join(tools)}.")
    try:
        return tools[name].model_validate(
            {key: value for key, value in arguments.items() if value is not None}
        )
    except ValidationError as error:
        problem = error.errors()[0]
        raise UsageError(f"{name}: correct `{problem['loc'][0]}` ({problem['msg']}).") from None
