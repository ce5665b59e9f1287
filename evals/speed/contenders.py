"""Who takes part, how each is started, and what its state covers."""

import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

from evals.packages import peer_folder

S1A, FLOOR, PLAYWRIGHT, MCP_NO_SETTLE, BROWSER_USE = "s1a", "floor", "playwright", "mcp-0", "browser-use"


@dataclass(frozen=True)
class Contender:
    name: str
    title: str
    covers: str
    driver: str
    package: str = ""
    """Its key in `evals.packages.PEERS`."""
    python: Path = Path(sys.executable)
    arguments: tuple[str, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)
    is_client: bool = False
    """The driver only talks to the peer's program, so its start-up and memory are not counted."""
    sees_whole_page: bool = True
    is_slow: bool = False
    """Its steps take long and vary little, so it gets fewer rounds."""


def _python_of(package: str) -> Path:
    return peer_folder(package) / "bin/python"


def all_contenders() -> dict[str, Contender]:
    tree = "The whole page's accessibility tree"
    mcp = Contender(
        "mcp",
        "Playwright MCP",
        tree,
        "mcp_server",
        "mcp",
        arguments=(str(peer_folder("mcp")),),
        is_client=True,
        is_slow=True,
    )
    contenders = [
        Contender(
            S1A,
            "s1a",
            "The whole page is observed. A runtime step renders the first 8,000 characters of it; "
            "in a whole step, the size is that of all requests to the model",
            "s1a_runtime",
        ),
        mcp,
        replace(
            mcp,
            name=MCP_NO_SETTLE,
            title="Playwright MCP, settle 0",
            arguments=(*mcp.arguments, "--timeout-settle", "0"),
            is_slow=False,
        ),
        Contender(
            BROWSER_USE,
            "browser-use",
            "Controls and text in the viewport and 1,000 px around it",
            "browser_use_session",
            "browser-use",
            _python_of("browser-use"),
            environment=dict.fromkeys(
                ["ANONYMIZED_TELEMETRY", "BROWSER_USE_CLOUD_SYNC", "BROWSER_USE_VERSION_CHECK"], "false"
            ),
            sees_whole_page=False,
            is_slow=True,
        ),
        Contender(
            "agent-browser",
            "agent-browser",
            "The whole page's controls and headings (`snapshot -i`)",
            "agent_browser_cli",
            "agent-browser",
            arguments=(str(peer_folder("agent-browser")),),
            environment={"AGENT_BROWSER_NO_VERSION_CHECK": "1"},
            is_client=True,
        ),
        Contender(PLAYWRIGHT, "Playwright", tree, "plain_playwright", "playwright", _python_of("playwright")),
        Contender(
            FLOOR,
            "Raw CDP floor",
            "Controls and headings in the viewport, with no other text: a bound, not a product",
            "raw_cdp",
            "floor",
            _python_of("floor"),
            sees_whole_page=False,
        ),
    ]
    return {contender.name: contender for contender in contenders}


def with_agent(contender: Contender, goal: str) -> Contender:
    """s1a with its guard and its policy at work. The peers have neither, and stay as they are."""
    return replace(contender, driver="s1a_agent", arguments=(goal,)) if contender.name == S1A else contender
