"""Benchmarks: Bellman beside its peers, with every answer checked."""
