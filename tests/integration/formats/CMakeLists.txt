find_package(nlohmann_json REQUIRED)
bellman_test(files bellman_test_support nlohmann_json::nlohmann_json)
add_dependencies(files_test bellman)
