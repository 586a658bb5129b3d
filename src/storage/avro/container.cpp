#include "storage/avro/container.h"

#include "base/error.h"
#include "storage/avro/codecs.h"

namespace trawl::avro {
namespace {

constexpr std::string_view magic = "Obj\1";
constexpr size_t marker_size = 16;

}  // namespace

ContainerReader::ContainerReader(std::string_view bytes) : file_(bytes) {
  if (!bytes.starts_with(magic)) {
    throw error(sqlstate::bad_file_format, "it is not an Avro file");
  }
  file_.read_fixed(magic.size());
  file_.read_blocks([&] {
    const std::string key(file_.read_bytes());
    header_[key] = file_.read_bytes();
  });
  marker_ = file_.read_fixed(marker_size);
  header_.try_emplace("avro.codec", "null");
  schema_ = parse_schema(header_["avro.schema"]);
}

void ContainerReader::read_records(const std::function<void(Decoder&)>& read_record) {
  const auto require_intact = [](bool holds) {
    if (!holds) {
      throw error(sqlstate::bad_file_format, "an Avro block is damaged");
    }
  };
  while (!file_.at_end()) {
    const auto count = static_cast<uint64_t>(file_.read_long());
    const std::string_view stored = file_.read_bytes();
    require_intact(file_.read_fixed(marker_size) == marker_);
    const std::string bytes = decompress_block(header_["avro.codec"], stored);
    require_intact(count <= bytes.size());
    Decoder block(bytes);
    for (uint64_t i = 0; i < count; ++i) {
      read_record(block);
    }
    require_intact(block.at_end());
  }
}

}  // namespace trawl::avro
