bellman_test(rpc bellman_rpc)
