cmake_minimum_required(VERSION 3.25)
project(trawl VERSION 0.1.0 LANGUAGES C CXX)

option(TRAWL_BUILD_TESTS "Build the test programs" OFF)
option(TRAWL_WERROR "Treat warnings as errors" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Compiler)
include(Dependencies)

add_subdirectory(src)

if(TRAWL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
