"""Each section prints its own tables. The first line of its docstring is its help."""
