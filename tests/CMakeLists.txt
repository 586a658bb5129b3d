find_package(GTest REQUIRED)

# One GoogleTest program per layer, from the folder of the same name.
foreach(layer base column sql function expr plan bind optimize exec storage engine)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*_test.cpp)
  if(sources)
    add_executable(${layer}_test ${sources})
    target_include_directories(${layer}_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_compile_options(${layer}_test PRIVATE -O0) # test bodies compile three times as fast
    target_link_libraries(${layer}_test PRIVATE trawl_${layer} GTest::gtest_main)
    add_test(NAME ${layer} COMMAND ${layer}_test)
  endif()
endforeach()
