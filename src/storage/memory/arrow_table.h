// Arrow C streams as tables. They are read as the query runs, and only the columns that it needs
// are converted. A stream whose type is no struct gives a table of one column.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "column/arrow_handle.h"
#include "plan/table_source.h"

namespace trawl {

using ArrowStream = ArrowHandle<ArrowArrayStream>;

// `open` is called once now, for the schema, and once for each scan.
TableSourcePtr make_arrow_table(std::string name, std::function<void(ArrowArrayStream*)> open,
                                std::optional<uint64_t> estimated_rows);

// A second scan throws wrong_object_state.
TableSourcePtr make_one_shot_arrow_table(std::string name, ArrowStream stream);

}  // namespace trawl
