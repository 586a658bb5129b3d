cmake_minimum_required(VERSION 3.25)
project(uses_trawl LANGUAGES C CXX)

find_package(trawl 0.1 REQUIRED)

add_executable(from_c from_c.c)
target_compile_options(from_c PRIVATE -std=c99 -Wall -Wextra -pedantic -Werror)
target_link_libraries(from_c PRIVATE trawl::trawl)

add_executable(from_cpp from_cpp.cpp)
target_link_libraries(from_cpp PRIVATE trawl::trawl)
