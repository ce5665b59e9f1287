import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from s1a.decisions.local import download
from s1a.errors import SetupError

BYTES = bytes(range(256)) * 400
SHA = hashlib.sha256(BYTES).hexdigest()
FILE = download.EncoderFile("onnx/model.onnx", len(BYTES), SHA, "maker/model", "a" * 40)
FETCH = f"from s1a.decisions.local.download import *; print(fetch({FILE!r}))"


class Hub(ThreadingHTTPServer):
    """Serves BYTES under any name. `faults` says what goes wrong with the next downloads."""

    def __init__(self, cache):
        super().__init__(("127.0.0.1", 0), Handler)
        self.cache, self.requests, self.faults = cache, [], []
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.stalled, self.released = threading.Event(), threading.Event()
        self.blob = cache / "models--maker--model" / "blobs" / SHA

    def process(self):
        variables = {"HF_ENDPOINT": self.origin, "HF_HUB_CACHE": str(self.cache), "HF_HUB_OFFLINE": "0"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        program = f"import logging; logging.basicConfig(); logging.getLogger('s1a').setLevel(20); {FETCH}"
        return subprocess.Popen([sys.executable, "-c", program], env=os.environ | variables, **pipes)


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        if "/resolve/" not in self.path:
            return self.send_error(404)
        self.server.requests.append(self.command)
        self.send_response(200)
        for name, value in {"X-Repo-Commit": "a" * 40, "ETag": SHA, "Content-Length": len(BYTES)}.items():
            self.send_header(name, str(value))
        return self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        if "/resolve/" not in self.path:
            return
        fault = self.server.faults.pop(0) if self.server.faults else None
        self.wfile.write(bytes(1000) if fault == "wrong" else BYTES[:1000])
        if fault == "stall":
            self.server.stalled.set()
            self.server.released.wait(100)
        if fault != "cut":
            self.connection.sendall(BYTES[1000:])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with Hub(tmp_path) as server:
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        template = server.origin + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.delenv("S1A_ENCODER_DIR", raising=False)
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "ENDPOINT", server.origin)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        yield server
        server.released.set()
        server.shutdown()


def test_the_first_run_fetches_both_models_and_later_ones_neither_ask_nor_hash(hub, monkeypatch):
    reader = download.EncoderFile("model.safetensors", len(BYTES), SHA, "maker/reader", "a" * 40)
    monkeypatch.setattr(download, "NETWORK", FILE)
    monkeypatch.setattr(download, "PASSAGE_READER", reader)
    download.fetch(FILE)
    hub.requests.clear()
    monkeypatch.delattr(hashlib, "file_digest")
    assert [download.fetch(file).read_bytes() for file in (FILE, reader)] == [BYTES, BYTES]
    assert hub.requests == []


DAMAGE = {
    "truncated": lambda path, blob: blob.write_bytes(BYTES[:500]),
    "wrong bytes": lambda path, blob: (blob.write_bytes(BYTES[::-1]), os.utime(blob, (1, 1))),
    "missing blob": lambda path, blob: blob.unlink(),
    "missing link": lambda path, blob: path.unlink(),
    "link to another file": lambda path, blob: (path.unlink(), path.symlink_to(__file__)),
    "copied without links": lambda path, blob: (path.unlink(), path.write_text("../../blobs/abc")),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_cache_repairs_itself(hub, kind):
    DAMAGE[kind](download.fetch(FILE), hub.blob)
    assert download.find(FILE) is None
    assert download.fetch(FILE).read_bytes() == BYTES


@pytest.mark.parametrize("fault", ["wrong", "cut"])
def test_a_bad_transfer_is_made_again(hub, fault):
    hub.faults = [fault]
    assert download.fetch(FILE).read_bytes() == BYTES


def test_a_hub_that_keeps_sending_wrong_bytes_is_never_believed(hub):
    hub.faults = ["wrong", "wrong"]
    with pytest.raises(SetupError, match="is damaged"):
        download.fetch(FILE)
    assert download.find(FILE) is None
    assert download.fetch(FILE).read_bytes() == BYTES


def test_damage_that_leaves_size_and_date_is_found_by_the_doctors_check(hub):
    before = download.fetch(FILE).stat()
    hub.blob.write_bytes(BYTES[::-1])
    os.utime(hub.blob, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert download.fetch(FILE, verify=True).read_bytes() == BYTES


def test_without_the_hub_it_says_so_in_one_line(hub, monkeypatch):
    monkeypatch.setattr(Handler, "do_HEAD", lambda self: hub.requests.append("HEAD"))
    with pytest.raises(SetupError, match="go online"):
        download.fetch(FILE)
    assert hub.requests == ["HEAD"]


def test_a_killed_download_leaves_no_lock_in_the_way_and_no_litter(hub):
    hub.faults = ["stall"]
    with hub.process() as killed:
        assert hub.stalled.wait(100)
        killed.kill()
    assert list(hub.cache.rglob("*.lock"))
    assert list(hub.cache.rglob("*.incomplete"))
    assert download.fetch(FILE).read_bytes() == BYTES
    assert not list(hub.cache.rglob("*.incomplete"))


def test_two_processes_repair_a_file_with_one_download(hub):
    DAMAGE["wrong bytes"](download.fetch(FILE), hub.blob)
    hub.faults, hub.requests = ["stall"], []
    with hub.process() as first:
        assert hub.stalled.wait(100)
        with hub.process() as second:
            waiting = second.stderr.readline()
            hub.released.set()
            paths = {each.communicate()[0].strip() for each in (first, second)}
    assert "Waiting for another download" in waiting
    assert paths == {str(download.find(FILE, verify=True))}
    assert hub.requests.count("GET") == 1
