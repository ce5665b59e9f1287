"""A desktop of our own: a virtual display, and a D-Bus on which only our programs can be seen."""

import asyncio
import contextlib
import os
import secrets
import shutil
import struct
import sys
import tempfile
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from s1a.envs.desktop.atspi import Bus, connect
from s1a.envs.desktop.processes import ProcessGroup
from s1a.errors import SetupError, one_line

_PACKAGES = {"Xvfb": "xvfb", "dbus-daemon": "dbus", "at-spi2-registryd": "at-spi2-core", "zenity": "zenity"}
_HELPER_FOLDERS = ("/usr/libexec", "/usr/lib/at-spi2-core", "/usr/libexec/at-spi2", "/usr/lib")
_START_SECONDS = 30
# With no folder of services, the bus starts nothing that would have to be ended.
_BUS_CONFIG = """<busconfig>
  <type>session</type>
  <auth>EXTERNAL</auth>
  <listen>unix:path={socket}</listen>
  <policy context="default">
    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
  </policy>
  <limit name="max_replies_per_connection">50000</limit>
</busconfig>
"""
_TOOLKIT_SETTINGS = {
    "GDK_BACKEND": "x11",
    "GIO_USE_VFS": "local",
    "GSETTINGS_BACKEND": "memory",
    "GTK_A11Y": "atspi",
    "LC_ALL": "C.UTF-8",  # the models know English
    "QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1",
    "QT_QPA_PLATFORM": "xcb",
}
_UNSET = ("LANGUAGE", "NO_AT_BRIDGE", "SESSION_MANAGER", "WAYLAND_DISPLAY")


@dataclass(frozen=True)
class Session:
    bus: Bus
    variables: Mapping[str, str]
    """The environment in which a program opens on this desktop."""
    folder: Path


def find_program(name: str) -> str | None:
    return shutil.which(name) or shutil.which(name, path=os.pathsep.join(_HELPER_FOLDERS))


def check_programs(*others: str, headed: bool = False) -> None:
    if sys.platform != "linux":
        raise SetupError("The desktop environment reads windows through AT-SPI; run it on Linux.")
    if headed and not os.environ.get("DISPLAY"):
        raise SetupError("There is no display to show the windows on; drop --headed.")
    needed = [*["Xvfb"] * (not headed), "dbus-daemon", "at-spi2-registryd", *others]
    if missing := [name for name in needed if not find_program(name)]:
        packages = " ".join(_PACKAGES[name] for name in missing)
        raise SetupError(
            f"desktop needs {', '.join(missing)}; on Debian or Ubuntu, run apt install {packages}."
        )


@contextlib.asynccontextmanager
async def open_session(*, headed: bool = False) -> AsyncIterator[Session]:
    """With `headed`, windows show on the user's display. The bus is private all the same."""
    async with contextlib.AsyncExitStack() as stack:
        # Not under TMPDIR, which may be too long for a socket's name.
        folder = Path(tempfile.mkdtemp(prefix="s1a-desktop-", dir="/tmp"))
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        group = ProcessGroup(folder)
        stack.push_async_callback(group.end)
        address = f"unix:path={quote(str(folder / 'bus'))}"
        variables = {name: value for name, value in os.environ.items() if name not in _UNSET}
        variables |= _TOOLKIT_SETTINGS | {"XDG_RUNTIME_DIR": str(folder)}
        variables |= dict.fromkeys(("AT_SPI_BUS_ADDRESS", "DBUS_SESSION_BUS_ADDRESS"), address)
        if not headed:
            variables |= await _start_display(group, folder)
        config = folder / "bus.conf"
        config.write_text(_BUS_CONFIG.format(socket=folder / "bus"), encoding="utf-8")
        await _announced(
            group, folder, lambda fd: ["dbus-daemon", f"--config-file={config}", f"--print-address={fd}"]
        )
        bus = await stack.enter_async_context(connect(address))
        registry = group.start([find_program("at-spi2-registryd") or ""], env=variables)
        while not await bus.has_registry():
            if registry.poll() is not None:
                raise SetupError("The accessibility registry did not start; reinstall at-spi2-core.")
            await asyncio.sleep(0.02)
        yield Session(bus, variables, folder)


async def _start_display(group: ProcessGroup, folder: Path) -> dict[str, str]:
    """Other users of the machine cannot watch or type, for they lack its cookie."""
    authority = folder / "Xauthority"
    parts = (b"", b"", b"MIT-MAGIC-COOKIE-1", secrets.token_bytes(16))  # for any host and display number
    authority.write_bytes(b"\xff\xff" + b"".join(struct.pack(">H", len(part)) + part for part in parts))
    options = ["-auth", str(authority), "-nolisten", "tcp", "-noreset", "-screen", "0", "1024x768x24"]
    options += ["-extension", "GLX"]  # loading it is most of the start
    number = await _announced(group, folder, lambda fd: ["Xvfb", "-displayfd", str(fd), *options])
    return {"DISPLAY": f":{number}", "XAUTHORITY": str(authority)}


async def _announced(group: ProcessGroup, folder: Path, command_for: Callable[[int], list[str]]) -> str:
    """Starts a server, and gives the line that it writes to a descriptor once it is ready."""
    said, complaints = folder / "ready", folder / "complaints"
    with said.open("wb") as out, complaints.open("wb") as errors:
        command = command_for(out.fileno())
        server = group.start(command, pass_fds=[out.fileno()], stderr=errors)
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_START_SECONDS):
            while server.poll() is None:
                if (line := said.read_bytes()).endswith(b"\n"):
                    return line.decode().strip()
                await asyncio.sleep(0.01)
    why = one_line(complaints.read_text(errors="replace")[-200:]) or "it said nothing"
    raise SetupError(f"{command[0]} did not start ({why}); reinstall {_PACKAGES[command[0]]}.")
