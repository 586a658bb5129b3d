// Compression of byte strings whose full size is not stated.

#pragma once

#include <string>
#include <string_view>

namespace trawl::avro {

// The bytes that a file may hold once it is decompressed. Metadata seldom shrinks to a fiftieth.
size_t greatest_expansion(size_t file_size);

// `codec` is as a container's header names it. These two throw bad_file_format, or limit_exceeded.
std::string decompress_block(std::string_view codec, std::string_view block, size_t most);
std::string decompress_gzip(std::string_view bytes);

// For the codec "deflate".
std::string deflate_block(std::string_view block);

}  // namespace trawl::avro
