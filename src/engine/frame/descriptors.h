// Descriptors of binary values: STRUCT(file, position, size), or NULL for a NULL.
//
// A file and a position in it stay the same while other rows come and go, which `_row_offset` does
// not. So that serves only for a table in memory, which has no files.

#pragma once

#include <string>

#include "engine/frame/step.h"

namespace trawl::frame {

// Gives the column's name to its descriptors.
void describe_binary(Binding& binding, StepRows& rows, const std::string& name);

// The part of the value as one row, or none if it is gone. `relation` is the table, or is made from
// a step that described the column.
StepPtr read_binary_step(const StepPtr& relation, const std::string& column,
                         const BinaryDescriptor& descriptor, const BinaryPart& part);

}  // namespace trawl::frame
