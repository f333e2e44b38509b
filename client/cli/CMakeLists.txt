find_package(CLI11 REQUIRED)
bellman_library(cli bellman_base bellman_formats bellman_render bellman_rpc bellman_stubs
                CLI11::CLI11)
target_compile_definitions(bellman_cli PUBLIC BELLMAN_VERSION="${PROJECT_VERSION}")
# Options are given as designated initialisers, with the rest left at their defaults.
target_compile_options(bellman_cli PRIVATE -Wno-missing-field-initializers)
bellman_program(bellman bellman_cli)

# Loading gRPC, Protobuf and Abseil as some fifty shared libraries takes longer than all the rest
# of a small command. mold takes each symbol from the first library that has it, wherever it is
# needed, so naming their archives first is enough. The TLS library stays shared.
if(MOLD AND NOT BELLMAN_SANITIZE)
  set(archives)
  foreach(name IN LISTS GRPC_LIBRARIES ITEMS protobuf)
    if(name MATCHES "^(grpc|gpr|upb|address_sorting|re2|protobuf|absl_)")
      find_library(ARCHIVE_${name} lib${name}.a REQUIRED)
      list(APPEND archives ${ARCHIVE_${name}})
    endif()
  endforeach()
  target_link_options(bellman PRIVATE ${archives} LINKER:--gc-sections)
endif()
