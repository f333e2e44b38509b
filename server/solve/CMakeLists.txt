bellman_library(solve bellman_linear)
bellman_optimize(solve)
