# Each folder is one target, built from the .cc files directly in it.

add_library(bellman_options INTERFACE)
target_include_directories(bellman_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(bellman_options INTERFACE -Wall -Wextra -Wshadow
                       $<$<BOOL:${BELLMAN_WERROR}>:-Werror>)

# Replaces the sources in the list `variable` by one unit that includes them, so that the libraries'
# headers are parsed once. File-local names must therefore differ within a folder. CMake's own unity
# files hold absolute paths, which would keep checkouts from sharing cached objects.
function(bellman_unite variable)
  set(units ${CMAKE_CURRENT_BINARY_DIR}/unity.cc)
  set(includes "")
  foreach(source IN LISTS ${variable})
    # A Highway kernel includes itself once for each instruction set, so it stays apart.
    file(STRINGS ${source} kernel REGEX "hwy/foreach_target\\.h")
    if(kernel)
      list(APPEND units ${source})
    else()
      file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR} ${source})
      string(APPEND includes "#include \"${relative}\"\n")
    endif()
  endforeach()
  file(CONFIGURE OUTPUT unity.cc CONTENT "${includes}")
  set(${variable} ${units} PARENT_SCOPE)
endfunction()

# bellman_library(NAME DEPENDENCY...): the library bellman_NAME. A main.cc is left out.
function(bellman_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  if(BELLMAN_UNITY)
    bellman_unite(sources)
  endif()
  add_library(bellman_${name} STATIC ${sources})
  if(BELLMAN_UNITY)
    # GCC takes an included source for a header, where a file-local member type would be a fault.
    target_compile_options(bellman_${name} PRIVATE
                           $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  endif()
  target_link_libraries(bellman_${name} PUBLIC bellman_options ${ARGN})
endfunction()

# bellman_optimize(NAME): a higher level for bellman_NAME, where a solve spends its time.
function(bellman_optimize name)
  if(NOT BELLMAN_SANITIZE)
    target_compile_options(bellman_${name} PRIVATE $<$<CONFIG:Release>:-O3>)
  endif()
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
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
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
