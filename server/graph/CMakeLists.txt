bellman_library(graph bellman_model)
