pkg_check_modules(HIGHWAY REQUIRED IMPORTED_TARGET GLOBAL libhwy)
bellman_library(linear bellman_graph PkgConfig::HIGHWAY)
target_link_libraries(bellman_linear PRIVATE Eigen3::Eigen)
# Processors that have SSE4 but not AVX2 are too rare to earn their build time.
target_compile_definitions(bellman_linear PUBLIC "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4)")
bellman_optimize(linear)
