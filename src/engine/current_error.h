#pragma once

#include "trawl/error.h"

namespace trawl {

// The exception that is being handled, as the one type that leaves the library.
Error current_error();

}  // namespace trawl
