// Streams a result to standard output.

#pragma once

#include "shell/output_format.h"
#include "shell/terminal.h"
#include "trawl/result.h"

namespace trawl::shell {

// Reads all of `result`, which is in ResultFormat::Text. Erases `progress` before it prints.
void print_result(Result& result, RowWriter& writer, ProgressBar& progress);

}  // namespace trawl::shell
