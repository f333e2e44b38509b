bellman_library(solve bellman_linear)
if(NOT BELLMAN_SANITIZE)
  target_compile_options(bellman_solve PRIVATE $<$<CONFIG:Release>:-O3>)
endif()
