import json
import subprocess
import sys

COMMAND = [sys.executable, "-m", "s1a"]


def s1a(*arguments, stdin=None, cwd=None):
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
