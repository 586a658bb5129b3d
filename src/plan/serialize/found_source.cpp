#include "plan/serialize/found_source.h"

#include "base/names.h"
#include "plan/serialize/wire.h"

namespace trawl::serial {

FoundSource::FoundSource(const StoredSource& stored, SourceFinder& finder) {
  require(!stored.locator.name.empty(), "a source has no name");
  source_ = finder.find(stored.locator);
  for (const StoredColumn& column : stored.columns) {
    const size_t index = find_field(column);
    const Field& field = source_->schema().fields[index];
    if (field.type != column.type || (field.nullable && !column.nullable)) {
      throw error(sqlstate::datatype_mismatch,
                  "column \"{}\" of {} is {}, but was {}{} when the plan was serialized",
                  column.name, source_->describe(), field.type.to_string(), column.type.to_string(),
                  column.nullable ? "" : " NOT NULL");
    }
    fields_.emplace(column.field, index);
  }
}

size_t FoundSource::find_field(const StoredColumn& column) const {
  const std::vector<Field>& fields = source_->schema().fields;
  if (column.field < fields.size() && fields[column.field].name == column.name) {
    return column.field;
  }
  std::vector<size_t> exact;
  std::vector<size_t> alike;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (same_name(fields[i].name, column.name)) {
      (fields[i].name == column.name ? exact : alike).push_back(i);
    }
  }
  const std::vector<size_t>& matches = exact.empty() ? alike : exact;
  if (matches.size() != 1) {
    throw error(matches.empty() ? sqlstate::undefined_column : sqlstate::ambiguous_column,
                "the serialized plan reads column \"{}\" of {}, which {}", column.name,
                source_->describe(), matches.empty() ? "does not exist" : "is ambiguous");
  }
  return matches[0];
}

void FoundSource::relocate(plan::ScanColumn& column) const {
  const auto found = fields_.find(column.field);
  require(
      found != fields_.end() && source_->schema().fields[found->second].type == column.column.type,
      "a scan's column is not one of its source's");
  column.field = found->second;
}

}  // namespace trawl::serial
