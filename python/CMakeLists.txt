find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(
  COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT
  OUTPUT_STRIP_TRAILING_WHITESPACE)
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
