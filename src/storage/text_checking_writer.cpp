#include "storage/text_checking_writer.h"

#include <algorithm>

#include "base/error.h"
#include "base/utf8.h"

namespace trawl {
namespace {

bool holds_text(const Type& type) {
  return type.is_nested() ? std::ranges::any_of(type.fields(), holds_text, &Field::type)
                          : type.id() == TypeId::Text;
}

// Entries and elements that none of these rows uses are not written, so they do not count.
bool has_valid_text(const Vector& values, size_t first, size_t count) {
  if (!holds_text(values.type())) {
    return true;
  }
  const Vector& base = values.base();
  const TypeId type = values.type().id();
  const auto is_valid = [&](Row row) {
    if (type == TypeId::Text) {
      return is_valid_utf8(base.values<StringView>()[row].text());
    }
    if (type == TypeId::Struct) {
      return std::ranges::all_of(
          base.children(), [&](const Vector& field) { return has_valid_text(field, row, 1); });
    }
    const ListEntry list = base.values<ListEntry>()[row];
    return has_valid_text(base.child(), list.offset, list.length);
  };
  for (size_t row = first; row < first + count; ++row) {
    if (!values.is_null(row) && !is_valid(values.base_row(row))) {
      return false;
    }
  }
  return true;
}

class TextCheckingWriter final : public TableWriter {
 public:
  TextCheckingWriter(std::unique_ptr<TableWriter> writer, Schema schema)
      : writer_(std::move(writer)), schema_(std::move(schema)) {}

  void write(const Batch& batch) override {
    for (size_t column = 0; column < batch.columns.size(); ++column) {
      if (!has_valid_text(batch.columns[column], 0, batch.size)) {
        throw error(sqlstate::invalid_encoding, "column \"{}\" has text that is not valid UTF-8",
                    schema_.fields[column].name)
            .with_hint("In Arrow data, other bytes need the type binary.");
      }
    }
    writer_->write(batch);
  }

  void commit() override { writer_->commit(); }

 private:
  std::unique_ptr<TableWriter> writer_;
  Schema schema_;
};

}  // namespace

std::unique_ptr<TableWriter> checking_text(std::unique_ptr<TableWriter> writer, Schema schema) {
  return std::make_unique<TextCheckingWriter>(std::move(writer), std::move(schema));
}

}  // namespace trawl
