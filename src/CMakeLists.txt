# One static library per layer, lowest first. Each links the one before it.

add_library(trawl_headers INTERFACE)
target_include_directories(trawl_headers INTERFACE ${PROJECT_SOURCE_DIR}/include
                                                   ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(trawl_headers INTERFACE fmt::fmt Threads::Threads)
set(layer_below trawl_headers)

# add_layer(<folder> [<library>...])
function(add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_library(trawl_${name} STATIC ${sources})
  target_link_libraries(trawl_${name} PUBLIC ${layer_below} PRIVATE ${ARGN})
  set(layer_below trawl_${name} PARENT_SCOPE)
endfunction()

add_layer(base PkgConfig::xxhash ICU::uc)
add_layer(column PkgConfig::highway)
add_layer(sql)
add_layer(function PkgConfig::highway PkgConfig::re2 PkgConfig::digests ICU::uc ICU::i18n ${SNOWBALL_LIBRARY})
set_source_files_properties(function/search/text_options.cpp PROPERTIES
                            COMPILE_DEFINITIONS TRAWL_SNOWBALL_VERSION="${snowball_version}")
add_layer(expr)
add_layer(plan PkgConfig::codecs)
add_layer(bind)
add_layer(optimize)
add_layer(exec PkgConfig::highway)
add_layer(storage trawl_arrow ICU::uc PkgConfig::codecs PkgConfig::highway
          PkgConfig::xz BZip2::BZip2 nlohmann_json::nlohmann_json roaring::roaring
          ${sqlite_LINK_LIBRARIES} ${digests_LINK_LIBRARIES})
add_layer(index PkgConfig::xxhash PkgConfig::highway)
add_layer(distribute)
add_layer(engine ICU::uc)

target_compile_definitions(trawl_engine PRIVATE TRAWL_VERSION="${PROJECT_VERSION}")
set_source_files_properties(
  storage/parquet/write/file_assembler.cpp storage/iceberg/write/delete_writer.cpp
  PROPERTIES COMPILE_DEFINITIONS TRAWL_VERSION="${PROJECT_VERSION}")

# The product: every layer in one shared library, which exports include/trawl/ and nothing else.
add_library(trawl SHARED $<TARGET_OBJECTS:trawl_engine>)
add_library(trawl::trawl ALIAS trawl)
target_link_libraries(trawl PRIVATE trawl_engine)
target_include_directories(trawl PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(trawl PUBLIC cxx_std_20)
target_link_options(trawl PRIVATE LINKER:--no-undefined
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
# The scheduler's threads outlive every database, so the code is never unloaded.
target_link_options(trawl PRIVATE LINKER:-z,nodelete)

include(Package)
