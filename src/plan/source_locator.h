// How to find a table source again, in another statement or another process.

#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "plan/table_source.h"

namespace trawl {

enum class LocatorKind : uint8_t { Table, Path, Function };

// What FROM said. Stored plans hold it, so its fields follow the rules in nodes.h.
struct SourceLocator {
  LocatorKind kind = LocatorKind::Table;
  // The parts of a table's name; else one path, or one function's name.
  std::vector<std::string> name;
  std::vector<Value> positional;
  std::vector<std::pair<std::string, Value>> named;
  bool operator==(const SourceLocator&) const = default;
};

// A second base for a TableSource that is not to be stored as FROM named it: one that pins its
// snapshot, or whose arguments hold a secret. Other sources need do nothing.
class SelfLocating {
 public:
  virtual ~SelfLocating() = default;
  virtual SourceLocator locate(SourceLocator as_written) const = 0;
};

class SourceFinder {
 public:
  virtual ~SourceFinder() = default;

  virtual SourceLocator locate(const TableSource& source) const = 0;
  // `locator.name` is not empty. Throws if there is no such source, or if it may not be read.
  virtual TableSourcePtr find(const SourceLocator& locator) = 0;
};

}  // namespace trawl
