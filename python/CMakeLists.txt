find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(
  COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_cmake_folder
  OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)
# A copy keeps the environment's path from defeating ccache. nanobind would see through a link.
cmake_path(GET nanobind_cmake_folder PARENT_PATH nanobind_folder)
file(COPY ${nanobind_folder} DESTINATION ${PROJECT_BINARY_DIR})
set(nanobind_DIR ${PROJECT_BINARY_DIR}/nanobind/cmake)
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/trawl)
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(trawl_python NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_include_directories(trawl_python PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(trawl_python PRIVATE trawl::trawl fmt::fmt)
set_target_properties(trawl_python PROPERTIES OUTPUT_NAME _native
                                              LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  # The library, the module and the shell lie together in site-packages/trawl/, beside pyarrow/.
  set_target_properties(trawl trawl_python trawl_shell PROPERTIES INSTALL_RPATH
                                                                  "$ORIGIN;$ORIGIN/../pyarrow")
  install(TARGETS trawl trawl_python trawl_shell DESTINATION trawl COMPONENT wheel)

  add_executable(trawl_launcher launcher.c)
  target_compile_definitions(
    trawl_launcher PRIVATE TRAWL_PYTHON="python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}")
  set_target_properties(trawl_launcher PROPERTIES OUTPUT_NAME trawl
                                                  RUNTIME_OUTPUT_DIRECTORY launcher)
  install(TARGETS trawl_launcher DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
else()
  # Links to the sources complete the package in the build folder, which PYTHONPATH can then name.
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS trawl/*.py trawl/*.pyi trawl/py.typed)
  list(APPEND modules ${CMAKE_CURRENT_SOURCE_DIR}/trawl/spark)
  foreach(module ${modules})
    cmake_path(GET module FILENAME name)
    file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
  endforeach()
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/bin/trawl ${package}/trawl SYMBOLIC)
endif()
