"""What the client raises and warns of."""

import grpc


class Error(Exception):
    """A call failed. The text is the server's message, and `code` its gRPC status."""

    def __init__(self, message: str, code: grpc.StatusCode = grpc.StatusCode.UNAVAILABLE) -> None:
        super().__init__(message)
        self.code = code


class NotConvergedWarning(UserWarning):
    """A limit came before the tolerance. The solution's `error_bound` says how far off it is."""
