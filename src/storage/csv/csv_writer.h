#pragma once

#include <memory>
#include <string>

#include "base/file.h"
#include "base/query_context.h"
#include "storage/table_writer.h"

namespace trawl {

struct CsvWriteOptions {
  bool header = true;
  // One character.
  std::string delimiter = ",";
  // What stands for NULL. A value with the same text is quoted.
  std::string null_text;
};

// Values are written as their casts to TEXT. Throws invalid_parameter_value for a bad option.
std::unique_ptr<TableWriter> make_csv_writer(std::unique_ptr<OutputFile> file, const Schema& schema,
                                             const CsvWriteOptions& options,
                                             const QueryContext& context);

}  // namespace trawl
