// Plain structs that stand in stored plans for what is none. They follow the rules in nodes.h.

#pragma once

#include <optional>
#include <vector>

#include "plan/plan.h"
#include "plan/source_locator.h"

namespace trawl::serial {

struct StoredPlan {
  plan::Node node;
  std::vector<Plan> inputs;
  std::optional<double> estimated_rows;
};

struct StoredExpr {
  expr::Node node;
  Type type;
  std::vector<Expr> arguments;
};

struct StoredType {
  TypeId id = TypeId::Null;
  uint8_t precision = 0;
  uint8_t scale = 0;
  TimeUnit unit = TimeUnit::Microsecond;
  uint32_t width = 0;
  std::vector<Field> fields;
};

// A column that the plan reads, as its source had it.
struct StoredColumn {
  // As in ScanColumn.
  size_t field = 0;
  std::string name;
  Type type;
  bool nullable = true;
};

struct StoredSource {
  SourceLocator locator;
  std::vector<StoredColumn> columns;
};

}  // namespace trawl::serial
