bellman_subfolders()
