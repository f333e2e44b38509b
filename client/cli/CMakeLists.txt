find_package(CLI11 REQUIRED)
bellman_library(cli bellman_base bellman_formats bellman_render bellman_rpc bellman_stubs
                CLI11::CLI11)
target_compile_definitions(bellman_cli PUBLIC BELLMAN_VERSION="${PROJECT_VERSION}")
# Options are given as designated initialisers, with the rest left at their defaults.
target_compile_options(bellman_cli PRIVATE -Wno-missing-field-initializers)
bellman_program(bellman bellman_cli)
