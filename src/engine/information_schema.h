// information_schema.schemata, .tables and .columns. Each describes one catalog, and the
// connection's temporary names.

#pragma once

#include "engine/statement_context.h"

namespace trawl {

// Null unless the name is one of them, with or without a catalog before it.
TableSourcePtr open_information_schema(const syntax::QualifiedName& name,
                                       const StatementContext& context);

}  // namespace trawl
