"""The screenshots that a page embeds. A log may come from anywhere, so it can name only its own pictures."""

import base64
from dataclasses import dataclass
from pathlib import Path

from s1a.report.records import Fields

MAX_EMBEDDED_BYTES = 40 * 2**20
_SIGNATURES = {b"\xff\xd8\xff": "image/jpeg", b"\x89PNG\r\n\x1a\n": "image/png"}
_CLOSE_UP_WIDTH, _CLOSE_UP_MARGIN = 420, 1.4
_OUTLINE_GAP = 4

Box = tuple[float, float, float, float]
"""Left, top, width and height."""


@dataclass(frozen=True)
class Shot:
    id: str
    width: float
    height: float
    box: Box | None
    """Around the picked control."""

    @property
    def close_up(self) -> Box:
        """A part of the picture around the control, with the same proportions."""
        left, top, width, height = self.box or (0, 0, self.width, self.height)
        needed = max(_CLOSE_UP_WIDTH / self.width, _CLOSE_UP_MARGIN * width / self.width)
        scale = min(1, max(needed, _CLOSE_UP_MARGIN * height / self.height))
        wide, high = self.width * scale, self.height * scale
        x = min(max(0, left + (width - wide) / 2), self.width - wide)
        y = min(max(0, top + (height - high) / 2), self.height - high)
        return round(x), round(y), round(wide), round(high)


class Gallery:
    """Holds each picture once, however many steps show it."""

    def __init__(self, directory: Path) -> None:
        self.ids: dict[str, str] = {}
        """By data address."""
        self.missing: set[str] = set()
        self.over_limit: set[str] = set()
        self._directory = directory.resolve()
        self._by_file: dict[str, str | None] = {}
        self._room = MAX_EMBEDDED_BYTES

    def shot(self, event: Fields | None) -> Shot | None:
        if not event:
            return None
        file, width, height = event.text("file"), event.number("width") or 0, event.number("height") or 0
        if file not in self._by_file:
            self._by_file[file] = self._embed(file)
        name = self._by_file[file]
        if name is None or width < 1 or height < 1:
            return None
        return Shot(name, width, height, _outline(event.part("box"), width, height))

    def _embed(self, file: str) -> str | None:
        path = own_file(self._directory, file)
        try:
            if path and path.stat().st_size > self._room:
                self.over_limit.add(file)
                return None
            data = path.read_bytes() if path else b""
        except OSError:
            data = b""
        kind = next((kind for start, kind in _SIGNATURES.items() if data.startswith(start)), None)
        if kind is None:
            self.missing.add(file)
            return None
        address = f"data:{kind};base64,{base64.b64encode(data).decode()}"
        self._room -= len(data) * (address not in self.ids)
        return self.ids.setdefault(address, f"picture-{len(self.ids)}")


def own_file(directory: Path, name: str) -> Path | None:
    """The plain file of that name, if it lies inside the folder once links are followed."""
    try:
        path = (directory / name).resolve()
        return path if path.is_relative_to(directory.resolve()) and path.is_file() else None
    except (OSError, ValueError, RuntimeError):
        return None


def _outline(box: Fields, width: float, height: float) -> Box | None:
    x, y, wide, high = (box.number(name) or 0 for name in ("x", "y", "width", "height"))
    left, top = max(0, x - _OUTLINE_GAP), max(0, y - _OUTLINE_GAP)
    right, bottom = min(width, x + wide + _OUTLINE_GAP), min(height, y + high + _OUTLINE_GAP)
    if wide <= 0 or high <= 0 or right <= left or bottom <= top:
        return None
    return round(left), round(top), round(right - left), round(bottom - top)
