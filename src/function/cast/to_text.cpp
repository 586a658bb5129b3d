// The text form of every type. Scalars have PostgreSQL's; nested values are written as
//   [1, NULL, 3]    {'name': value, ..}    {key=value, ..}

#include "function/binary_text.h"
#include "function/cast/conversions.h"
#include "function/datetime_text.h"
#include "function/interval.h"
#include "function/number_text.h"

namespace trawl {
namespace {

// Appends a row of a flat vector that is not NULL.
using Writer = std::function<void(std::string& out, const Vector& vector, size_t row)>;

Writer make_writer(const Type& type, const QueryContext& context);

template <class T, class Append>
Writer scalar_writer(Append append) {
  return [append](std::string& out, const Vector& vector, size_t row) {
    append(out, value_at<T>(vector, row));
  };
}

void append_quoted(std::string& out, std::string_view text) {
  out += '\'';
  for (const char c : text) {
    out.append(c == '\'' || c == '\\' ? 1 : 0, '\\').push_back(c);
  }
  out += '\'';
}

bool needs_quotes(std::string_view text) {
  return text.empty() || trim_spaces(text).size() != text.size() ||
         equal_ignoring_case(text, "null") ||
         text.find_first_of("[]{}(),='\"\\") != std::string_view::npos;
}

// Writes NULL too, and quotes what could not otherwise be read back.
Writer make_element_writer(const Type& type, const QueryContext& context) {
  return [write = make_writer(type, context)](std::string& out, const Vector& vector, size_t row) {
    if (vector.is_null(row)) {
      out += "NULL";
      return;
    }
    const size_t start = out.size();
    write(out, vector, row);
    if (!vector.type().is_nested() && needs_quotes(std::string_view(out).substr(start))) {
      const std::string text = out.substr(start);
      out.resize(start);
      append_quoted(out, text);
    }
  };
}

Writer sequence_writer(char open, char close, Writer write_element) {
  return [=](std::string& out, const Vector& vector, size_t row) {
    const auto entry = value_at<ListEntry>(vector, row);
    out += open;
    for (uint32_t i = 0; i < entry.length; ++i) {
      write_element(out += i == 0 ? "" : ", ", vector.child(), entry.offset + i);
    }
    out += close;
  };
}

std::vector<Writer> make_field_writers(const Type& type, const QueryContext& context) {
  std::vector<Writer> writers;
  for (const Field& field : type.fields()) {
    writers.push_back(make_element_writer(field.type, context));
  }
  return writers;
}

Writer struct_writer(std::vector<Writer> fields) {
  return [fields = std::move(fields)](std::string& out, const Vector& vector, size_t row) {
    out += '{';
    for (size_t i = 0; i < fields.size(); ++i) {
      append_quoted(out += i == 0 ? "" : ", ", vector.type().fields()[i].name);
      fields[i](out += ": ", vector.child(i), row);
    }
    out += '}';
  };
}

Writer map_entry_writer(std::vector<Writer> fields) {
  return [fields = std::move(fields)](std::string& out, const Vector& vector, size_t row) {
    fields[0](out, vector.child(0), row);
    fields[1](out += '=', vector.child(1), row);
  };
}

Writer integer_backed_writer(const Type& type, const QueryContext& context) {
  const auto stored = [physical = type.physical()](const Vector& vector, size_t row) -> Int128 {
    if (physical == PhysicalType::Int128) {
      return value_at<Int128>(vector, row);
    }
    return physical == PhysicalType::Int64 ? value_at<int64_t>(vector, row)
                                           : value_at<int32_t>(vector, row);
  };
  if (type.is_numeric()) {
    return [stored](std::string& out, const Vector& vector, size_t row) {
      append_decimal(out, stored(vector, row), vector.type().scale());
    };
  }
  return [stored, clock = WallClock(type, context)](std::string& out, const Vector& vector,
                                                    size_t row) {
    append_datetime(out, static_cast<int64_t>(stored(vector, row)), clock);
  };
}

Writer make_writer(const Type& type, const QueryContext& context) {
  switch (type.physical()) {
    case PhysicalType::Bool:
      return scalar_writer<bool>([](std::string& out, bool x) { out += x ? "true" : "false"; });
    case PhysicalType::Int32:
    case PhysicalType::Int64:
    case PhysicalType::Int128:
      return type.id() == TypeId::Uuid ? scalar_writer<Int128>(append_uuid)
                                       : integer_backed_writer(type, context);
    case PhysicalType::Float:
      return scalar_writer<float>([](std::string& out, float x) { append_float(out, x); });
    case PhysicalType::Double:
      return scalar_writer<double>([](std::string& out, double x) { append_float(out, x); });
    case PhysicalType::Interval:
      return scalar_writer<Interval>(append_interval);
    case PhysicalType::String:
      if (type.id() == TypeId::Binary) {
        return scalar_writer<std::string_view>(
            [](std::string& out, std::string_view bytes) { append_hex(out += "\\x", bytes); });
      }
      return scalar_writer<std::string_view>(
          [](std::string& out, std::string_view x) { out += x; });
    case PhysicalType::List:
      if (type.id() == TypeId::Map) {
        return sequence_writer('{', '}',
                               map_entry_writer(make_field_writers(type.element(), context)));
      }
      return sequence_writer('[', ']', make_element_writer(type.element(), context));
    case PhysicalType::Struct:
      return struct_writer(make_field_writers(type, context));
  }
  unreachable();
}

}  // namespace

Kernel make_cast_to_text(const Type& from, const QueryContext& context) {
  return [write = make_writer(from, context)](Vectors arguments, size_t size) {
    Output output(TypeId::Text, arguments, size);
    std::string text;
    output.for_each_row([&](size_t row) {
      text.clear();
      write(text, arguments[0], row);
      output.set(row, text);
    });
    return output.finish();
  };
}

}  // namespace trawl
