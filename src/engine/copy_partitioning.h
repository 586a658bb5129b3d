// The options with which a COPY writes a folder: PARTITION_BY, and what becomes of the files there.

#pragma once

#include "engine/copy_options.h"
#include "storage/multifile/partitioned_writer.h"

namespace trawl {

// It has no keys if PARTITION_BY is not given.
Partitioning read_partitioning(const Schema& schema, CopyOptions& options);
ExistingFiles read_existing_files(CopyOptions& options, const Partitioning& partitioning);

}  // namespace trawl
