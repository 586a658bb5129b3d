// The statements that store a query's rows: CREATE TABLE, INSERT and COPY. Each is planned as a
// Write, so that running it and explaining it share one path.

#pragma once

#include <functional>
#include <memory>
#include <string>

#include "engine/statement_context.h"
#include "storage/table_writer.h"

namespace trawl {

struct Write {
  std::string command;
  // A table's name, or a path.
  std::string target;
  // Bound, not yet optimized.
  Plan rows;
  // The first step that has an effect. It refers to the statement and to its context.
  std::function<std::unique_ptr<TableWriter>()> open;
};

Write plan_write(const syntax::CreateTable& statement, StatementContext& context);
Write plan_write(const syntax::Insert& statement, StatementContext& context);
Write plan_write(const syntax::CopyTo& statement, StatementContext& context);

}  // namespace trawl
