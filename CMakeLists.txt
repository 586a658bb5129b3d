cmake_minimum_required(VERSION 3.25)
project(trawl VERSION 0.1.0 LANGUAGES C CXX)

option(TRAWL_BUILD_SHELL "Build the trawl command" ${PROJECT_IS_TOP_LEVEL})
option(TRAWL_BUILD_PYTHON "Build the Python module" OFF)
option(TRAWL_BUILD_TESTS "Build the test programs" OFF)
option(TRAWL_WERROR "Treat warnings as errors" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Compiler)
include(Dependencies)

add_subdirectory(src)

if(TRAWL_BUILD_SHELL OR TRAWL_BUILD_PYTHON) # the Python package holds the shell
  add_subdirectory(shell)
endif()
if(TRAWL_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(TRAWL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
