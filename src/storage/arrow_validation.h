// Checks what Arrow has decoded from a file, before we trust its offsets and text.

#pragma once

#include <arrow/type_fwd.h>

namespace trawl {

// Throws data_corrupted. The range of times of day is left to the import, since SQL has 24:00 and
// Arrow does not.
void validate_decoded(const arrow::Array& array);

}  // namespace trawl
