// The first rows of a relation, as a table for people to read.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trawl/export.h"
#include "trawl/result.h"

namespace trawl {

// Both forms shorten long cells, and spell out control characters and bytes that are not UTF-8.
struct TRAWL_API Preview {
  std::vector<ResultColumn> columns;
  // A cell for each column, which is absent for NULL.
  std::vector<std::vector<std::optional<std::string>>> rows;
  bool has_more_rows = false;

  // Columns that do not fit into `width` cells of a terminal are counted, not shown.
  std::string to_text(size_t width = 120) const;
  std::string to_html() const;
};

}  // namespace trawl
