#include "storage/json/json_writer.h"

#include "function/cast.h"
#include "function/text_scanner.h"

namespace trawl {
namespace {

constexpr size_t flush_size = 1 << 20;

void append_string(std::string& out, std::string_view text) {
  const auto is_special = [](char c) {
    return c == '"' || c == '\\' || static_cast<uint8_t>(c) < 0x20;
  };
  out += '"';
  for (const char* start = text.begin();;) {
    const char* special = std::find_if(start, text.end(), is_special);
    out.append(start, special);
    if (special == text.end()) {
      break;
    }
    const size_t brief = std::string_view("\"\\\n\r\t").find(*special);
    out += brief != std::string_view::npos ? std::string{'\\', "\"\\nrt"[brief]}
                                           : fmt::format("\\u{:04x}", int{*special});
    start = special + 1;
  }
  out += '"';
}

// Writes the values of one type, a vector at a time.
class ValueWriter {
 public:
  ValueWriter(const Type& type, const QueryContext& context) : type_(type) {
    if (type.id() == TypeId::Map) {
      keys_to_text_ = cast_to_text(type.element().fields()[0].type, context);
      children_.emplace_back(type.element().fields()[1].type, context);
    } else if (type.is_nested()) {
      for (const Field& field : type.fields()) {
        children_.emplace_back(field.type, context);
        append_string(labels_.emplace_back(), field.name);
      }
    } else {
      to_text_ = cast_to_text(type, context);
    }
  }

  // The vector is flat.
  void load(const Vector& values) {
    values_ = type_.is_nested() ? values : to_text_(values);
    if (type_.id() == TypeId::Map) {
      keys_ = keys_to_text_(values.child().child(0));
      children_[0].load(values.child().child(1));
      return;
    }
    for (size_t i = 0; i < children_.size(); ++i) {
      children_[i].load(values.child(i));
    }
  }

  void write(size_t row, std::string& out) const {
    if (values_.is_null(row)) {
      out += "null";
    } else if (type_.id() == TypeId::Struct) {
      out += '{';
      for (size_t i = 0; i < children_.size(); ++i) {
        out.append(i == 0 ? "" : ",").append(labels_[i]) += ':';
        children_[i].write(row, out);
      }
      out += '}';
    } else if (type_.is_nested()) {
      write_sequence(values_.values<ListEntry>()[row], out);
    } else if (const std::string_view text = values_.values<StringView>()[row].text();
               type_.id() == TypeId::Boolean || (type_.is_numeric() && is_digit(text.back()))) {
      out += text;
    } else {
      append_string(out, text);
    }
  }

 private:
  using Cast = std::function<Vector(const Vector&)>;

  static Cast cast_to_text(const Type& type, const QueryContext& context) {
    if (type.id() == TypeId::Text) {
      return [](const Vector& values) { return values; };
    }
    return [cast = make_cast_kernel(type, TypeId::Text, CastFailure::Raise, context)](
               const Vector& values) { return cast({&values, 1}, values.size()).flatten(); };
  }

  void write_sequence(ListEntry entry, std::string& out) const {
    out += type_.is_list() ? '[' : '{';
    for (size_t i = entry.offset; i < entry.offset + entry.length; ++i) {
      out += i == entry.offset ? "" : ",";
      if (!type_.is_list()) {
        append_string(out, keys_.values<StringView>()[i].text());
        out += ':';
      }
      children_[0].write(i, out);
    }
    out += type_.is_list() ? ']' : '}';
  }

  Type type_;
  Cast to_text_;
  Cast keys_to_text_;
  std::vector<std::string> labels_;
  std::vector<ValueWriter> children_;
  // Scalars as text.
  Vector values_;
  Vector keys_;
};

class JsonWriter final : public TableWriter {
 public:
  JsonWriter(std::unique_ptr<OutputFile> file, const Schema& schema, const QueryContext& context)
      : file_(std::move(file)),
        row_type_(Type::structure(schema.fields)),
        rows_(row_type_, context) {}

  void write(const Batch& batch) override {
    std::vector<Vector> columns;
    std::ranges::transform(batch.columns, std::back_inserter(columns), &Vector::flatten);
    Vector rows = Vector::allocate(row_type_, batch.size);
    rows.set_children(std::move(columns));
    rows_.load(rows);
    for (size_t row = 0; row < batch.size; ++row) {
      rows_.write(row, pending_);
      pending_ += '\n';
      if (pending_.size() >= flush_size) {
        file_->append(pending_);
        pending_.clear();
      }
    }
  }

  void commit() override {
    file_->append(pending_);
    file_->commit();
  }

 private:
  std::unique_ptr<OutputFile> file_;
  Type row_type_;
  ValueWriter rows_;
  std::string pending_;
};

}  // namespace

std::unique_ptr<TableWriter> make_json_writer(std::unique_ptr<OutputFile> file,
                                              const Schema& schema, const QueryContext& context) {
  return std::make_unique<JsonWriter>(std::move(file), schema, context);
}

}  // namespace trawl
