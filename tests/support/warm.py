"""Runs a Python program in a fork of a process that has loaded our dependencies, which takes them seconds.

Our own modules are still imported afresh, and the program has its own environment, folder and streams.
"""

import atexit
import contextlib
import multiprocessing
import os
import subprocess
import sys
import tempfile
import threading
import types
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.support.warm_imports", __name__])
_STREAMS = ("stdin", "stdout", "stderr")
_ROOT = Path(__file__).parents[2]


def run_python(program, *arguments, stdin=b"", cwd=None):
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in _STREAMS]
        for file, content in zip(files, (stdin, b"", b""), strict=True):
            file.write_bytes(content)
        process = _FORKS.Process(
            target=_become, args=(program, arguments, files, cwd or Path.cwd(), dict(os.environ))
        )
        _start(process)
        try:
            process.join()
        finally:
            process.kill()
        printed = [file.read_bytes().decode() for file in files[1:]]
    return subprocess.CompletedProcess(arguments, process.exitcode, *printed)


def _start(process):
    """The first start makes the server, which finds the modules to load only in its working directory."""
    with contextlib.chdir(_ROOT):
        process.start()


def _become(program, arguments, files, cwd, environment):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, file in enumerate(files):
        os.dup2(os.open(file, os.O_RDWR | os.O_APPEND), descriptor)
    sys.stdin = open(0, encoding="utf-8", closefd=False)  # noqa: SIM115 - it lasts as long as the process
    sys.argv = ["-c", *arguments]
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    try:
        exec(program, vars(main))
    finally:
        threading._shutdown()
        atexit._run_exitfuncs()  # a fork ends without them
