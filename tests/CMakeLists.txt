find_package(GTest REQUIRED)
include(GoogleTest)
bellman_subfolders()
