# Each folder is one target, built from the .cc files directly in it.

add_library(bellman_options INTERFACE)
target_include_directories(bellman_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(bellman_options INTERFACE -Wall -Wextra -Wshadow
                       $<$<BOOL:${BELLMAN_WERROR}>:-Werror>)

# bellman_library(NAME DEPENDENCY...): the library bellman_NAME. A main.cc is left out.
function(bellman_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(bellman_${name} STATIC ${sources})
  target_link_libraries(bellman_${name} PUBLIC bellman_options ${ARGN})

  # As one unit, the libraries' headers are parsed once; file-local names must differ in a folder.
  # A Highway kernel includes itself once for each instruction set, so it stays a unit of its own.
  set_target_properties(bellman_${name} PROPERTIES UNITY_BUILD ${BELLMAN_UNITY}
                        UNITY_BUILD_BATCH_SIZE 0)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} kernel REGEX "hwy/foreach_target\\.h")
    if(kernel)
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
endfunction()

# bellman_program(NAME DEPENDENCY...): the program NAME, from main.cc.
function(bellman_program name)
  add_executable(${name} main.cc)
  target_link_libraries(${name} PRIVATE bellman_options bellman_allocator ${ARGN})
endfunction()

# bellman_test(NAME DEPENDENCY...): the GoogleTest program NAME_test.
function(bellman_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(${name}_test ${sources})
  set_target_properties(${name}_test PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
  # Test code is mostly macros, which take long to optimise and gain nothing by it.
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE bellman_options GTest::gmock GTest::gtest_main ${ARGN})
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 300)
endfunction()

# Adds every subfolder that has a CMakeLists.txt.
function(bellman_subfolders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()
