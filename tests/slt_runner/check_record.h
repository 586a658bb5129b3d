// Runs one record and compares the outcome with what the file expects.

#pragma once

#include <optional>
#include <string>

#include "slt_runner/test_file.h"
#include "trawl/connection.h"

namespace trawl::slt {

// Returns what went wrong, if anything did.
std::optional<std::string> check_record(Connection& connection, const Record& record);

}  // namespace trawl::slt
