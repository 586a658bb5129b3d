find_package(GTest REQUIRED)

# One GoogleTest program per layer, from the folder of the same name.
foreach(layer base column sql function expr plan bind optimize exec storage index engine)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*_test.cpp)
  if(sources)
    add_executable(${layer}_test ${sources})
    target_include_directories(${layer}_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_compile_options(${layer}_test PRIVATE -O0) # test bodies compile three times as fast
    target_link_libraries(${layer}_test PRIVATE trawl_${layer} GTest::gtest_main)
    add_test(NAME ${layer} COMMAND ${layer}_test)
  endif()
endforeach()
target_link_libraries(storage_test PRIVATE trawl_arrow) # its encoders are an oracle

file(GLOB slt_sources CONFIGURE_DEPENDS slt_runner/*.cpp)
add_executable(slt ${slt_sources})
target_include_directories(slt PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(slt PRIVATE trawl)

# One test per folder of SQL files.
file(GLOB slt_folders CONFIGURE_DEPENDS LIST_DIRECTORIES true slt/*)
foreach(folder ${slt_folders})
  if(IS_DIRECTORY ${folder})
    cmake_path(GET folder FILENAME name)
    add_test(NAME slt/${name} COMMAND slt ${folder})
  endif()
endforeach()
add_test(NAME slt/verify_plans COMMAND slt ${CMAKE_CURRENT_SOURCE_DIR}/slt --set verify_plans=true)

# The portable kernels, on an emulated processor that has nothing beyond the baseline.
find_program(QEMU_PROGRAM qemu-x86_64)
if(QEMU_PROGRAM AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT CMAKE_CXX_FLAGS MATCHES "sanitize")
  add_test(NAME slt/without_avx
           COMMAND ${QEMU_PROGRAM} -cpu Nehalem $<TARGET_FILE:slt> ${CMAKE_CURRENT_SOURCE_DIR}/slt)
endif()

# Installs the library, then builds and runs a C and a C++ program against the installed copy.
add_test(NAME package
         COMMAND ${CMAKE_COMMAND} -D BUILD_DIR=${PROJECT_BINARY_DIR}
                 -D WORK_DIR=${CMAKE_CURRENT_BINARY_DIR}/package -D GENERATOR=${CMAKE_GENERATOR}
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/engine/package/run.cmake)

# The function reference is generated, and must be current.
set(function_reference ${PROJECT_SOURCE_DIR}/docs/functions.md)
add_executable(write_function_reference function/write_reference.cpp)
target_link_libraries(write_function_reference PRIVATE trawl_function)
add_custom_target(update_function_reference COMMAND write_function_reference > ${function_reference})
add_test(NAME function_reference COMMAND sh -c "\"$0\" | diff \"$1\" -"
                                         $<TARGET_FILE:write_function_reference> ${function_reference})

# So are the tables of the settings reference.
set(settings_reference ${PROJECT_SOURCE_DIR}/docs/settings.md)
add_executable(write_settings_reference engine/write_settings_reference.cpp)
target_link_libraries(write_settings_reference PRIVATE trawl_engine)
add_custom_target(update_settings_reference
                  COMMAND write_settings_reference < ${settings_reference} > settings.md
                  COMMAND ${CMAKE_COMMAND} -E copy settings.md ${settings_reference})
add_test(NAME settings_reference COMMAND sh -c "\"$0\" < \"$1\" | diff \"$1\" -"
                                         $<TARGET_FILE:write_settings_reference> ${settings_reference})

# The Python tests preload it, to make the disk fail and lose power.
add_library(watched_disk MODULE python/watched_disk.c)
target_link_libraries(watched_disk PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(watched_disk PROPERTIES C_VISIBILITY_PRESET default)
