find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET GLOBAL prometheus-cpp-pull prometheus-cpp-core)
find_library(GRPC_REFLECTION grpc++_reflection REQUIRED)

bellman_library(daemon bellman_rpc)
target_link_libraries(bellman_daemon PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json
                      OpenSSL::Crypto spdlog::spdlog PkgConfig::PROMETHEUS ${GRPC_REFLECTION})
target_compile_definitions(bellman_daemon PRIVATE BELLMAN_VERSION="${PROJECT_VERSION}")
bellman_program(bellmand bellman_daemon)
