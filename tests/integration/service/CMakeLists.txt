find_package(SQLite3 REQUIRED)
find_package(nlohmann_json REQUIRED)
bellman_test(service bellman_test_support bellman_stubs absl::status absl::strings fmt::fmt
             nlohmann_json::nlohmann_json SQLite::SQLite3)
add_dependencies(service_test bellman bellmand)
