"""Starts MiniWoB++ episodes (Liu and others, 2018; MIT licence) from the pages in the `miniwob` package."""

import subprocess
import sys
import tomllib
from pathlib import Path

from s1a import BrowserRuntime
from s1a.settings import load_settings

_PACKAGE = "miniwob==1.1.0"
TASKS = {
    group: names.split()
    for group, names in tomllib.loads(Path(__file__).with_name("tasks.toml").read_text("utf-8")).items()
}

# The goal reaches the agent as its task, so the page's copy is hidden along with the scoreboard.
# Ending an episode would cover the page at once, and the agent is to judge for itself that it is done.
_START = """async (seed) => {
  if (document.readyState !== "complete") await new Promise((loaded) => addEventListener("load", loaded));
  const style = document.createElement("style");
  style.textContent = "#reward-display, #sync-task-cover, #click-canvas, #query { display: none !important }";
  document.head.append(style);
  Math.seedrandom(seed);
  core.setDataMode("train");
  core.EPISODE_MAX_TIME = 600000;
  core.startEpisodeReal();
  while (!WOB_TASK_READY) await new Promise(requestAnimationFrame);
  const goal = core.getUtterance();
  return goal.utterance ?? goal;
}"""


def folder() -> Path:
    return load_settings().cache / _PACKAGE.replace("==", "-")


def pages() -> Path:
    """Installs the package without its dependencies, since only its HTML is used."""
    if not (folder() / "miniwob" / "html").is_dir():
        install = ["install", "--quiet", "--no-deps", "--target", str(folder()), _PACKAGE]
        subprocess.run([sys.executable, "-m", "pip", "--disable-pip-version-check", *install], check=True)
    return folder() / "miniwob" / "html"


async def start(runtime: BrowserRuntime, site: str, task: str, seed: int) -> str:
    """Opens an episode, and returns its goal."""
    await runtime.navigate(f"{site}/miniwob/{task}.html")
    return str(await runtime.evaluate(_START, str(seed)))


async def reward(runtime: BrowserRuntime) -> float | None:
    """The page's own verdict, or None while the episode goes on."""
    is_over, raw = await runtime.evaluate("[WOB_DONE_GLOBAL, WOB_RAW_REWARD_GLOBAL]")
    return float(raw) if is_over else None
