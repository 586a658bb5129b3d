#include "engine/listing.h"

namespace trawl {

Listing::Listing(std::string name, std::vector<Field> fields, const QueryContext& context)
    : name_(std::move(name)), schema_{std::move(fields)}, rows_(schema_, context.memory) {}

void Listing::add(const std::vector<Value>& values) {
  Batch row{.size = 1};
  for (size_t i = 0; i < schema_.fields.size(); ++i) {
    row.columns.push_back(i < values.size() ? Vector::constant(values[i], 1)
                                            : Vector::nulls(schema_.fields[i].type, 1));
  }
  rows_.append(row);
}

TableSourcePtr Listing::finish() && {
  return std::make_shared<MemoryTable>(name_, schema_, std::move(rows_).finish());
}

}  // namespace trawl
