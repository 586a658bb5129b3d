// Reads the start of a file, in parallel, for evidence of its columns' types.

#pragma once

#include "storage/text/text_file.h"

namespace trawl::text {

struct Sample {
  Evidence table;
  double estimated_rows = 0;
};

// Stops after about `size` bytes of text. The result does not depend on the number of threads.
Sample sample_file(const OpenedFile& file, size_t size, const TextOptions& options,
                   const QueryContext& context);

}  // namespace trawl::text
