bellman_test(base bellman_base)
