// Avro's object container files:
//
//   "Obj" 1 | a map from strings to bytes | marker | blocks
//
// A block is a count of records, their compressed bytes and the marker, which is any 16 bytes.

#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "storage/avro/binary.h"

namespace trawl::avro {

using Header = std::map<std::string, std::string, std::less<>>;

// Throws bad_file_format.
class ContainerReader {
 public:
  // `bytes` outlive the reader.
  explicit ContainerReader(std::string_view bytes);

  const Header& header() const { return header_; }
  const Node& schema() const { return schema_; }

  // Calls `read_record` for each, and it decodes exactly one.
  void read_records(const std::function<void(Decoder&)>& read_record);

 private:
  Decoder file_;
  // What the remaining blocks may expand to.
  size_t room_;
  Header header_;
  Node schema_;
  std::string_view marker_;
};

// Compresses with deflate, which every reader has.
class ContainerWriter {
 public:
  ContainerWriter(std::string schema, Header header);

  // Write exactly one record to the result.
  Encoder& add_record();
  std::string finish();

 private:
  void end_block();

  Encoder file_;
  Encoder block_;
  int64_t block_records_ = 0;
  std::string marker_;
};

}  // namespace trawl::avro
