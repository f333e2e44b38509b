cmake_minimum_required(VERSION 3.25)
project(Bellman VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A planning service for Markov decision processes")

option(BELLMAN_TESTS "Build the tests" ON)
option(BELLMAN_WERROR "Treat warnings as errors" OFF)
option(BELLMAN_UNITY "Compile each library as one unit: faster from scratch, slower after an edit" ON)
set(BELLMAN_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(proto)
add_subdirectory(server)
add_subdirectory(client)
include(cmake/package.cmake)
if(BELLMAN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
