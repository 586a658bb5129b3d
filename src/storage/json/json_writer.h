// Writes JSON Lines: an object for each row.

#pragma once

#include <memory>

#include "base/file.h"
#include "base/query_context.h"
#include "storage/table_writer.h"

namespace trawl {

// Lists become arrays, and structs and maps objects. A value that JSON has no form for, such as a
// date or NaN, becomes a string of its cast to TEXT.
std::unique_ptr<TableWriter> make_json_writer(std::unique_ptr<OutputFile> file,
                                              const Schema& schema, const QueryContext& context);

}  // namespace trawl
