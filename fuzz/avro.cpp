// Feeds arbitrary bytes to the reader of Avro files, whole and as a schema with a value after it.

#include "checks.h"
#include "storage/avro/container.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace trawl;
  const std::string_view bytes = fuzz::as_text(data, size);
  fuzz::accepts([&] {
    avro::ContainerReader file(bytes);
    file.read_records([&](avro::Decoder& record) { record.skip(file.schema()); });
  });
  if (const size_t end = bytes.find('\n'); end != std::string_view::npos) {
    fuzz::accepts([&] {
      avro::Decoder(bytes.substr(end + 1)).skip(avro::parse_schema(bytes.substr(0, end)));
    });
  }
  return 0;
}
