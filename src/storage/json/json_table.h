// JSON files as a table.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/table_source.h"
#include "storage/multifile/file_list.h"
#include "storage/text/text_options.h"

namespace trawl {

// What the records of a file are.
enum class JsonFormat : uint8_t {
  Lines,
  Array,   // the elements of its one array
  Values,  // objects or arrays, one after another, each on any number of lines
};

// Whatever is left empty is detected, for each file.
struct JsonOptions {
  std::optional<JsonFormat> format;
  // Whether a record's members are the columns. If not, it is the value of the one column.
  std::optional<bool> records;
  // The only members to read.
  std::vector<std::string> keys;
};

TableSourcePtr open_json(const FileList& files, const JsonOptions& json, TextOptions text,
                         const QueryContext& context);

}  // namespace trawl
