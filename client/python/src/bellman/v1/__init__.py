"""Messages and stubs, generated from proto/bellman/v1 when the package is built."""
