// Arrow IPC files and streams as a table.

#pragma once

#include "plan/table_source.h"
#include "storage/multifile/file_list.h"

namespace trawl {

// It has the hidden columns of a Parquet table.
TableSourcePtr open_ipc(FileList files, const QueryContext& context);

}  // namespace trawl
