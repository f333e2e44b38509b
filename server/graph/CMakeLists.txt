bellman_library(graph bellman_model)
if(NOT BELLMAN_SANITIZE)
  target_compile_options(bellman_graph PRIVATE $<$<CONFIG:Release>:-O3>)
endif()
