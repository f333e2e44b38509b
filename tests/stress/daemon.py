"""A real bellmand on a free loopback port, called through the generated stubs alone."""

import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

import grpc
from bellman.v1 import service_pb2, service_pb2_grpc

from tests.python.serving import BIN

METHODS = service_pb2.DESCRIPTOR.services_by_name["PlannerService"].methods_by_name
# Long enough for a sanitizer build on a loaded machine: a call that takes longer has hung.
PATIENCE = 300


class Daemon:
    """Starts the server without waiting for it. Leaving a `with` block kills it."""

    def __init__(self, *flags):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        self._channels = []
        self._address = None
        command = [BIN / "bellmand", "--exit-with-parent", "--listen", "127.0.0.1:0", *flags]
        environment = {k: v for k, v in os.environ.items() if not k.startswith("BELLMAN_")}
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=environment)

    def __enter__(self):
        return self

    def __exit__(self, fault, *_):
        if fault:
            print(f"bellmand's status: {self.process.poll()}; its log ends:\n{self.log()[-8000:]}")
        self.kill()
        for channel in self._channels:
            channel.close()
        self._folder.cleanup()

    def log(self):
        return self._log.read_text(errors="replace")

    def address(self):
        """Waits until the server listens."""
        deadline = time.monotonic() + PATIENCE
        while not self._address:
            assert self.process.poll() is None, "bellmand ended"
            assert time.monotonic() < deadline, "bellmand does not listen"
            time.sleep(0.005)
            if found := re.search(r"listening on (127\.0\.0\.1:\d+)\s", self.log()):
                self._address = found[1]
        return self._address

    def connect(self):
        """A stub with a connection of its own."""
        options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        self._channels.append(grpc.insecure_channel(self.address(), options))
        return service_pb2_grpc.PlannerServiceStub(self._channels[-1])

    def wait_until_idle(self):
        """Fails if the server goes on computing for callers that have left."""
        used = None
        for _ in range(PATIENCE * 10):
            stat = Path(f"/proc/{self.process.pid}/stat").read_text()
            before, used = used, stat.rpartition(")")[2].split()[11:13]  # user and system time
            if used == before:
                return
            time.sleep(0.1)
        raise AssertionError("bellmand is still at work")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """A sanitizer that has found anything, a leak included, fails this too."""
        self.wait_until_idle()
        for channel in self._channels:
            channel.close()
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0


def method_for(request):
    """The method that takes `request`, or a list of such."""
    first = request[0] if isinstance(request, list) else request
    return METHODS[first.DESCRIPTOR.name.removesuffix("Request")]


def call(stub, request, timeout=PATIENCE):
    """Replies in a stream are listed."""
    method = method_for(request)
    sent = iter(request) if method.client_streaming else request
    reply = getattr(stub, method.name)(sent, timeout=timeout)
    return list(reply) if method.server_streaming else reply
