# A project of its own, since it needs clang and sanitizers, and only a few of the sources.
cmake_minimum_required(VERSION 3.25)
project(trawl_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(fmt REQUIRED)
find_package(BZip2 REQUIRED)
find_package(roaring REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libraries REQUIRED IMPORTED_TARGET icu-i18n icu-uc libhwy libmd re2 liblzma libxxhash libzstd snappy zlib)

include_directories(../include ../src)
link_libraries(fmt::fmt BZip2::BZip2 roaring::roaring PkgConfig::libraries)
# GCC's name for a build with ASan, which stops the block pool from recycling memory.
add_compile_definitions(__SANITIZE_ADDRESS__)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_compile_options(-O1 -gline-tables-only -ffunction-sections ${sanitizers})
add_link_options(${sanitizers} LINKER:--gc-sections)

file(GLOB sources CONFIGURE_DEPENDS ../src/base/*.cpp)
add_library(base STATIC ${sources} ../src/column/type.cpp)

# fuzz_NAME, from NAME.cpp and the sources that match the patterns.
function(add_fuzzer name)
  list(TRANSFORM ARGN PREPEND ../src/)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(fuzz_${name} ${name}.cpp ${sources})
  target_link_libraries(fuzz_${name} base)
endfunction()

add_fuzzer(avro storage/avro/*.cpp storage/json_object.cpp)
add_fuzzer(deletion_vectors storage/iceberg/position_set.cpp)
add_fuzzer(
  pages
  storage/parquet/alp_decoder.cpp
  storage/parquet/chunk_directory.cpp
  storage/parquet/delta_decoder.cpp
  storage/parquet/leaf_format.cpp
  storage/parquet/levels.cpp
  storage/parquet/lzo.cpp
  storage/parquet/page_decoder.cpp
  storage/parquet/page_header.cpp
  storage/parquet/rle_decoder.cpp
  storage/parquet/snappy.cpp
  storage/parquet/snappy_avx2.cpp
  storage/parquet/snappy_avx512.cpp
  storage/parquet/thrift_reader.cpp
  storage/scan/code_kernels.cpp)
add_fuzzer(sql sql/*.cpp)
add_fuzzer(text_queries column/value.cpp function/search/query_form.cpp function/search/query_syntax.cpp)

# These two stand on whole layers. Only what reads the input is built here, with the sanitizers,
# and the rest comes from the libraries of `make build`.
function(link_layers name)
  list(TRANSFORM ARGN REPLACE ".+" "${PROJECT_SOURCE_DIR}/../build/dev/src/libtrawl_\\0.a")
  target_link_libraries(fuzz_${name} ${ARGN} base stemmer PkgConfig::libraries)
endfunction()

add_fuzzer(plans plan/serialize/*.cpp plan/explain.cpp plan/plan.cpp expr/print.cpp)
link_layers(plans plan expr function column)

add_fuzzer(
  segments
  index/coverage.cpp
  index/row_bitmap.cpp
  index/segment.cpp
  index/scalar/key_segment.cpp
  index/scalar/scalar_lookup.cpp
  index/text/bit_packing.cpp
  index/text/corpus.cpp
  index/text/matching_rows.cpp
  index/text/phrase_search.cpp
  index/text/posting_cursor.cpp
  index/text/resolved_query.cpp
  index/text/row_scorer.cpp
  index/text/text_segment.cpp
  index/text/top_search.cpp
  index/vector/list_order.cpp
  index/vector/max_sim_search.cpp
  index/vector/nearest_hits.cpp
  index/vector/rotation.cpp
  index/vector/segment_rows.cpp
  index/vector/segment_search.cpp
  index/vector/vector_segment.cpp
  storage/file_cache.cpp)
link_layers(segments index plan expr function column)
# Building an index reads tables, and so needs Arrow. Searching one does not.
target_link_options(fuzz_segments PRIVATE -no-pie LINKER:--unresolved-symbols=ignore-all)
