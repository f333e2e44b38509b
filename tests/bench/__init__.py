"""The benchmark behind `./dev bench`."""

import os

# Peers run in forked children, which never use gRPC. This must be set before it is imported.
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
