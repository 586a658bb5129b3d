#include "column/arrow_schema.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <memory>
#include <optional>

#include "base/error.h"
#include "column/arrow_handle.h"

namespace trawl {
namespace {

using Kind = ArrowLayout::Kind;

constexpr std::string_view extension_prefix = "ARROW:extension:";
constexpr std::string_view extension_name = "ARROW:extension:name";
constexpr std::string_view uuid_extension = "arrow.uuid";

// Metadata is a count, then a size and bytes for each key and each value. Numbers are native int32.

Metadata decode_metadata(const char* bytes) {
  const auto read_size = [&] {
    int32_t size = 0;
    std::memcpy(&size, std::exchange(bytes, bytes + sizeof(size)), sizeof(size));
    return static_cast<size_t>(std::max(size, 0));
  };
  const auto read_string = [&] {
    const size_t size = read_size();
    return std::string(std::exchange(bytes, bytes + size), size);
  };
  Metadata metadata(bytes == nullptr ? 0 : read_size());
  for (auto& [key, value] : metadata) {
    key = read_string();
    value = read_string();
  }
  return metadata;
}

std::string encode_metadata(const Metadata& metadata) {
  std::string bytes;
  const auto write_size = [&](size_t size) {
    const auto narrow = static_cast<int32_t>(size);
    bytes.append(reinterpret_cast<const char*>(&narrow), sizeof(narrow));
  };
  write_size(metadata.size());
  for (const auto& [key, value] : metadata) {
    write_size(key.size());
    bytes += key;
    write_size(value.size());
    bytes += value;
  }
  return bytes;
}

void drop_extension(Metadata& metadata) {
  std::erase_if(metadata,
                [](const auto& entry) { return entry.first.starts_with(extension_prefix); });
}

// Export

std::string export_format(const Type& type) {
  const char unit = type.unit() == TimeUnit::Microsecond ? 'u' : 'n';
  switch (type.id()) {
    case TypeId::Null:
      return "n";
    case TypeId::Boolean:
      return "b";
    case TypeId::Int8:
      return "c";
    case TypeId::Int16:
      return "s";
    case TypeId::Int32:
      return "i";
    case TypeId::Int64:
      return "l";
    case TypeId::UInt8:
      return "C";
    case TypeId::UInt16:
      return "S";
    case TypeId::UInt32:
      return "I";
    case TypeId::UInt64:
      return "L";
    case TypeId::Float16:
      return "e";
    case TypeId::Float32:
      return "f";
    case TypeId::Float64:
      return "g";
    case TypeId::Decimal:
      return fmt::format("d:{},{}", type.precision(), type.scale());
    case TypeId::Unknown:
    case TypeId::Text:
      return "u";
    case TypeId::Binary:
      return "z";
    case TypeId::Uuid:
      return "w:16";
    case TypeId::Date:
      return "tdD";
    case TypeId::Time:
      return fmt::format("tt{}", unit);
    case TypeId::Timestamp:
      return fmt::format("ts{}:", unit);
    case TypeId::TimestampTz:
      return fmt::format("ts{}:UTC", unit);
    case TypeId::Interval:
      return "tin";
    case TypeId::List:
      return "+l";
    case TypeId::FixedList:
      return fmt::format("+w:{}", type.width());
    case TypeId::Struct:
      return "+s";
    case TypeId::Map:
      return "+m";
  }
  unreachable();
}

struct ExportedSchema {
  std::string format;
  std::string name;
  std::string metadata;
  std::vector<ArrowHandle<ArrowSchema>> children;
  std::vector<ArrowSchema*> child_pointers;
};

void release_schema(ArrowSchema* schema) {
  delete static_cast<ExportedSchema*>(schema->private_data);
  schema->release = nullptr;
}

void export_node(std::string format, const Field& field, std::span<const Field> children,
                 ArrowSchema* out) {
  auto node = std::make_unique<ExportedSchema>();
  node->format = std::move(format);
  node->name = field.name;
  node->metadata = encode_metadata(field.metadata);
  node->children.resize(children.size());
  for (size_t i = 0; i < children.size(); ++i) {
    export_field(children[i], node->children[i].get());
    node->child_pointers.push_back(node->children[i].get());
  }
  *out = {.format = node->format.c_str(),
          .name = node->name.c_str(),
          .metadata = field.metadata.empty() ? nullptr : node->metadata.data(),
          .flags = field.nullable ? ARROW_FLAG_NULLABLE : 0,
          .n_children = static_cast<int64_t>(children.size()),
          .children = node->child_pointers.data(),
          .release = release_schema,
          .private_data = node.release()};
}

// Import

struct SimpleFormat {
  std::string_view format;
  Kind kind;
  TypeId type;
  uint32_t width = 0;
  int64_t factor = 1;
  TimeUnit unit = TimeUnit::Microsecond;
};

constexpr SimpleFormat simple_formats[] = {
    {"n", Kind::Null, TypeId::Null},
    {"b", Kind::Bits, TypeId::Boolean},
    {"c", Kind::Signed, TypeId::Int8, 1},
    {"s", Kind::Signed, TypeId::Int16, 2},
    {"i", Kind::Signed, TypeId::Int32, 4},
    {"l", Kind::Signed, TypeId::Int64, 8},
    {"C", Kind::Unsigned, TypeId::UInt8, 1},
    {"S", Kind::Unsigned, TypeId::UInt16, 2},
    {"I", Kind::Unsigned, TypeId::UInt32, 4},
    {"L", Kind::Unsigned, TypeId::UInt64, 8},
    {"e", Kind::Float, TypeId::Float16, 2},
    {"f", Kind::Float, TypeId::Float32, 4},
    {"g", Kind::Float, TypeId::Float64, 8},
    {"u", Kind::Bytes, TypeId::Text, 4},
    {"U", Kind::Bytes, TypeId::Text, 8},
    {"vu", Kind::ByteViews, TypeId::Text},
    {"z", Kind::Bytes, TypeId::Binary, 4},
    {"Z", Kind::Bytes, TypeId::Binary, 8},
    {"vz", Kind::ByteViews, TypeId::Binary},
    {"tdD", Kind::Signed, TypeId::Date, 4},
    {"tdm", Kind::MillisecondDate, TypeId::Date, 8},
    {"tts", Kind::Signed, TypeId::Time, 4, 1'000'000},
    {"ttm", Kind::Signed, TypeId::Time, 4, 1'000},
    {"ttu", Kind::Signed, TypeId::Time, 8},
    {"ttn", Kind::Signed, TypeId::Time, 8, 1, TimeUnit::Nanosecond},
    {"tss:", Kind::Signed, TypeId::Timestamp, 8, 1'000'000},
    {"tsm:", Kind::Signed, TypeId::Timestamp, 8, 1'000},
    {"tsu:", Kind::Signed, TypeId::Timestamp, 8},
    {"tsn:", Kind::Signed, TypeId::Timestamp, 8, 1, TimeUnit::Nanosecond},
    {"tDs", Kind::Duration, TypeId::Interval, 8, 1'000'000'000},
    {"tDm", Kind::Duration, TypeId::Interval, 8, 1'000'000},
    {"tDu", Kind::Duration, TypeId::Interval, 8, 1'000},
    {"tDn", Kind::Duration, TypeId::Interval, 8},
    {"tiM", Kind::Interval, TypeId::Interval, 4},
    {"tiD", Kind::Interval, TypeId::Interval, 8},
    {"tin", Kind::Interval, TypeId::Interval, 16},
};

ArrowLayout make_layout(Kind kind, Type type, uint32_t width = 0, Int128 factor = 1) {
  return {kind, {.type = std::move(type)}, width, factor};
}

std::optional<ArrowLayout> simple_layout(std::string_view format) {
  const bool has_zone = format.starts_with("ts") && format.size() > 4;
  const auto* found = std::ranges::find(simple_formats, has_zone ? format.substr(0, 4) : format,
                                        &SimpleFormat::format);
  if (found == std::end(simple_formats)) {
    return std::nullopt;
  }
  const TypeId id = has_zone ? TypeId::TimestampTz : found->type;
  const Type type = found->unit == TimeUnit::Microsecond ? id : Type::temporal(id, found->unit);
  return make_layout(found->kind, type, found->width, found->factor);
}

// The numbers of a format such as "d:12,2". Empty if it does not start with `prefix`.
std::vector<int> format_parameters(std::string_view format, std::string_view prefix) {
  std::vector<int> numbers;
  const char* end = format.data() + format.size();
  const char* next = format.starts_with(prefix) ? format.data() + prefix.size() : end;
  while (next != end) {
    const auto [stop, failure] = std::from_chars(next, end, numbers.emplace_back());
    if (failure != std::errc()) {
      return {};
    }
    next = stop == end ? end : stop + 1;
  }
  return numbers;
}

// A decimal of more than 38 digits is read as one of 38, and each value is checked to fit.
std::optional<ArrowLayout> decimal_layout(int precision, int scale, int bits) {
  constexpr int most = Type::max_precision;
  if (precision < 1 || scale > most || scale <= -most ||
      (bits != 32 && bits != 64 && bits != 128 && bits != 256)) {
    return std::nullopt;
  }
  const int zeros = std::max(-scale, 0);
  const int digits = std::min(std::max(std::min(precision, most) + zeros, scale), most);
  return make_layout(Kind::Signed, Type::decimal(digits, scale + zeros), bits / 8,
                     powers_of_ten[zeros]);
}

std::optional<ArrowLayout> scalar_layout(std::string_view format, const Metadata& metadata) {
  if (const std::vector<int> numbers = format_parameters(format, "d:"); numbers.size() >= 2) {
    return decimal_layout(numbers[0], numbers[1], numbers.size() > 2 ? numbers[2] : 128);
  }
  if (const std::vector<int> width = format_parameters(format, "w:"); width.size() == 1) {
    const bool is_uuid = width[0] == 16 && std::ranges::any_of(metadata, [](const auto& entry) {
                           return entry.first == extension_name && entry.second == uuid_extension;
                         });
    return is_uuid ? make_layout(Kind::Uuid, TypeId::Uuid, 16)
                   : make_layout(Kind::FixedBytes, TypeId::Binary, width[0]);
  }
  return simple_layout(format);
}

std::optional<ArrowLayout> nested_layout(std::string_view format,
                                         const std::vector<ArrowLayout>& children) {
  if (format == "+s") {
    std::vector<Field> fields;
    for (const ArrowLayout& child : children) {
      fields.push_back(child.field);
    }
    return make_layout(Kind::Struct, Type::structure(std::move(fields)));
  }
  if (format == "+r" && children.size() == 2 && children[0].field.type.is_integer()) {
    return make_layout(Kind::RunEnds, children[1].field.type);
  }
  if (children.size() != 1) {
    return std::nullopt;
  }
  const Type& element = children[0].field.type;
  if (format == "+l" || format == "+L" || format == "+vl" || format == "+vL") {
    return make_layout(format[1] == 'v' ? Kind::ListViews : Kind::List, Type::list(element),
                       format.back() == 'l' ? 4 : 8);
  }
  if (format == "+m" && element.id() == TypeId::Struct && element.fields().size() == 2) {
    return make_layout(Kind::List, Type::map(element.fields()[0].type, element.fields()[1].type),
                       4);
  }
  if (const std::vector<int> width = format_parameters(format, "+w:"); width.size() == 1) {
    return make_layout(Kind::FixedList, Type::fixed_list(element, width[0]));
  }
  return std::nullopt;
}

bool export_restores(const ArrowSchema& schema, const ArrowLayout& layout) {
  bool same = schema.dictionary == nullptr && export_format(layout.field.type) == schema.format;
  for (size_t i = 0; same && i < layout.children.size(); ++i) {
    same = export_restores(*schema.children[i], layout.children[i]);
  }
  return same;
}

ArrowLayout import_node(const ArrowSchema& schema, size_t depth) {
  constexpr size_t max_depth = 100;
  const std::string name = schema.name != nullptr ? schema.name : "";
  if (depth > max_depth) {
    throw error(sqlstate::limit_exceeded, "the Arrow field \"{}\" is nested too deeply", name);
  }
  std::vector<ArrowLayout> children;
  for (int64_t i = 0; i < schema.n_children; ++i) {
    children.push_back(import_node(*schema.children[i], depth + 1));
  }
  Metadata metadata = decode_metadata(schema.metadata);
  const std::string_view format = schema.format;
  std::optional<ArrowLayout> layout =
      format.starts_with('+') ? nested_layout(format, children) : scalar_layout(format, metadata);
  if (!layout || (schema.dictionary != nullptr && !layout->field.type.is_integer())) {
    throw error(sqlstate::feature_not_supported, "the Arrow type of \"{}\" is not supported: {}",
                name, format.starts_with("+u") ? "a union" : fmt::format("format \"{}\"", format));
  }
  if (schema.dictionary != nullptr) {
    children = {*std::move(layout), import_node(*schema.dictionary, depth + 1)};
    layout = make_layout(Kind::Dictionary, children[1].field.type);
  }
  layout->children = std::move(children);
  if (layout->kind == Kind::Uuid || !export_restores(schema, *layout)) {
    drop_extension(metadata);
  }
  // Arrow does not enforce its non-nullable flag, so no promise follows from it.
  layout->field = {name, layout->field.type, true, std::move(metadata)};
  return *std::move(layout);
}

}  // namespace

bool ArrowLayout::operator==(const ArrowLayout& other) const {
  return kind == other.kind && field.type == other.field.type && width == other.width &&
         factor == other.factor && children == other.children;
}

ArrowLayout import_layout(const ArrowSchema& schema) {
  return import_node(schema, 0);
}

void export_field(const Field& field, ArrowSchema* out) {
  const Type& type = field.type;
  Field exported = field;
  if (type.id() == TypeId::Uuid) {
    drop_extension(exported.metadata);
    exported.metadata.emplace_back(extension_name, uuid_extension);
    exported.metadata.emplace_back("ARROW:extension:metadata", "");
  }
  std::vector<Field> children;
  if (type.id() == TypeId::Struct) {
    for (const Field& child : type.fields()) {
      // Under a NULL struct, any field may be NULL.
      children.push_back({child.name, child.type, true, child.metadata});
    }
  } else if (type.is_nested()) {
    const bool is_map = type.id() == TypeId::Map;
    children.push_back({is_map ? "entries" : "item", type.element(), !is_map});
  }
  export_node(export_format(type), exported, children, out);
  if (type.id() == TypeId::Map) {
    out->children[0]->children[0]->flags &= ~ARROW_FLAG_NULLABLE;
  }
}

void export_schema(const Schema& schema, ArrowSchema* out) {
  export_node("+s", {.nullable = false, .metadata = schema.metadata}, schema.fields, out);
}

}  // namespace trawl
