#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plan/plan.h"

namespace trawl {

// What is left of a statement once its effects are committed.
struct Outcome {
  struct Rows {
    Schema schema;
    Plan executable;
  };

  std::string command;
  std::optional<Rows> rows;
  std::optional<uint64_t> rows_affected;
};

}  // namespace trawl
