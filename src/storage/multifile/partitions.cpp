#include "storage/multifile/partitions.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/names.h"
#include "base/utf8.h"
#include "function/cast.h"
#include "storage/http/url.h"

namespace trawl {
namespace {

constexpr std::string_view null_folder = "__HIVE_DEFAULT_PARTITION__";

// Some writers spell NULL so. In a column of text there is no telling, and it stays a word.
bool is_null_word(std::string_view text) {
  return text.empty() || text == "NULL" || text == "null";
}

std::string escape(std::string_view text) {
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<uint8_t>(text[i]);
    // A leading dot would hide the folder.
    if (byte <= ' ' || byte == 0x7F || (byte == '.' && i == 0) ||
        std::string_view(R"("#%&'*+/:<=>?[\]^{|})").find(text[i]) != std::string_view::npos) {
      escaped += fmt::format("%{:02X}", byte);
    } else {
      escaped += text[i];
    }
  }
  return escaped;
}

std::string unescape(std::string_view text) {
  const std::string plain = http::unescape(text);
  return is_valid_utf8(plain) ? plain : std::string(text);
}

PartitionColumn* find_column(std::vector<PartitionColumn>& columns, std::string_view name) {
  const auto found = std::ranges::find_if(columns, [&](const PartitionColumn& column) {
    return column.name == name || same_name(column.name, name);
  });
  return found == columns.end() ? nullptr : &*found;
}

void declare_types(std::vector<PartitionColumn>& columns, std::span<const Field> types) {
  for (const Field& declared : types) {
    PartitionColumn* column = find_column(columns, declared.name);
    if (column == nullptr) {
      throw error(sqlstate::undefined_column, R"(hive_types names "{}", which no folder does)",
                  declared.name);
    }
    column->declared_type = declared.type;
  }
}

// Other writers print 1.0 for 1, and 10:00:00.000000 for 10:00:00. But 1.10 may be a version.
std::string_view without_padding(std::string_view text, const Type& type) {
  if (type.id() == TypeId::Float64 && text.ends_with(".0")) {
    text.remove_suffix(2);
  } else if (type.id() == TypeId::Timestamp && text.find('.') != std::string_view::npos) {
    text = text.substr(0, text.find_last_not_of('0') + 1);
    text.remove_suffix(text.ends_with('.') ? 1 : 0);
  }
  return text;
}

bool spells_alike(const std::string& text, const Type& type, const QueryContext& context) {
  // "NaN" and "infinity" are more likely words.
  if (type.id() != TypeId::Boolean && text.find_first_of("0123456789") == std::string::npos) {
    return false;
  }
  const Value value = cast_value(Value::text(text), type, context, CastFailure::GiveNull);
  return !value.is_null() && to_string(value) == without_padding(text, type);
}

}  // namespace

std::vector<PartitionColumn> find_partitions(std::span<const std::string> paths,
                                             std::span<const size_t> spelled,
                                             const PartitionOptions& options,
                                             const QueryContext& context) {
  std::vector<PartitionColumn> columns;
  for (size_t file = 0; options.enabled && file < paths.size(); ++file) {
    context.cancellation->check();
    const std::string_view path = paths[file];
    for (size_t start = 0, end = path.find('/'); end != std::string_view::npos;
         start = end + 1, end = path.find('/', start)) {
      const std::string_view folder = path.substr(start, end - start);
      const size_t equals = folder.find('=');
      if (equals == 0 || equals == std::string_view::npos || !is_valid_utf8(folder)) {
        continue;
      }
      const std::string key = unescape(folder.substr(0, equals));
      PartitionColumn* column = find_column(columns, key);
      if (column == nullptr) {
        column = &columns.emplace_back(PartitionColumn{key});
        column->texts.resize(paths.size());
      }
      const std::string_view text = folder.substr(equals + 1);
      column->texts[file] =
          text == null_folder ? Value::null(TypeId::Text) : Value::text(unescape(text));
      column->is_spelled_out &= end <= spelled[file];
    }
  }
  declare_types(columns, options.types);
  return columns;
}

Type infer_partition_type(const PartitionColumn& column, const QueryContext& context) {
  std::set<std::string> texts;
  for (const std::optional<Value>& text : column.texts) {
    if (text && !text->is_null() && !is_null_word(text->as_string())) {
      texts.insert(text->as_string());
    }
  }
  for (const TypeId type :
       {TypeId::Int64, TypeId::Float64, TypeId::Boolean, TypeId::Date, TypeId::Timestamp}) {
    const auto fits = [&](const std::string& text) { return spells_alike(text, type, context); };
    if (!texts.empty() && std::ranges::all_of(texts, fits)) {
      return type;
    }
  }
  return TypeId::Text;
}

Value partition_value(const Value& text, const Type& type, const QueryContext& context) {
  if (text.is_null() ||
      (type.physical() != PhysicalType::String && is_null_word(text.as_string()))) {
    return Value::null(type);
  }
  return cast_value(text, type, context);
}

std::string partition_folder(std::string_view key, std::optional<std::string_view> value) {
  std::string text = value ? escape(*value) : std::string(null_folder);
  if (value == null_folder) {
    text.replace(0, 1, "%5F");
  }
  return escape(key) + '=' + text;
}

}  // namespace trawl
