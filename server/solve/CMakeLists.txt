bellman_library(solve bellman_linear)
