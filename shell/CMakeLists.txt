find_package(CLI11 REQUIRED)
pkg_check_modules(editline REQUIRED IMPORTED_TARGET libedit)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(trawl_shell ${sources})
target_include_directories(trawl_shell PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(trawl_shell PRIVATE trawl::trawl fmt::fmt CLI11::CLI11 PkgConfig::editline)
set_target_properties(trawl_shell PROPERTIES OUTPUT_NAME trawl
                                             RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(NOT SKBUILD)
  include(GNUInstallDirs)
  set_target_properties(trawl_shell PROPERTIES INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
  install(TARGETS trawl_shell COMPONENT shell)
endif()
