"""A real Ray cluster of two nodes that keeps to loopback. Run as a script, this is what holds it."""

import contextlib
import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import psutil

_KEPT_TO_LOOPBACK = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # With reporting off, the head would still report that it is off. This is no address at all.
    "RAY_USAGE_STATS_REPORT_URL": "nowhere",
    # Makes Ray take the loopback address, instead of asking for the route to a public one.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}
_LIGHT = {"RAY_enable_worker_prestart": "0", "OMP_NUM_THREADS": "1"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def kill_tree(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()


@contextlib.contextmanager
def ray_cluster():
    """Yields the address, and the raylet of each node."""
    from huggingface_hub.constants import HF_HUB_CACHE

    with (
        # Short, since Ray's sockets live in it.
        tempfile.TemporaryDirectory(prefix="ray", dir="/tmp", ignore_cleanup_errors=True) as folder,
        mock.patch.dict(os.environ, RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32)),
    ):
        # Without this file in its home, the head asks three clouds' metadata addresses where it is.
        Path(folder, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        places = {"HOME": folder, "RAY_TMPDIR": folder, "HF_HUB_CACHE": HF_HUB_CACHE}
        variables = {**os.environ, **_KEPT_TO_LOOPBACK, **_LIGHT, **places}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with psutil.Popen([sys.executable, "-P", __file__], env=variables, **pipes) as holder:
            try:
                address, *raylets = json.loads(holder.stdout.readline())
                yield address, [psutil.Process(each) for each in raylets]
            finally:
                kill_tree(holder)


def _hold():
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    # Stating that there is no accelerator spares the search for one.
    node = {"num_cpus": 1, "num_gpus": 0, "resources": {"TPU": 0}, "node_ip_address": "127.0.0.1"}
    node |= {"object_store_memory": 80_000_000, "include_log_monitor": False, "include_dashboard": False}
    quick_to_notice = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
    nodes = [
        cluster.add_node(
            **node, no_monitor=True, gcs_server_port=free_port(), _system_config=quick_to_notice
        ),
        cluster.add_node(**node),
    ]
    raylets = [each.all_processes["raylet"][0].process.pid for each in nodes]
    print(json.dumps([cluster.address, *raylets]), flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    _hold()
