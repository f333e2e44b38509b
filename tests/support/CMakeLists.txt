bellman_library(test_support absl::strings)
target_compile_definitions(bellman_test_support PRIVATE
                           BELLMAN_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
                           BELLMAN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
