// From Iceberg's types to SQL's.
//
// Iceberg has no list of fixed size, so REAL[384] is a list<float> whose width is in the table
// property "trawl.list-width.<the list's field id>".

#pragma once

#include <map>
#include <string>

#include "column/type.h"
#include "storage/iceberg/schema.h"

namespace trawl::iceberg {

using Properties = std::map<std::string, std::string, std::less<>>;

// Every list in the result has a variable size.
Type to_sql_type(const FieldType& type);
Field to_sql_field(const SchemaField& field, const Properties& properties);

}  // namespace trawl::iceberg
