#include "plan/serialize/struct_writer.h"

namespace trawl::serial {

void write_untyped_value(const Value& value, WireWriter& wire) {
  wire.put_unsigned(value.is_null() ? 0 : 1);
  if (value.is_null()) {
    return;
  }
  switch (value.type().physical()) {
    case PhysicalType::Bool:
    case PhysicalType::Int32:
    case PhysicalType::Int64:
    case PhysicalType::Int128:
      wire.put_signed(value.as_integer());
      break;
    case PhysicalType::Float:
    case PhysicalType::Double:
      wire.put_double(value.as_double());
      break;
    case PhysicalType::Interval:
      wire.put_signed(value.as_interval().months);
      wire.put_signed(value.as_interval().days);
      wire.put_signed(value.as_interval().nanoseconds);
      break;
    case PhysicalType::String:
      wire.put_string(value.as_string());
      break;
    case PhysicalType::List:
    case PhysicalType::Struct:
      wire.put_unsigned(value.children().size());
      for (const Value& child : value.children()) {
        write_untyped_value(child, wire);
      }
      break;
  }
}

}  // namespace trawl::serial
