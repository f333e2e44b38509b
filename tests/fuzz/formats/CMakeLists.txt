# Compiled in every build, so that it keeps up with the readers; linked only where libFuzzer is.
find_package(LibArchive REQUIRED)
add_library(fuzz_formats_targets OBJECT targets.cc)
target_link_libraries(fuzz_formats_targets PUBLIC bellman_formats bellman_test_support
                      LibArchive::LibArchive)
if(BELLMAN_SANITIZE MATCHES "fuzzer-no-link")
  add_executable(fuzz_formats)
  target_link_libraries(fuzz_formats PRIVATE fuzz_formats_targets -fsanitize=fuzzer)
endif()
