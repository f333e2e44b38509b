"""Calls on a channel. A fault becomes an Error, and a call that is left early is cancelled."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from . import _wire
from ._daemon import Daemon
from ._errors import Error
from .v1 import service_pb2
from .v1.results_pb2 import Progress

Reply = TypeVar("Reply", bound=Message)
OnProgress = Callable[[Progress], object]

_SERVICE = service_pb2.DESCRIPTOR.services_by_name["PlannerService"]
_SHORT_UPLOAD_BYTES = 1 << 16


def _translated(error: grpc.RpcError) -> Error:
    return Error(error.details() or error.code().name, error.code())


def _path(request: Message) -> str:
    return f"/{_SERVICE.full_name}/{request.DESCRIPTOR.name.removesuffix('Request')}"


class Rpc:
    """The method to call is known from the type of the request."""

    def __init__(
        self, channel: grpc.Channel, token: str | None, daemon: Daemon | None = None
    ) -> None:
        self._channel = channel
        self._daemon = daemon
        self._metadata = (("authorization", f"Bearer {token}"),) if token else None

    def close(self) -> None:
        self._channel.close()
        if self._daemon:
            self._daemon.stop()

    def call(self, request: Message, reply: type[Reply], encoded: bytes = b"") -> Reply:
        """`encoded`, if given, is sent for the request."""
        method: Any = self._channel.unary_unary(_path(request))
        try:
            data = method(encoded or request.SerializeToString(), metadata=self._metadata)
        except grpc.RpcError as error:
            raise _translated(error) from None
        return reply.FromString(data)

    def stream(self, request: Message, progress: OnProgress | None) -> list[tuple[str, memoryview]]:
        """Runs a long call to its end. Returns the name and bytes of each event but progress."""
        path = _path(request)
        events = _SERVICE.methods_by_name[path.rpartition("/")[2]].output_type.fields_by_number
        method: Any = self._channel.unary_stream(path)
        call = method(request.SerializeToString(), metadata=self._metadata)
        received = []
        try:
            for message in call:
                for number, data in _wire.fields(message):
                    if events[number].name != "progress":
                        received.append((events[number].name, data))
                    elif progress:
                        progress(Progress.FromString(bytes(data)))
        except grpc.RpcError as error:
            raise _translated(error) from None
        finally:
            call.cancel()
        return received

    def upload(self, messages: Iterator[bytes]) -> service_pb2.UploadSessionResponse:
        method: Any = self._channel.stream_unary(_path(service_pb2.UploadSessionRequest()))
        first: list[bytes] = []
        for message in messages:
            first.append(message)
            if sum(map(len, first)) > _SHORT_UPLOAD_BYTES:
                return self._upload_long(method, itertools.chain(first, messages))
        try:
            reply = method(iter(first), metadata=self._metadata)
        except grpc.RpcError as error:
            raise _translated(error) from None
        return service_pb2.UploadSessionResponse.FromString(reply)

    def _upload_long(
        self, method: Any, messages: Iterable[bytes]
    ) -> service_pb2.UploadSessionResponse:
        """A future can be cancelled, but its thread costs more than a short upload does."""
        faults: list[Exception] = []

        # gRPC reads this on a thread of its own, and would only log an exception.
        def guarded() -> Iterator[bytes]:
            try:
                yield from messages
            except Exception as fault:
                faults.append(fault)

        call = method.future(guarded(), metadata=self._metadata)
        try:
            return service_pb2.UploadSessionResponse.FromString(call.result())
        except grpc.RpcError as error:
            raise (faults[0] if faults else _translated(error)) from None
        finally:
            call.cancel()
