# The PostgreSQL extension. It is a project of its own, since it is built once for each server
# version and needs only Trawl's C header and finished library.
cmake_minimum_required(VERSION 3.25)
project(trawl_postgres LANGUAGES C)

find_program(PG_CONFIG pg_config REQUIRED)
find_library(TRAWL_LIBRARY trawl REQUIRED HINTS ${PROJECT_SOURCE_DIR}/../build/dev/src)

foreach(folder includedir includedir-server pkglibdir sharedir)
  execute_process(COMMAND ${PG_CONFIG} --${folder} OUTPUT_VARIABLE ${folder}
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()

set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(trawl MODULE ${sources})
set_target_properties(trawl PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
target_include_directories(trawl PRIVATE .. ../include)
target_include_directories(trawl SYSTEM PRIVATE ${includedir-server} ${includedir})
target_compile_definitions(trawl PRIVATE _GNU_SOURCE)
# PostgreSQL's headers rely on the two -f flags.
target_compile_options(trawl PRIVATE -O2 -g -fno-strict-aliasing -fwrapv -Wall -Wextra
                       -Wno-unused-parameter -Wno-missing-field-initializers)
target_link_libraries(trawl PRIVATE ${CMAKE_DL_LIBS} m)

# A server that was built against an old glibc, as conda-forge's is, asks for a header now gone.
include(CheckIncludeFile)
check_include_file(xlocale.h HAS_XLOCALE_H)
if(NOT HAS_XLOCALE_H)
  file(CONFIGURE OUTPUT missing/xlocale.h CONTENT "#include <locale.h>\n")
  target_include_directories(trawl SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/missing)
endif()

install(TARGETS trawl DESTINATION ${pkglibdir})
install(FILES trawl.control trawl--0.1.0.sql DESTINATION ${sharedir}/extension)
install(CODE "set(engine \"${TRAWL_LIBRARY}\")\nset(folder \"${pkglibdir}/trawl\")")
install(SCRIPT install_engine.cmake)
