bellman_library(rpc bellman_stubs)
