"""Reaching a server, and finding or making its sessions."""

import functools
import ipaddress
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self, Unpack

import grpc

from ._daemon import Daemon
from ._errors import Error
from ._model import Layout, Model
from ._names import Naming
from ._requests import SolveOptions
from ._results import Solution
from ._rpc import Rpc
from ._session import Session
from .v1 import results_pb2
from .v1 import service_pb2 as service

File = str | os.PathLike[str]


class Client:
    """Made by `connect` or `local`. It may be used from several threads, and as a context."""

    def __init__(self, rpc: Rpc) -> None:
        self._rpc = rpc

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the connection. A local server ends, and its sessions with it."""
        self._rpc.close()

    def create(self, model: Model, name: str = "", *, temporary: bool = False) -> Session:
        """Uploads a model. A temporary one is not saved, and ends after an hour unused."""
        reply = self._rpc.upload(model.messages(name, temporary))
        return Session(self._rpc, reply.session, model.layout)

    def session(self, name: str, *, named: bool | None = None) -> Session:
        """A session that exists already.

        If `named`, as all but grids are by default, states and actions come back as text;
        otherwise as numbers, which is faster.
        """
        request = service.GetSessionRequest(session=name)
        session = self._rpc.call(request, service.GetSessionResponse).session
        if named is None:
            named = not session.model.grid_width
        return Session(self._rpc, session, Layout(Naming(named)))

    def sessions(self) -> list[results_pb2.Session]:
        """The name, revision and model of each of the server's sessions."""
        request, found = service.ListSessionsRequest(), list[results_pb2.Session]()
        while True:
            page = self._rpc.call(request, service.ListSessionsResponse)
            found += page.sessions
            if not page.next_page_token:
                return found
            request.page_token = page.next_page_token

    def solve(self, model: Model, **options: Unpack[SolveOptions]) -> Solution:
        """Uploads, solves and forgets a model."""
        with self.create(model, temporary=True) as session:
            return session.solve(**options)


def connect(
    address: str = "127.0.0.1:50051",
    *,
    token: str | None = None,
    tls: bool = False,
    ca_file: File | None = None,
    cert: File | None = None,
    key: File | None = None,
    server_name: str | None = None,
    insecure: bool = False,
) -> Client:
    """A client of the server at `address`, which is first reached by the first call.

    `ca_file` (certificates to trust in place of the usual ones), `cert` and `key` (this client's
    own) and `server_name` (the name on the server's certificate) each imply `tls`. Without it, a
    token may leave this machine only if `insecure`.
    """
    tls = tls or any((ca_file, cert, key, server_name))
    if token is not None:
        token = token.strip()
        if not (token and token.isascii() and token.isprintable()):
            raise ValueError("a token is one line of ASCII text")
        if not (tls or insecure or _is_loopback(address)):
            raise ValueError(
                f"the token would travel to {address} unencrypted: set tls or insecure"
            )
    if bool(cert) != bool(key):
        raise ValueError("cert and key go together")
    options = _channel_options(address)
    if not tls:
        return Client(Rpc(grpc.insecure_channel(address, options), token))
    if server_name:
        options.append(("grpc.ssl_target_name_override", server_name))
    credentials = grpc.ssl_channel_credentials(_pem(ca_file), _pem(key), _pem(cert))
    return Client(Rpc(grpc.secure_channel(address, credentials, options), token))


def local(flags: Sequence[str] = ()) -> Client:
    """A client of a new private bellmand, from BELLMAN_BIN or the PATH, with any more `flags`.

    The server keeps nothing on disk. It ends at `close`, when the client and its sessions are no
    longer referred to, or with this process.
    """
    daemon = Daemon(flags)
    channel = grpc.insecure_channel(daemon.address, _channel_options(daemon.address))
    return Client(Rpc(channel, None, daemon))


def solve(model: Model, **options: Unpack[SolveOptions]) -> Solution:
    """Solves a model on a private server, which is started by the first call and then kept."""
    try:
        return _shared_client(os.getpid()).solve(model, **options)
    except Error as fault:
        if fault.code == grpc.StatusCode.UNAVAILABLE:  # it has died: the next call starts another
            _shared_client.cache_clear()
        raise


@functools.cache
def _shared_client(process: int) -> Client:
    return local()


def _channel_options(address: str) -> list[tuple[str, int | str]]:
    return [
        ("grpc.enable_http_proxy", int(not _is_loopback(address))),
        ("grpc.enable_retries", 0),  # which would keep a copy of an upload
        # gRPC's own waits grow to two minutes, during which a restarted server goes unnoticed.
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 250),
        ("grpc.keepalive_time_ms", 10_000),
        ("grpc.http2.max_pings_without_data", 0),
        ("grpc.max_receive_message_length", -1),
        ("SingleThreadedUnaryStream", 1),  # reads a stream without starting a thread
    ]


def _is_loopback(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    try:
        return (
            address.startswith("unix:")
            or host == "localhost"
            or ipaddress.ip_address(host).is_loopback
        )
    except ValueError:
        return False


def _pem(path: File | None) -> bytes | None:
    if path is None:
        return None
    text = Path(path).read_bytes()
    if b"-----BEGIN " not in text:
        raise ValueError(f"{path} is not in PEM form")
    return text
