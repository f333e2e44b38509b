bellman_library(graph bellman_model)
bellman_optimize(graph)
