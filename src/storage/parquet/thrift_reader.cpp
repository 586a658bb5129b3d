#include "storage/parquet/thrift_reader.h"

namespace trawl::pq {

std::string_view ThriftReader::read_binary(Wire wire) {
  expect(wire == Wire::Binary, malformed_);
  const uint64_t size = read_varint();
  const size_t first = position_;
  advance(size);
  return ran_out() ? std::string_view()
                   : std::string_view(reinterpret_cast<const char*>(bytes_.data()) + first, size);
}

void ThriftReader::skip_other(Wire wire, int depth) {
  expect(depth < 16, malformed_);
  switch (wire) {
    case Wire::True:
    case Wire::False:
      return;
    case Wire::Byte:
      return advance(1);
    case Wire::Double:
      return advance(8);
    case Wire::Uuid:
      return advance(16);
    case Wire::List:
    case Wire::Set:
      return read_list(wire, [&](Wire element) { skip(element, depth + 1); });
    case Wire::Map: {
      const uint64_t count = read_varint();
      const unsigned wires = count == 0 ? 0 : read_byte();
      for (uint64_t i = 0; i < count && !ran_out(); ++i) {
        skip(element_wire(wires >> 4U), depth + 1);
        skip(element_wire(wires & 0xFU), depth + 1);
      }
      return;
    }
    case Wire::Struct:
      return read_struct(wire, [&](int64_t, Wire field) { skip(field, depth + 1); });
    case Wire::Stop:
    case Wire::Int16:
    case Wire::Int32:
    case Wire::Int64:
    case Wire::Binary:
      break;
  }
  expect(ran_out(), malformed_);
}

}  // namespace trawl::pq
