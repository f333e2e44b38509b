# Sanitizers bring their own allocator.
if(BELLMAN_SANITIZE)
  add_library(bellman_allocator INTERFACE)
else()
  pkg_check_modules(JEMALLOC REQUIRED IMPORTED_TARGET GLOBAL jemalloc)
  add_library(bellman_allocator OBJECT allocator.cc)
  target_link_libraries(bellman_allocator PUBLIC PkgConfig::JEMALLOC)
  target_link_options(bellman_allocator INTERFACE LINKER:--export-dynamic-symbol=malloc_conf)
endif()
