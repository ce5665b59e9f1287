"""Saves what pages download, under the data folder and never in the working directory."""

import asyncio
import re
import shutil
import tempfile
from pathlib import Path

from playwright.async_api import Download
from playwright.async_api import Error as PlaywrightError

from s1a.runtime._background import in_background
from s1a.runtime._failures import reason
from s1a.runtime._notices import Notices

MOST_BYTES = 5_000_000_000
_LONGEST_SECONDS = 300


def too_large() -> str:
    return f"A download was refused, because it is larger than {MOST_BYTES / 1e9:g} GB."


async def save(download: Download, notices: Notices) -> None:
    name = re.sub(r"[^\w. ()-]", "_", download.suggested_filename).strip(". ")[-100:] or "download"
    try:
        async with asyncio.timeout(_LONGEST_SECONDS):
            if failure := await download.failure():
                notices.add(f'The download of "{name}" failed ({failure}).')
                return
            path = _new_folder() / name
            await download.save_as(path)
            in_background(download.delete())  # the browser's own copy
            if path.stat().st_size > MOST_BYTES:
                shutil.rmtree(path.parent)
                notices.add(too_large())
                return
    except TimeoutError:
        notices.add(f'The download of "{name}" was stopped after {_LONGEST_SECONDS} s.')
        await download.cancel()
    except (PlaywrightError, OSError) as error:
        notices.add(f'The download of "{name}" failed ({reason(error)}).')
    else:
        notices.add(f'Downloaded "{name}" to {path}')


def _new_folder() -> Path:
    """One for each download, so that a page's choice of name overwrites nothing."""
    from s1a.settings import load_settings  # slow, and the runtime should start first

    downloads = load_settings().home / "downloads"
    downloads.mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix="", dir=downloads))
