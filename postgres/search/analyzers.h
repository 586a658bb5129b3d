// The analyzer of a searched value, as the options of the engine's with_analyzer(). It is asked for
// in each execution, since an index may come or go while a plan is cached.

#pragma once

#include "postgres/search/origins.h"

// An expression for it: a call of trawl_analyzer_of(), or a constant if the value is computed.
// `sibling` is any function of the extension.
Node* make_analyzer(Oid sibling, const Origins* origins);
bool is_analyzer_lookup(const Node* node);

// Fails if the origins disagree. Trawl is asked about a column once while `execution` lives.
const char* evaluate_analyzer(const Node* analyzer, MemoryContext execution);
