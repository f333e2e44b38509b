find_package(SQLite3 REQUIRED)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
bellman_library(session bellman_analyze absl::flat_hash_map absl::random_random)
target_link_libraries(bellman_session PRIVATE SQLite::SQLite3 PkgConfig::XXHASH)
