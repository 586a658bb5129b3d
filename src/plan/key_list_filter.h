#pragma once

#include <span>

#include "plan/table_source.h"

namespace trawl {

// A run-time filter that may be able to name what passes it, for sources that can look values up.
class KeyListFilter : public RuntimeFilter {
 public:
  // Nothing but these passes, not even NULL. Empty if there is no such list, or it would be long.
  virtual std::span<const Value> listed_keys() const = 0;
};

}  // namespace trawl
