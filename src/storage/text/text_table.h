// Files of text as a table, whatever their format.
//
// Opening detects each file's dialect, and the columns' types from a sample. A scan checks every
// value that it converts against those, so what the sample missed is an error and not a misreading.

#pragma once

#include "plan/table_source.h"
#include "storage/multifile/file_list.h"
#include "storage/text/text_file.h"

namespace trawl::text {

TableSourcePtr open_text(const FileList& files, const DetectDialect& detect, TextOptions options,
                         const QueryContext& context);

}  // namespace trawl::text
