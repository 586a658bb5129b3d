# Installs the component `library`: the shared library, its headers, and what
# find_package(trawl) needs.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

if(NOT SKBUILD)
  # Arrow may come from a folder that the loader does not search. A wheel sets a relative path.
  set_target_properties(trawl PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  if(TRAWL_PYARROW_DIR)
    set_target_properties(trawl PROPERTIES INSTALL_RPATH ${TRAWL_PYARROW_DIR})
  endif()
  # Before 1.0, each minor version may change the binary interface.
  set_target_properties(trawl PROPERTIES VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/trawl)
install(TARGETS trawl EXPORT trawl
        LIBRARY COMPONENT library
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/trawl TYPE INCLUDE COMPONENT library)
install(EXPORT trawl NAMESPACE trawl:: FILE trawlConfig.cmake DESTINATION ${package_folder}
        COMPONENT library)
write_basic_package_version_file(trawlConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/trawlConfigVersion.cmake DESTINATION ${package_folder}
        COMPONENT library)
