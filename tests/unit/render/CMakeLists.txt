bellman_test(render bellman_render)
