// A stored source, found again. Its columns may have moved since, and others may have come or gone.

#pragma once

#include <map>

#include "plan/serialize/stored_forms.h"

namespace trawl::serial {

class FoundSource {
 public:
  // Throws unless the source still has each stored column, with its type and its NOT NULL.
  FoundSource(const StoredSource& stored, SourceFinder& finder);

  const TableSourcePtr& source() const { return source_; }
  // Points a stored scan's column at its present place.
  void relocate(plan::ScanColumn& column) const;

 private:
  size_t find_field(const StoredColumn& column) const;

  TableSourcePtr source_;
  // From then to now.
  std::map<size_t, size_t> fields_;
};

}  // namespace trawl::serial
