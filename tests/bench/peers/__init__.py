"""Other solvers, each timed in a child process on a model that is already built."""
