# Defines the target `trawl_arrow`: a system install of Arrow and Parquet if there is one, else the
# libraries in the pyarrow wheel, which has versioned sonames only and no CMake files.

add_library(trawl_arrow INTERFACE)

find_package(Parquet CONFIG QUIET)
if(Parquet_FOUND)
  target_link_libraries(trawl_arrow INTERFACE Parquet::parquet_shared Arrow::arrow_shared)
  return()
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND ${Python_EXECUTABLE} -c "import os, pyarrow; print(os.path.realpath(pyarrow.__path__[0]))"
  OUTPUT_VARIABLE TRAWL_PYARROW_DIR
  OUTPUT_STRIP_TRAILING_WHITESPACE
  RESULT_VARIABLE import_status)
if(NOT import_status EQUAL 0)
  message(FATAL_ERROR "Arrow was not found. Install pyarrow for ${Python_EXECUTABLE}.")
endif()

file(GLOB arrow_libraries ${TRAWL_PYARROW_DIR}/libarrow.so.* ${TRAWL_PYARROW_DIR}/libparquet.so.*)
# pip builds in a new temporary environment each time. A link keeps its path from defeating ccache.
file(CREATE_LINK ${TRAWL_PYARROW_DIR}/include ${PROJECT_BINARY_DIR}/arrow_include SYMBOLIC)
target_include_directories(trawl_arrow SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/arrow_include)
target_link_libraries(trawl_arrow INTERFACE ${arrow_libraries})
