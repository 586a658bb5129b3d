// Looking things up in a table's properties, a snapshot's summary or a catalog's options.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/iceberg/type_mapping.h"

namespace trawl::iceberg {

// "" if there is none.
std::string value_of(const Properties& properties, std::string_view name);
// Empty unless the property is a whole number.
std::optional<int64_t> number_of(const Properties& properties, std::string_view name);
// The same, unless it is negative.
std::optional<int64_t> count_of(const Properties& properties, std::string_view name);

}  // namespace trawl::iceberg
