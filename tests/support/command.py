import json
import subprocess
import sys

from tests.support.warm import run_python

COMMAND = [sys.executable, "-m", "s1a"]
_MAIN = "import s1a.__main__"


def s1a(*arguments, stdin=None, cwd=None, cold=False):
    """`cold` starts a new interpreter, for what depends on how openJiuwen is loaded."""
    if not cold:
        return run_python(_MAIN, *map(str, arguments), stdin=stdin or b"", cwd=cwd)
    done = subprocess.run([*COMMAND, *map(str, arguments)], input=stdin or b"", capture_output=True, cwd=cwd)
    return subprocess.CompletedProcess(done.args, done.returncode, done.stdout.decode(), done.stderr.decode())


def s1a_json(*arguments, code=0, **options):
    done = s1a(*arguments, "--json", **options)
    assert done.returncode == code, done.stderr
    return json.loads(done.stdout)


def assert_one_line(done, code, *phrases):
    assert done.returncode == code, done.stderr
    assert len(done.stderr.splitlines()) == 1, done.stderr
    for phrase in phrases:
        assert phrase in done.stderr
