// Writes rows into key=value folders.
//
// Rows are collected by partition. When they fill the memory that they may use, the largest
// partitions are written out, each as a whole file. So any number of partitions needs one open file
// per thread, and a partition has several files only if the rows did not fit.

#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "storage/multifile/output_folder.h"
#include "storage/table_writer.h"

namespace trawl {

struct Partitioning {
  // Columns by position: those that name folders, outermost first, and those that files store.
  std::vector<size_t> keys;
  std::vector<size_t> stored;
  size_t most_buffered_bytes = 0;
};

// Makes a writer of the stored columns. Called from any thread.
using WriterFactory = std::function<std::unique_ptr<TableWriter>(std::unique_ptr<OutputFile>)>;

std::unique_ptr<TableWriter> make_partitioned_writer(std::unique_ptr<OutputFolder> folder,
                                                     const Schema& schema,
                                                     Partitioning partitioning,
                                                     WriterFactory make_writer,
                                                     const QueryContext& context);

}  // namespace trawl
