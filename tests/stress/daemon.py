"""A real bellmand on a free loopback port, called through the generated stubs alone."""

import time
from pathlib import Path

import grpc
from bellman.v1 import service_pb2, service_pb2_grpc

from tests.python.serving import PATIENCE, Server

METHODS = service_pb2.DESCRIPTOR.services_by_name["PlannerService"].methods_by_name


class Daemon(Server):
    def __init__(self, *flags):
        super().__init__(*flags)
        self._channels = []

    def __exit__(self, *fault):
        super().__exit__(*fault)
        for channel in self._channels:
            channel.close()

    def connect(self):
        """A stub with a connection of its own."""
        options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        self._channels.append(grpc.insecure_channel(self.address, options))
        return service_pb2_grpc.PlannerServiceStub(self._channels[-1])

    def wait_until_idle(self):
        """Fails if the server goes on computing for callers that have left."""
        used = None
        for _ in range(PATIENCE * 10):
            stat = Path(f"/proc/{self.pid}/stat").read_text()
            before, used = used, stat.rpartition(")")[2].split()[11:13]  # user and system time
            if used == before:
                return
            time.sleep(0.1)
        raise AssertionError("bellmand is still at work")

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
