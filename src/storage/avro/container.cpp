#include "storage/avro/container.h"

#include <random>

#include "base/error.h"
#include "storage/avro/codecs.h"

namespace trawl::avro {
namespace {

constexpr std::string_view magic = "Obj\1";
constexpr size_t marker_size = 16;
constexpr size_t block_size = 256 * size_t{1024};

std::string random_marker() {
  std::random_device random;
  std::string marker;
  while (marker.size() < marker_size) {
    const uint32_t word = random();
    marker.append(reinterpret_cast<const char*>(&word), sizeof(word));
  }
  return marker;
}

}  // namespace

ContainerReader::ContainerReader(std::string_view bytes)
    : file_(bytes), room_(greatest_expansion(bytes.size())) {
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
    const std::string bytes = decompress_block(header_["avro.codec"], stored, room_);
    room_ -= bytes.size();
    require_intact(count <= bytes.size());
    Decoder block(bytes);
    for (uint64_t i = 0; i < count; ++i) {
      read_record(block);
    }
    require_intact(block.at_end());
  }
}

ContainerWriter::ContainerWriter(std::string schema, Header header) : marker_(random_marker()) {
  header["avro.schema"] = std::move(schema);
  header["avro.codec"] = "deflate";
  file_.write_fixed(magic);
  file_.write_blocks(header, [&](const auto& entry) {
    file_.write_bytes(entry.first);
    file_.write_bytes(entry.second);
  });
  file_.write_fixed(marker_);
}

Encoder& ContainerWriter::add_record() {
  if (block_.size() >= block_size) {
    end_block();
  }
  ++block_records_;
  return block_;
}

std::string ContainerWriter::finish() {
  if (block_records_ > 0) {
    end_block();
  }
  return file_.finish();
}

void ContainerWriter::end_block() {
  file_.write_long(block_records_);
  file_.write_bytes(deflate_block(block_.finish()));
  file_.write_fixed(marker_);
  block_records_ = 0;
}

}  // namespace trawl::avro
