find_package(nlohmann_json REQUIRED)
bellman_test(cli bellman_test_support nlohmann_json::nlohmann_json)
add_dependencies(cli_test bellman bellmand)
