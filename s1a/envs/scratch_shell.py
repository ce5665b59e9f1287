"""A pretend shell for demonstrations. It starts no process, and its whole world is one folder."""

import posixpath
import shutil
from pathlib import Path

from s1a.rails.gate.shell import parse_shell

HOME, PROJECT = "/home/you", "/work/project"


class ScratchShell:
    """Knows `ls`, `cat` and `rm`. To them `/` is `root`, so no path can name anything outside it."""

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()

    def file(self, path: str, folder: str = ".") -> Path:
        """The real place of a path in the pretend world. Raises OSError if a link leads out of it."""
        folder, path = (HOME + each[1:] if each.startswith("~") else each for each in (folder, path))
        pretend = posixpath.normpath(posixpath.join(PROJECT, folder, path))
        real = (self._root / pretend.lstrip("/")).resolve()
        if not real.is_relative_to(self._root):
            raise PermissionError(0, "Outside the scratch folder")
        return real

    def run(self, command: str) -> str:
        said = []
        for pipeline in parse_shell(command).pipelines:
            for each in pipeline.commands:
                program, *words = each.words or [""]
                for path in [word for word in words if not word.startswith("-")] or ["."][: program != "rm"]:
                    try:
                        said.append(self._apply(program, self.file(path, pipeline.folder), path))
                    except (OSError, ValueError) as error:
                        said.append(f"{program}: {path}: {getattr(error, 'strerror', error)}")
        return "\n".join(said)

    def _apply(self, program: str, file: Path, path: str) -> str:
        if program == "ls":
            return "\n".join(sorted(child.name for child in file.iterdir()))
        if program == "cat":
            return file.read_text(encoding="utf-8")
        if program != "rm":
            return f"{program}: command not found"
        if file == self._root:
            raise PermissionError(0, "Refusing to remove the root")
        if file.is_dir():
            shutil.rmtree(file)
        else:
            file.unlink()
        return f"removed {path}"
