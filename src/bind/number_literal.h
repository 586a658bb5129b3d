#pragma once

#include <optional>
#include <string_view>

#include "base/query_context.h"
#include "column/value.h"

namespace trawl::binding {

// The first of INTEGER, BIGINT and DECIMAL that holds the number exactly, or else DOUBLE. With a
// point or an exponent it is no integer. Empty if the text is no number.
std::optional<Value> read_number(std::string_view text, const QueryContext& context);

}  // namespace trawl::binding
